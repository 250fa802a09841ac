"""Step mode: the clock runs only while a command executes."""

from typing import Protocol

import numpy as np

from wsp_core.clock import SAMPLE_TICKS, TASK3_FRAME_TICKS
from wsp_core.controller import Controller
from wsp_core.errors import Refusal
from wsp_core.history import History, Mark
from wsp_core.records import ArmState, Command, CommandResult, Pose, Telemetry
from wsp_core.robot import Arm, Vector
from wsp_core.takes import TakeInfo
from wsp_core.world import RgbImage, Sample, Survey, World

_ARRIVED_RAD = 0.002
_STILL_RAD_S = 0.05
_STALLED_RAD_S = 0.008
_MOST_SETTLE_FRAMES = 5


class Sink(Protocol):
    """Where a take's streams go."""

    def sample(self, tick: int, targets: Vector, sample: Sample) -> None: ...

    def telemetry(self, telemetry: Telemetry) -> None: ...

    def image(self, tick: int, camera: str, rgb: RgbImage) -> None: ...

    def preview(self, telemetry: Telemetry, images: dict[str, RgbImage]) -> None:
        """A state to be shown again, and not recorded."""


class Stepper:
    """Runs one take's commands in a world, one after another."""

    def __init__(
        self, world: World, info: TakeInfo, history: History, sink: Sink, at: Mark | None = None
    ) -> None:
        """`at` is where the world stands in a take that has begun. The sink has had that state."""
        self.info = info
        self.world = world
        self.tick, self._received, self._executed = (
            (at.tick, at.number, at.index) if at else (0, 0, 0)
        )
        self._sink = sink
        self._history = history
        self._targets = history.targets_at(self.tick)
        self._controller = Controller(world.robot, world.kinematics, info.settings)
        if at is None:
            self._emit()
        else:
            self._sample, self._telemetry = world.sample(), at.telemetry

    def execute(self, command: Command, received_unix_s: float) -> CommandResult:
        command = command.model_copy(
            update={"arm": command.arm.strip().lower(), "name": command.name.strip().lower()}
        )
        self._received += 1
        before = self._telemetry
        plan, refusal = None, ""
        try:
            plan = self._controller.plan(command, self._targets, before)
        except Refusal as error:
            refusal = str(error)
        else:
            mark = Mark.of(self._received - 1, self._executed, self._sample, before)
            self._history.marks.append(mark)
            self._executed += 1
            self._run(plan.rows)
            self._settle()
        return CommandResult(
            take_id=self.info.take_id,
            number=self._received,
            index=self._executed if plan else 0,
            command=command,
            human=command.human and command.take_id == self.info.take_id,
            refusal=refusal,
            step=plan.step if plan else 0.0,
            on_screen=plan.on_screen if plan else False,
            received_unix_s=received_unix_s,
            before=before,
            after=self._telemetry,
            planned_tool_pose=plan.tool_pose if plan else Pose(),
            contacts=self._survey.contacts[command.arm] if plan else (),
        )

    def _settle(self) -> None:
        """A heavy arm, or one that slipped off an obstacle, is still on its way at a plan's end."""
        hold = np.tile(self._targets, (TASK3_FRAME_TICKS // SAMPLE_TICKS, 1))
        for _ in range(_MOST_SETTLE_FRAMES):
            if self._is_still():
                return
            self._run(hold)

    def _is_still(self) -> bool:
        sample = self._sample
        for name, target in zip(self.world.robot.joint_names, self._targets, strict=True):
            at = sample.joint_names.index(name)
            arrived = abs(sample.positions[at] - target) < _ARRIVED_RAD
            if abs(sample.velocities[at]) >= (_STILL_RAD_S if arrived else _STALLED_RAD_S):
                return False
        return True

    def _run(self, rows: Vector) -> None:
        force = self.info.settings.runtime_execution_mode == "force_qpos"
        for row in rows:
            self.world.advance(self._targets, row, force=force)
            self._targets = row
            self._history.add(row)
            self.tick += SAMPLE_TICKS
            self._emit()

    def _emit(self) -> None:
        sample = self._sample = self.world.sample()
        self._sink.sample(self.tick, self._targets, sample)
        if self.tick % self.info.frame_ticks:
            return
        survey = self._survey = self.world.survey()
        self._telemetry = Telemetry(
            tick=self.tick,
            arms=tuple(self._arm_state(arm, sample, survey) for arm in self.world.robot.arms),
            objects=sample.objects,
            cameras=survey.cameras,
            success_known=survey.success is not None,
            success=bool(survey.success),
        )
        self._sink.telemetry(self._telemetry)
        for camera in self.world.robot.cameras:
            self._sink.image(self.tick, camera.name, self.world.render(camera.name))

    def _arm_state(self, arm: Arm, sample: Sample, survey: Survey) -> ArmState:
        robot = self.world.robot
        joints = robot.joint_slice(arm)
        measured = dict(zip(sample.joint_names, sample.positions, strict=True))
        tool_pose = survey.tool_poses[arm.name]
        in_view_m = survey.cameras[0].optical_pose.to_local(tool_pose.xyz_m)
        return ArmState(
            name=arm.name,
            tool_pose=tool_pose,
            joint_targets_rad=tuple(self._targets[joints].tolist()),
            joint_positions_rad=tuple(measured[joint.name] for joint in arm.joints),
            gripper_target=arm.gripper.opening(float(self._targets[joints.stop])),
            gripper_opening=arm.gripper.opening(measured[arm.gripper.joint]),
            gripper_stops=arm.gripper.stops,
            tool_uv_px=robot.cameras[0].project(in_view_m),
            tool_depth_m=in_view_m[2],
            holding=survey.holding[arm.name],
        )
