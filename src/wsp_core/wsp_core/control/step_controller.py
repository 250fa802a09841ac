"""Step mode: the clock runs only while a command executes."""

from collections.abc import Iterable

from wsp_core.clock import SAMPLE_TICKS, TASK3_FRAME_TICKS
from wsp_core.control.history import Checkpoint
from wsp_core.control.planner import StepPlanner
from wsp_core.control.timeline import Timeline
from wsp_core.errors import Refusal
from wsp_core.records import Command, CommandResult, Pose
from wsp_core.robot import Vector
from wsp_core.safety.guards import Guards
from wsp_core.safety.interlock import Interlock

_ARRIVED_RAD = 0.002
_STILL_RAD_S = 0.05
_STALLED_RAD_S = 0.008
_MOST_SETTLE_FRAMES = 5

# Hardware answers late, so one that is not yet moving has not stalled.
_HARDWARE_PATIENCE_FRAMES = 5
_MOST_HARDWARE_FRAMES = 20


class StepController:
    """Runs one take's commands in a world, one after another."""

    def __init__(self, timeline: Timeline, interlock: Interlock) -> None:
        self._timeline = timeline
        self._interlock = interlock
        world, settings = timeline.world, timeline.info.settings
        guards = Guards(world.robot, world.kinematics, settings.limits, world.table_height_m)
        self._controller = StepPlanner(
            world.robot, world.kinematics, settings, guards if settings.guard_steps else None
        )

    def execute(self, command: Command, received_unix_s: float) -> CommandResult:
        command = command.model_copy(
            update={"arm": command.arm.strip().lower(), "name": command.name.strip().lower()}
        )
        line = self._timeline
        self._cut_short = bool(self._interlock.blocker)
        line.catch_up_with_hardware()
        line.begin()
        before, plan = line.telemetry, None
        try:
            if refusal := self._interlock.refusal():
                raise Refusal(refusal)
            plan = self._controller.plan(command, line.targets, before)
        except Refusal as error:
            refusal = str(error)
        else:
            line.history.marks.append(
                Checkpoint.of(line.received, line.executed, line.sample, before)
            )
            line.executed += 1
            self._run(plan.rows)
            self._settle()
            line.flush_frames()
        line.received += 1
        return CommandResult(
            take_id=line.info.take_id,
            number=line.received,
            index=line.executed if plan else 0,
            command=command,
            human=command.human and command.take_id == line.info.take_id,
            refusal=refusal,
            step=plan.step if plan else 0.0,
            on_screen=plan.on_screen if plan else False,
            received_unix_s=received_unix_s,
            before=before,
            after=line.telemetry,
            planned_tool_pose=plan.tool_pose if plan else Pose(),
            contacts=line.survey.contacts[command.arm] if plan else (),
            contacts_known=line.hardware is None,
        )

    def _settle(self) -> None:
        """A heavy arm, or one that slipped off an obstacle, is still on its way at a plan's end."""
        line = self._timeline
        for frame in range(_MOST_HARDWARE_FRAMES if line.hardware else _MOST_SETTLE_FRAMES):
            if self._is_still(patient=bool(line.hardware) and frame < _HARDWARE_PATIENCE_FRAMES):
                return
            self._run([line.targets] * (TASK3_FRAME_TICKS // SAMPLE_TICKS))

    def _is_still(self, *, patient: bool) -> bool:
        line = self._timeline
        for name, target in zip(line.world.robot.joint_names, line.targets, strict=True):
            at = line.sample.joint_names.index(name)
            arrived = abs(line.sample.positions[at] - target) < _ARRIVED_RAD
            if patient and not arrived:
                return False
            if abs(line.sample.velocities[at]) >= (_STILL_RAD_S if arrived else _STALLED_RAD_S):
                return False
        return True

    def _run(self, rows: Iterable[Vector]) -> None:
        line = self._timeline
        for row in rows:
            self._cut_short |= bool(self._interlock.blocker)  # Arming again does not resume it.
            if line.hardware and self._cut_short:
                row = line.hardware.standing_targets()
            line.advance(row, wait=True)
