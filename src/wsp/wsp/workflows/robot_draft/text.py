"""A drafted config as YAML, with a comment on each line that wsp could not know."""

import math
from typing import Any

import yaml
from pydantic import BaseModel

from wsp.workflows.robot_draft.stack import Stack
from wsp_core.robot_config import RobotConfig

_HEAD = """\
# Drafted by `wsp robot init` from the running robot. Change each line that is marked EDIT, and
# look over each GUESS. Then check the file with `wsp doctor --robot FILE`."""


def draft_text(config: RobotConfig, stack: Stack) -> str:
    """The file's text. Lines without a comment were read from the graph."""
    lines = [_HEAD, f"name: {_flow(config.name)}"]
    if config.parts:
        lines.append("parts:")
        where = "EDIT: where this part stands, with x away from the operator and y to the left"
        lines += [f"  - {_flow(part)}  # {where}" for part in config.parts]
    else:
        lines.append(f"description_topic: {_flow(config.description_topic)}")
    lines += [
        f"joint_state_topics: {_flow(config.joint_state_topics)}",
        f"base: {_flow(config.base)}  # GUESS: the robot's x points away from the operator",
        f"table_height_m: {config.table_height_m}  # EDIT: the table's top, above the robot's base",
        "arms:",
    ]
    for side, arm in config.arms.items():
        lines += [
            f"  {side}:" + ("  # GUESS: which arm is on which side" * (len(config.arms) > 1)),
            f"    joints: {_flow(arm.joints)}",
            f"    tool: {_flow(arm.tool)}  # GUESS: between the fingertips, pointing along its x",
        ]
        if arm.gripper:
            lines.append(f"    gripper: {_flow(arm.gripper)}  # GUESS: from the joint's limits")
    lines += ["controllers:", *(f"  - {_flow(controller)}" for controller in config.controllers)]
    if stack.cameras:
        lines.append("cameras:  # GUESS: the first is the operator's view")
    else:
        lines.append("cameras:  # EDIT: no camera was running, so start one and name its topic")
    lines += [f"  {name}: {_flow(camera)}" for name, camera in config.cameras.items()]
    lines.append("limits:  # GUESS: slow, and with a workspace that is all that the arm can reach")
    limits = config.limits.model_dump(exclude_unset=True)
    lines += [f"  {name}: {_flow(value)}" for name, value in limits.items()]
    lines += ["mock:  # To rehearse with `--robot mock`.", f"  urdf: {_flow(config.mock.urdf)}"]
    return "\n".join([*lines, f"  home: {_flow(config.mock.home)}", ""])


def _flow(value: Any) -> str:
    """On one line, and quoted where YAML needs it."""
    if isinstance(value, BaseModel):
        value = value.model_dump(mode="json", exclude_defaults=True)
    listed = yaml.safe_dump([value], default_flow_style=True, sort_keys=False, width=math.inf)
    return listed.strip()[1:-1]
