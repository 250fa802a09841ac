"""The humanoid's records as ROS messages, and back."""

import time
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose as PoseMessage
from wsp_msgs import msg

from wsp.recording.messages import fill, header, stamp_ns
from wsp_core.records import Pose
from wsp_core.topics import BODY_POSES, REFERENCE, WORLD_FRAME
from wsp_humanoid import g1
from wsp_humanoid.bodies import BodyFrame
from wsp_humanoid.control.reference import ReferenceFrame
from wsp_humanoid.control.tracking import Step


def _pose(pose: Pose) -> Any:
    fill(message := PoseMessage(), pose)
    return message


def topic_of(frame: ReferenceFrame | BodyFrame) -> str:
    """The topic that a frame of that kind is published on."""
    return REFERENCE if isinstance(frame, ReferenceFrame) else BODY_POSES


def of_frame(frame: ReferenceFrame | BodyFrame) -> Any:
    """A Reference or BodyPoses message."""
    stamp = header(frame.stamp_ns, WORLD_FRAME)
    if isinstance(frame, BodyFrame):
        poses = [_pose(pose) for pose in frame.poses.values()]
        return msg.BodyPoses(header=stamp, names=list(frame.poses), poses=poses, human=frame.human)
    message = msg.Reference(
        header=stamp,
        root=_pose(frame.root),
        joint_names=g1.JOINT_NAMES,
        joints_rad=frame.joints_rad.tolist(),
        human=frame.human,
    )
    if fit := frame.fit:
        message.fit_error_m, message.fit_error_rad = fit.error_m, fit.error_rad
        message.solve_s = fit.solve_s
    return message


def captured_ns(message: Any) -> int:
    """A message's stamp, or the time now if its sender left the stamp out."""
    return stamp_ns(message) or time.time_ns()


def to_frame(message: Any) -> ReferenceFrame:
    """Reads a Reference. Joints may come in any order; the guard skips a frame that lacks one."""
    given = dict(zip(message.joint_names, message.joints_rad, strict=False))
    joints_rad = np.array([given[name] for name in g1.JOINT_NAMES if name in given])
    return ReferenceFrame(
        captured_ns(message), Pose.model_validate(message.root), joints_rad, message.human
    )


def to_body_frame(message: Any) -> BodyFrame:
    """Reads a BodyPoses message."""
    poses = dict(zip(message.names, map(Pose.model_validate, message.poses), strict=False))
    return BodyFrame(captured_ns(message), poses, message.human)


def of_step(step: Step, stamp: Any) -> Any:
    """A HumanoidState message, with `stamp` as its header."""
    return msg.HumanoidState(
        header=stamp,
        tick=step.tick,
        root=_pose(step.state.root),
        linear_velocity_m_s=step.state.linear_velocity_m_s,
        angular_velocity_rad_s=step.state.angular_velocity_rad_s,
        hand_forces_n=step.hand_forces_n.ravel().tolist(),
        mode=step.mode,
        command=step.command.tolist(),
        live_joints_rad=[] if step.live_rad is None else step.live_rad.tolist(),
        received_joints_rad=[] if step.received_rad is None else step.received_rad.tolist(),
        frames_used=step.frames_used,
        frames_skipped=step.frames_skipped,
        human=step.human,
    )
