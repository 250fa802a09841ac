"""Every continuous input on the graph, as intents."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import JointState, Joy
from std_msgs.msg import Bool, Float64
from wsp_msgs import msg

from wsp.recording import messages
from wsp.ros.operator_link import timing_of
from wsp.ros.runtime import INPUT_QOS, LATCHED_QOS, QUIET_SUBSCRIPTION, STREAM_QOS, Runtime
from wsp.settings.configuration import find_config
from wsp_core import topics
from wsp_core.errors import Refusal
from wsp_core.inputs.intents import Intent, intents_of_drive
from wsp_core.inputs.joysticks import JoyMapping, Joystick
from wsp_core.inputs.operator_link import InputTiming
from wsp_core.io.documents import read_document
from wsp_core.io.json_text import one_line
from wsp_core.records import Drive, Pose
from wsp_core.takes import TakeInfo

_DEEP_QOS = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
_ARMS = ("left", "right")


@dataclass(frozen=True)
class ParsedInput:
    intents: Sequence[Intent]
    raw_json: str
    holds: Mapping[str, str] = field(default_factory=dict)  # Why, by arm, or by "" for all.
    operator_name: str = ""


Reader = Callable[[Any, TakeInfo], ParsedInput]
Deliver = Callable[[str, Callable[[TakeInfo], ParsedInput], InputTiming | None], None]


class Inputs:
    """`deliver` gets a topic, and a function that reads its message for a take or refuses it."""

    def __init__(self, runtime: Runtime, deliver: Deliver) -> None:
        mapping = find_config("joy", runtime.settings.joy_config)
        self._joystick = Joystick(read_document(mapping, JoyMapping, "deadzone: 0.1"))
        self._human = set(runtime.settings.human_inputs.replace(",", " ").split())
        self._clutched: dict[str, bool] = {}  # By topic.

        def listen(kind: Any, topic: str, read: Reader) -> Any:
            def on_message(message: Any, delivery: Any) -> None:
                if kind is Bool:
                    self._clutched[topic] = message.data
                timing = timing_of(message, delivery) if hasattr(message, "header") else None
                deliver(topic, partial(read, message), timing)

            return runtime.node.create_subscription(
                kind, topic, on_message, INPUT_QOS, event_callbacks=QUIET_SUBSCRIPTION
            )

        self.drives = listen(msg.Drive, topics.DRIVE, self._drive)
        listen(Joy, topics.JOY, self._joy)
        listen(JointState, topics.JOINT_TARGETS, self._joints)
        for arm in _ARMS:
            listen(TwistStamped, topics.arm_input(arm, "twist"), partial(self._twist, arm))
            listen(PoseStamped, topics.arm_input(arm, "target_pose"), partial(self._pose, arm))
            listen(Bool, topics.arm_input(arm, "clutch"), partial(self._clutch, arm))
            listen(Float64, topics.arm_input(arm, "gripper"), partial(self._gripper, arm))

    def listen_for_stop(self, node: Any, stop: Callable[[], None]) -> None:
        """On the topic from any publisher, latched or not, reliable or not, and on a joystick."""

        def stop_if(is_pressed: Callable[[Any], bool], message: Any) -> None:
            if is_pressed(message):
                stop()

        for qos in (STREAM_QOS, LATCHED_QOS, _DEEP_QOS):
            node.create_subscription(
                Bool,
                topics.ESTOP,
                partial(stop_if, attrgetter("data")),
                qos,
                event_callbacks=QUIET_SUBSCRIPTION,
            )
        node.create_subscription(
            Joy, topics.JOY, partial(stop_if, lambda m: self._joystick.stops(m.buttons)), _DEEP_QOS
        )

    def _intent(self, arm: str, source: str, **fields: Any) -> Intent:
        return Intent(arm, source, source in self._human, **fields)

    def _drive(self, message: Any, info: TakeInfo) -> ParsedInput:
        drive = Drive.model_validate(message)
        fields = drive.model_dump(include={"frame", "arms", "hold"})
        raw_json = _raw(message, **fields, device=_parsed(drive.raw_json))
        intents, holds = intents_of_drive(drive, info.take_id), {"": drive.hold[:40]}
        return ParsedInput(
            list(intents), raw_json, holds if drive.hold else {}, drive.operator_name
        )

    def _joy(self, message: Any, info: TakeInfo) -> ParsedInput:
        axes, buttons, arms = (
            list(message.axes),
            list(message.buttons),
            [a.name for a in info.robot.arms],
        )
        intents = self._joystick.read(axes, buttons, arms, info.settings, "joy" in self._human)
        return ParsedInput(intents, _raw(message, axes=axes, buttons=buttons))

    def _twist(self, arm: str, message: Any, info: TakeInfo) -> ParsedInput:
        linear, angular = ((v.x, v.y, v.z) for v in (message.twist.linear, message.twist.angular))
        intent = self._intent(
            arm, "twist", frame=_frame(message, arm, info), linear_m_s=linear, angular_rad_s=angular
        )
        return ParsedInput([intent], _raw(message, linear=linear, angular=angular))

    def _pose(self, arm: str, message: Any, info: TakeInfo) -> ParsedInput:
        pose = Pose.model_validate(message.pose)
        intent = self._intent(arm, "pose", frame=_frame(message, arm, info), pose=pose)
        clutched = self._clutched.get(topics.arm_input(arm, "clutch"), False)
        return ParsedInput([intent] * clutched, _raw(message, **pose.model_dump()))

    def _clutch(self, arm: str, message: Any, _info: TakeInfo) -> ParsedInput:
        return ParsedInput(
            [self._intent(arm, "pose")] * (not message.data), one_line({"data": message.data})
        )

    def _gripper(self, arm: str, message: Any, _info: TakeInfo) -> ParsedInput:
        return ParsedInput(
            [self._intent(arm, "gripper", gripper=message.data)], one_line({"data": message.data})
        )

    def _joints(self, message: Any, info: TakeInfo) -> ParsedInput:
        given, intents = dict(zip(message.name, message.position, strict=False)), []
        for arm in info.robot.arms:
            names, intent = [joint.name for joint in arm.joints], self._intent(arm.name, "joints")
            if missing := [name for name in names if name not in given]:
                if len(missing) < len(names):
                    raise Refusal(f"{topics.JOINT_TARGETS} lacks {missing[0]}: give a whole arm")
            else:
                intent = replace(intent, joints_rad=tuple(given[name] for name in names))
            if arm.gripper.joint in given:
                intent = replace(intent, gripper=arm.gripper.opening(given[arm.gripper.joint]))
            intents += [intent] * (not missing or intent.gripper is not None)
        if not intents:
            ours = _some(info.robot.joint_names)
            raise Refusal(f"{topics.JOINT_TARGETS} has {_some(given)}: use the robot's, {ours}")
        return ParsedInput(intents, _raw(message, positions=given))


def _some(names: Collection[str]) -> str:
    return ", ".join(list(names)[:3]) + ", ..." if names else "no joints"


def _frame(message: Any, arm: str, info: TakeInfo) -> str:
    camera, name = info.robot.cameras[0], str(message.header.frame_id)
    known = {"": "world", camera.optical_frame: "camera", info.robot.arm(arm).tool_frame: "tool"}
    return known.get(name, name)


def _raw(message: Any, **fields: object) -> str:
    return one_line(
        {"stamp_ns": messages.stamp_ns(message), "frame_id": message.header.frame_id, **fields}
    )


def _parsed(text: str) -> Any:
    try:
        return json.loads(text or "null")
    except (ValueError, RecursionError):
        return text
