"""Each arm's own topics: a twist, a target pose with its clutch, and the gripper's opening."""

from typing import Any

from typing_extensions import override

from wsp_core import topics
from wsp_core.inputs.devices import InputOptions, InputSource, ParsedInput, raw_json
from wsp_core.inputs.intents import Intent
from wsp_core.io.json_text import one_line
from wsp_core.records import Pose
from wsp_core.takes import TakeInfo

_TYPES = {
    "twist": "geometry_msgs/msg/TwistStamped",
    "target_pose": "geometry_msgs/msg/PoseStamped",
    "clutch": "std_msgs/msg/Bool",
    "gripper": "std_msgs/msg/Float64",
}
_TOPICS = {topics.arm_input(arm, kind): (arm, kind) for arm in ("left", "right") for kind in _TYPES}


class CartesianInput(InputSource):
    """A target pose counts only while that arm's clutch is held."""

    def __init__(self, options: InputOptions) -> None:
        self.topics = {topic: _TYPES[kind] for topic, (_, kind) in _TOPICS.items()}
        self._human = options.human
        self._clutched: dict[str, bool] = {}  # By arm.

    @override
    def observe(self, topic: str, message: Any) -> None:
        arm, kind = _TOPICS[topic]
        if kind == "clutch":
            self._clutched[arm] = message.data

    @override
    def read(self, topic: str, message: Any, take: TakeInfo) -> ParsedInput:
        arm, kind = _TOPICS[topic]

        def intent(source: str, **fields: Any) -> Intent:
            return Intent(arm, source, source in self._human, **fields)

        if kind == "gripper":
            opening = intent("gripper", gripper=message.data)
            return ParsedInput([opening], one_line({"data": message.data}))
        if kind == "clutch":
            release = [] if message.data else [intent("pose")]
            return ParsedInput(release, one_line({"data": message.data}))
        frame = _frame(message.header.frame_id, arm, take)
        if kind == "twist":
            linear, angular = (
                (v.x, v.y, v.z) for v in (message.twist.linear, message.twist.angular)
            )
            velocity = intent("twist", frame=frame, linear_m_s=linear, angular_rad_s=angular)
            return ParsedInput([velocity], raw_json(message, linear=linear, angular=angular))
        pose = Pose.model_validate(message.pose)
        target = [intent("pose", frame=frame, pose=pose)] if self._clutched.get(arm) else []
        return ParsedInput(target, raw_json(message, **pose.model_dump()))


def _frame(frame_id: str, arm: str, take: TakeInfo) -> str:
    camera, tool = take.robot.cameras[0].optical_frame, take.robot.arm(arm).tool_frame
    return {"": "world", camera: "camera", tool: "tool"}.get(frame_id, frame_id)
