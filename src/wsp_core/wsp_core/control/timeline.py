"""A take's clock: it advances a world one sample at a time, and emits each on its grid."""

from collections.abc import Callable, Sequence
from typing import Protocol

from wsp_core.clock import SAMPLE_TICKS
from wsp_core.control.history import Checkpoint, History
from wsp_core.policies.records import Driver
from wsp_core.records import ArmRequest, ArmState, Telemetry
from wsp_core.robot import Arm, Vector
from wsp_core.takes import TakeInfo
from wsp_core.world import FrameState, RgbImage, Sample, World


class Sink(Protocol):
    """Receives a take's streams, to record or to show them."""

    def sample(self, tick: int, targets: Vector, sample: Sample) -> None:
        """Take the joint targets and the measured state, 50 times a second of the take."""

    def telemetry(self, telemetry: Telemetry) -> None:
        """Take the state of the robot and the scene at a camera frame."""

    def image(self, tick: int, camera: str, rgb: RgbImage) -> None:
        """Take one camera's frame."""

    def preview(self, telemetry: Telemetry, images: dict[str, RgbImage]) -> None:
        """Show a state, with its images by camera, without recording it."""

    def requests(self, tick: int, requests: Sequence[ArmRequest]) -> None:
        """Take what each arm's input asked for at one sample of continuous motion."""

    def driver(self, tick: int, driver: Driver) -> None:
        """Take who drove one sample, in a take that has a policy."""


class Hardware(Protocol):
    """What a real robot offers beyond `World`. It may move while the take's clock stands still."""

    def standing_targets(self) -> Vector:
        """The joint targets in force. While the robot is disarmed, they follow its joints."""

    def is_catching_up(self) -> bool:
        """Whether some of the motion that it was given has yet to begin."""

    def record_frames(self, tick: int) -> None:
        """Record the camera frames that have arrived since the last call."""

    def wait_for_sample(self) -> None:
        """Block until the next sample period is due in real time."""

    def restart_pace(self) -> None:
        """Count sample periods from now, as the take's clock has stood still."""


class Timeline:
    """Advances a world, and sends each sample and camera frame to a sink.

    `sample` is the latest sample. `frame_state` and `telemetry` are those of the latest frame. Give
    `at` to go on with a take whose world stands at that checkpoint, which the sink already has.
    """

    def __init__(
        self,
        world: World,
        info: TakeInfo,
        history: History,
        sink: Sink,
        at: Checkpoint | None = None,
        hardware: Hardware | None = None,
    ) -> None:
        self.world, self.info, self.history, self.sink = world, info, history, sink
        self.hardware = hardware
        self.tick = at.tick if at else 0
        self.received = at.number if at else 0  # Commands so far, refused or not.
        self.executed = at.index if at else 0  # Those that ran.
        self.targets = history.targets_at(self.tick)
        self._drawing: list[tuple[int, str, Callable[[], RgbImage]]] = []
        self.is_watched = True  # Whether an operator is waiting for the first camera's frames.
        self._begun = at is not None
        self.sample = world.sample()
        self._read_frame_state()

    def standing_targets(self) -> Vector:
        """The joint targets in force now, which on hardware may differ from the last recorded."""
        return self.hardware.standing_targets() if self.hardware else self.targets

    def begin(self) -> None:
        """Emit the state at tick 0, unless the sink already has it."""
        if not self._begun:
            self._begun = True
            self._emit()

    def catch_up_with_hardware(self) -> None:
        """Measure a real robot again, as it may have moved, and record nothing."""
        if self.hardware:
            self.targets, self.sample = self.hardware.standing_targets(), self.world.sample()
            self._read_frame_state()

    def advance(self, targets: Vector, *, wait: bool = False) -> None:
        """Move to `targets` in one sample period. `wait` paces hardware to real time."""
        force = self.info.settings.runtime_execution_mode == "force_qpos"
        self.world.advance(self.targets, targets, force=force)
        if self.hardware and wait:
            self.hardware.wait_for_sample()
        self.targets = targets
        if self.info.settings.mode == "step":  # Nothing else can be undone.
            self.history.add(targets)
        self.tick += SAMPLE_TICKS
        self._emit()

    def _emit(self) -> None:
        self.sample = self.world.sample()
        self.sink.sample(self.tick, self.targets, self.sample)
        if self.hardware:
            self.hardware.record_frames(self.tick)
        if self.tick % self.info.frame_ticks:
            return
        names = [] if self.hardware else [camera.name for camera in self.world.robot.cameras]
        self.flush_frames()
        awaited = int(self.is_watched)
        for name in names[:awaited]:
            self.sink.image(self.tick, name, self.world.render(name))
        if others := names[awaited:]:
            begun = zip(others, self.world.begin_renders(others), strict=True)
            self._drawing = [(self.tick, name, finish) for name, finish in begun]
        self._read_frame_state()
        self.sink.telemetry(self.telemetry)
        if self.tick == 0 or (self.is_watched and self.info.settings.mode != "step"):
            self.flush_frames()

    def flush_frames(self) -> None:
        """Emit the frames still being drawn. Out of real time, physics goes on meanwhile."""
        for tick, name, finish in self._drawing:
            self.sink.image(tick, name, finish())
        self._drawing = []

    def _read_frame_state(self) -> None:
        self.frame_state = self.world.survey()
        self.telemetry = self._telemetry(self.sample, self.frame_state)

    def read_telemetry(self) -> Telemetry:
        """The state at this moment, even between frames, for a preview."""
        return self._telemetry(self.world.sample(), self.world.survey())

    def _telemetry(self, sample: Sample, state: FrameState) -> Telemetry:
        return Telemetry(
            tick=self.tick,
            arms=tuple(self._arm_state(arm, sample, state) for arm in self.world.robot.arms),
            objects=sample.objects,
            cameras=state.cameras,
            success_known=state.success is not None,
            success=bool(state.success),
        )

    def _arm_state(self, arm: Arm, sample: Sample, state: FrameState) -> ArmState:
        robot = self.world.robot
        joints = robot.joint_slice(arm)
        measured = dict(zip(sample.joint_names, sample.positions, strict=True))
        tool_pose = state.tool_poses[arm.name]
        in_view_m = state.cameras[0].optical_pose.to_local(tool_pose.xyz_m)
        return ArmState(
            name=arm.name,
            tool_pose=tool_pose,
            joint_targets_rad=tuple(self.targets[joints].tolist()),
            joint_positions_rad=tuple(measured[joint.name] for joint in arm.joints),
            gripper_target=arm.gripper.opening(float(self.targets[joints.stop])),
            gripper_opening=arm.gripper.opening(measured[arm.gripper.joint]),
            gripper_stops=arm.gripper.stops,
            tool_uv_px=robot.cameras[0].project(in_view_m),
            tool_depth_m=in_view_m[2],
            holding=state.holding[arm.name],
        )
