"""Takes with no physics, on two arms whose joints are the tool's position and rotation vector."""

from types import SimpleNamespace

import numpy as np

from support.recorded import CONTINUOUS
from wsp.backends import Capabilities
from wsp.session.open_take import OpenTake
from wsp.session.take_setup import TakeSetup
from wsp_core.geometry import rotations
from wsp_core.records import CameraState, Pose
from wsp_core.safety.limits import Limits
from wsp_core.world import FrameState, Sample
from wsp_data.bags.take import load_take


def _unlimited(arm):
    joints = [j.model_copy(update={"lower_rad": -9, "upper_rad": 9}) for j in arm.joints]
    return arm.model_copy(update={"joints": tuple(joints)})


_RECORDED = load_take(CONTINUOUS).info
ROBOT = _RECORDED.robot.model_copy(update={"arms": tuple(map(_unlimited, _RECORDED.robot.arms))})
LIMITS = Limits(workspace_min_m=(-9, -9, -9), workspace_max_m=(9, 9, 9), arm_clearance_m=0)


def take_info(mode):
    settings = _RECORDED.settings.model_copy(update={"mode": mode, "limits": LIMITS})
    return _RECORDED.model_copy(update={"robot": ROBOT, "settings": settings})


class Gantries:
    """A world, its kinematics and its sink. `sent` has the targets of each sample."""

    robot, table_height_m = ROBOT, -9.0

    def __init__(self):
        self.kinematics = self
        self.joints = np.concatenate([[*[0.0] * 6, arm.gripper.open_m] for arm in ROBOT.arms])
        self.sent, self.requested = [self.joints], []
        self.after_each_sample = lambda: None

    def open(self, info, interlock, hardware=None):
        sink = SimpleNamespace(requests=lambda _, arms: self.requested.append(arms))
        sink.sample = sink.telemetry = sink.image = lambda *_: None
        backend = SimpleNamespace(can=Capabilities())
        return OpenTake.begin(
            backend, TakeSetup(self, info, self.joints), sink, interlock, hardware
        )

    def forward(self, arm, joints):
        return Pose(xyz_m=tuple(joints[:3]), quat_wxyz=rotations.from_rotation_vector(joints[3:]))

    def inverse(self, arm, pose, seed):
        return np.array([*pose.xyz_m, *rotations.turn_between((1, 0, 0, 0), pose.quat_wxyz)])

    def jacobian(self, arm, joints):
        return np.eye(6)

    def skeleton(self, arm, joints):
        return joints[:3] + np.outer([0.2, 0.1, 0], [0, 0, 1])

    def advance(self, start, end, **_):
        self.joints = end
        self.sent.append(end)
        self.after_each_sample()

    def sample(self):
        return Sample(ROBOT.joint_names, self.joints.tolist(), [0.0] * len(self.joints), ())

    def survey(self):
        tools = {a.name: self.forward(a, self.joints[ROBOT.joint_slice(a)]) for a in ROBOT.arms}
        camera = CameraState(name="head_camera", optical_pose=Pose(xyz_m=(0, 0, -1)))
        return FrameState(
            tools, dict.fromkeys(tools, ""), dict.fromkeys(tools, ()), (camera,), None
        )

    def render(self, camera):
        return None

    def begin_renders(self, cameras):
        return [lambda: None] * len(cameras)
