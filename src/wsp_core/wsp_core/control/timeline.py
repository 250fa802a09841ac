"""A take's clock: it advances a world one sample at a time, and emits each on its grid."""

from collections.abc import Callable, Sequence
from typing import Protocol

from wsp_core.clock import SAMPLE_TICKS
from wsp_core.control.history import Checkpoint, History
from wsp_core.records import ArmRequest, ArmState, Telemetry
from wsp_core.robot import Arm, Vector
from wsp_core.takes import TakeInfo
from wsp_core.world import FrameState, RgbImage, Sample, World


class Sink(Protocol):
    """Where a take's streams go."""

    def sample(self, tick: int, targets: Vector, sample: Sample) -> None: ...

    def telemetry(self, telemetry: Telemetry) -> None: ...

    def image(self, tick: int, camera: str, rgb: RgbImage) -> None: ...

    def preview(self, telemetry: Telemetry, pictures: dict[str, RgbImage]) -> None:
        """A state to be shown again, and not recorded."""

    def requests(self, tick: int, requests: Sequence[ArmRequest]) -> None: ...


class Hardware(Protocol):
    """What a real robot has besides being a `World`. It moves on while the take's clock stands."""

    def standing_targets(self) -> Vector:
        """Those in force. While it is disarmed, they follow the measured pose."""

    def film(self, tick: int) -> None:
        """Records the camera frames that have come."""

    def wait_for_sample(self) -> None: ...


class Timeline:
    def __init__(
        self,
        world: World,
        info: TakeInfo,
        history: History,
        sink: Sink,
        at: Checkpoint | None = None,
        hardware: Hardware | None = None,
    ) -> None:
        """`at` is where the world stands in a take that has begun. The sink has had that state."""
        self.world, self.info, self.history, self.sink = world, info, history, sink
        self.hardware = hardware
        self.tick, self.received, self.executed = (
            (at.tick, at.number, at.index) if at else (0, 0, 0)
        )
        self.targets = history.targets_at(self.tick)
        self._drawing: list[tuple[int, str, Callable[[], RgbImage]]] = []
        self._begun = at is not None
        self.sample = world.sample()
        self._survey_world()

    def begin(self) -> None:
        if not self._begun:
            self._begun = True
            self._emit()

    def catch_up_with_hardware(self) -> None:
        """Measures again, and records nothing."""
        if self.hardware:
            self.targets, self.sample = self.hardware.standing_targets(), self.world.sample()
            self._survey_world()

    def advance(self, targets: Vector, *, wait: bool = False) -> None:
        force = self.info.settings.runtime_execution_mode == "force_qpos"
        self.world.advance(self.targets, targets, force=force)
        if self.hardware and wait:
            self.hardware.wait_for_sample()
        self.targets = targets
        self.history.add(targets)
        self.tick += SAMPLE_TICKS
        self._emit()

    def _emit(self) -> None:
        self.sample = self.world.sample()
        self.sink.sample(self.tick, self.targets, self.sample)
        if self.hardware:
            self.hardware.film(self.tick)
        if self.tick % self.info.frame_ticks:
            return
        names = [] if self.hardware else [camera.name for camera in self.world.robot.cameras]
        self.flush_frames()
        for name in names[:1]:  # First, as the operator is waiting for it.
            self.sink.image(self.tick, name, self.world.render(name))
        if others := names[1:]:
            begun = zip(others, self.world.begin_renders(others), strict=True)
            self._drawing = [(self.tick, name, picture) for name, picture in begun]
        self._survey_world()
        self.sink.telemetry(self.telemetry)
        if self.tick == 0 or self.info.settings.mode != "step":
            self.flush_frames()

    def flush_frames(self) -> None:
        """Emits the other cameras' frames, which within a step are drawn while physics goes on."""
        for tick, name, picture in self._drawing:
            self.sink.image(tick, name, picture())
        self._drawing = []

    def _survey_world(self) -> None:
        self.survey = self.world.survey()
        self.telemetry = self._telemetry(self.sample, self.survey)

    def read_telemetry(self) -> Telemetry:
        """The state now, for a preview."""
        return self._telemetry(self.world.sample(), self.world.survey())

    def _telemetry(self, sample: Sample, survey: FrameState) -> Telemetry:
        return Telemetry(
            tick=self.tick,
            arms=tuple(self._arm_state(arm, sample, survey) for arm in self.world.robot.arms),
            objects=sample.objects,
            cameras=survey.cameras,
            success_known=survey.success is not None,
            success=bool(survey.success),
        )

    def _arm_state(self, arm: Arm, sample: Sample, survey: FrameState) -> ArmState:
        robot = self.world.robot
        joints = robot.joint_slice(arm)
        measured = dict(zip(sample.joint_names, sample.positions, strict=True))
        tool_pose = survey.tool_poses[arm.name]
        in_view_m = survey.cameras[0].optical_pose.to_local(tool_pose.xyz_m)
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
            holding=survey.holding[arm.name],
        )
