"""A drafted config as YAML, with a comment on each line that wsp could not know."""

from wsp.workflows.robot_draft.stack import Stack
from wsp_core.io.yaml_text import in_flow
from wsp_core.robot_config import RobotConfig

_HEAD = """\
# Drafted by `wsp robot init` from the running robot. Change each line that is marked EDIT, and
# look over each GUESS. Then check the file with `wsp doctor --robot FILE`."""


def draft_text(config: RobotConfig, stack: Stack) -> str:
    """The file's text. Lines without a comment were read from the graph."""
    lines = [_HEAD, f"name: {in_flow(config.name)}"]
    if config.parts:
        lines.append("parts:")
        where = "EDIT: where this part stands, with x away from the operator and y to the left"
        lines += [f"  - {in_flow(part)}  # {where}" for part in config.parts]
    else:
        lines.append(f"description_topic: {in_flow(config.description_topic)}")
    lines += [
        f"joint_state_topics: {in_flow(config.joint_state_topics)}",
        f"base: {in_flow(config.base)}  # GUESS: the robot's x points away from the operator",
        f"table_height_m: {config.table_height_m}  # EDIT: the table's top, above the robot's base",
        "arms:",
    ]
    for side, arm in config.arms.items():
        lines += [
            f"  {side}:" + ("  # GUESS: which arm is on which side" * (len(config.arms) > 1)),
            f"    joints: {in_flow(arm.joints)}",
            f"    tool: {in_flow(arm.tool)}  # GUESS: between the fingertips, pointing along its x",
        ]
        if arm.gripper:
            lines.append(f"    gripper: {in_flow(arm.gripper)}  # GUESS: from the joint's limits")
    lines += ["controllers:", *(f"  - {in_flow(controller)}" for controller in config.controllers)]
    if stack.cameras:
        lines.append("cameras:  # GUESS: the first is the operator's view")
    else:
        lines.append("cameras:  # EDIT: no camera was running, so start one and name its topic")
    lines += [f"  {name}: {in_flow(camera)}" for name, camera in config.cameras.items()]
    lines.append("limits:  # GUESS: slow, and with a workspace that is all that the arm can reach")
    limits = config.limits.model_dump(exclude_unset=True)
    lines += [f"  {name}: {in_flow(value)}" for name, value in limits.items()]
    lines += [
        "mock:  # To rehearse with `--robot mock`.",
        f"  urdf: {in_flow(config.simulated.urdf)}",
    ]
    return "\n".join([*lines, f"  home: {in_flow(config.simulated.home)}", ""])
