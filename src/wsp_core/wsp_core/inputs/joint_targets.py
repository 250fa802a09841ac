"""Joint targets by name, such as a leader arm's, which arrive as `sensor_msgs/JointState`."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

from typing_extensions import override

from wsp_core import topics
from wsp_core.errors import Refusal
from wsp_core.inputs.devices import InputOptions, InputSource, ParsedInput, raw_json
from wsp_core.inputs.intents import Intent
from wsp_core.takes import TakeInfo


class JointInput(InputSource):
    """A message has all of an arm's joints or none, and may have its gripper's."""

    def __init__(self, options: InputOptions) -> None:
        self.topics = {topics.JOINT_TARGETS: "sensor_msgs/msg/JointState"}
        self._human = "joints" in options.human

    @override
    def read(self, topic: str, message: Any, take: TakeInfo) -> ParsedInput:
        given, intents = dict(zip(message.name, message.position, strict=False)), []
        for arm in take.robot.arms:
            names = [joint.name for joint in arm.joints]
            intent = Intent(arm.name, "joints", self._human)
            if not (missing := [name for name in names if name not in given]):
                intent = replace(intent, joints_rad=tuple(given[name] for name in names))
            elif len(missing) < len(names):
                raise Refusal(f"{topic} lacks {missing[0]}: give a whole arm")
            if arm.gripper.joint in given:
                intent = replace(intent, gripper=arm.gripper.opening(given[arm.gripper.joint]))
            if not missing or intent.gripper is not None:
                intents.append(intent)
        if not intents:
            ours = _some(take.robot.joint_names)
            raise Refusal(f"{topic} has {_some(given)}: use the robot's, {ours}")
        return ParsedInput(intents, raw_json(message, positions=given))


def _some(names: Collection[str]) -> str:
    return ", ".join(list(names)[:3]) + ", ..." if names else "no joints"
