"""Step mode: the clock runs only while a command executes."""

import math
import time
from collections.abc import Iterable

import numpy as np

from wsp_core.clock import SAMPLE_TICKS, TASK3_FRAME_TICKS
from wsp_core.control.history import Checkpoint
from wsp_core.control.planner import StepPlanner
from wsp_core.control.timeline import Timeline
from wsp_core.errors import Refusal
from wsp_core.geometry import rotations
from wsp_core.records import Command, CommandResult, Pose, Telemetry, Travel
from wsp_core.robot import Vector
from wsp_core.safety.guards import Guards
from wsp_core.safety.interlock import Interlock

_ARRIVED_RAD = 0.002
_STILL_RAD_S = 0.05
_STALLED_RAD_S = 0.008
_MOST_SETTLE_FRAMES = 5

# A real robot responds late, so one that is not moving yet has not stalled.
_HARDWARE_PATIENCE_FRAMES = 5
_MOST_HARDWARE_FRAMES = 20

_STALE = "that was sent before the last reset, arming or new take: send it again"


class StepController:
    """Runs one take's commands in a world, one after another."""

    def __init__(self, timeline: Timeline, interlock: Interlock) -> None:
        self._timeline = timeline
        self._interlock = interlock
        self._halts = 0  # How many there had been when the step began.
        world, settings = timeline.world, timeline.info.settings
        guards = Guards(world.robot, world.kinematics, settings.limits, world.table_height_m)
        self._planner = StepPlanner(
            world.robot, world.kinematics, settings, guards if settings.guard_steps else None
        )

    def execute(
        self, command: Command, received_unix_s: float, *, stale: bool = False
    ) -> CommandResult:
        """Run a command until the arm is at rest. If it cannot run, the result says why.

        A stop or a disarm cuts it short, and a `stale` one is refused.
        """
        command = command.model_copy(
            update={"arm": command.arm.strip().lower(), "name": command.name.strip().lower()}
        )
        timeline = self._timeline
        self._halts = len(self._interlock.halts)
        timeline.catch_up_with_hardware()
        timeline.begin()
        before, plan, wall_s = timeline.telemetry, None, 0.0
        travels: tuple[Travel, ...] = ()
        try:
            if refusal := self._interlock.refusal() or (_STALE if stale else ""):
                raise Refusal(refusal)
            plan = self._planner.plan(command, timeline.targets, before)
        except Refusal as error:
            refusal = str(error)
        else:
            start = Checkpoint.of(timeline.received, timeline.executed, timeline.sample, before)
            timeline.history.checkpoints.append(start)
            timeline.executed += 1
            began_s = time.monotonic()
            if timeline.hardware:
                timeline.hardware.restart_pace()
            self._run(plan.rows)
            self._settle()
            if timeline.hardware:  # It does not wait for a clock that falls behind.
                wall_s = time.monotonic() - began_s
            timeline.flush_frames()
            if self._cut_short_by:
                travels = (self._travel(command.arm, before, plan.tool_pose),)
        timeline.received += 1
        return CommandResult(
            take_id=timeline.info.take_id,
            number=timeline.received,
            index=timeline.executed if plan else 0,
            command=command,
            human=command.human and command.take_id == timeline.info.take_id,
            refusal=refusal,
            step=plan.step if plan else 0.0,
            on_screen=plan.on_screen if plan else False,
            received_unix_s=received_unix_s,
            before=before,
            after=timeline.telemetry,
            planned_tool_pose=plan.tool_pose if plan else Pose(),
            contacts=timeline.frame_state.contacts[command.arm] if plan else (),
            contacts_known=timeline.hardware is None,
            wall_s=wall_s,
            travels=travels,
        )

    @property
    def _cut_short_by(self) -> str:
        """The first blocker since the step began. A reset or arming does not resume the step."""
        return next(iter(self._interlock.halts[self._halts :]), "")

    def _travel(self, name: str, before: Telemetry, goal: Pose) -> Travel:
        """What a step that was cut short asked of its arm, and how far the arm was sent."""
        world, states = self._timeline.world, (before.arm(name), self._timeline.telemetry.arm(name))
        start, end = (
            world.kinematics.forward(world.robot.arm(name), np.array(state.joint_targets_rad))
            for state in states
        )
        return Travel(
            arm=name,
            requested_shift_m=rotations.subtract(goal.xyz_m, start.xyz_m),
            requested_turn_rad=rotations.turn_between(start.quat_wxyz, goal.quat_wxyz),
            sent_before=start,
            sent_after=end,
            sent_path_m=math.dist(start.xyz_m, end.xyz_m),
            measured_path_m=math.dist(*(state.tool_pose.xyz_m for state in states)),
            peak_m_s=0.0,
            peak_rad_s=0.0,
            peak_gripper_per_s=0.0,
            contacts=(),
            guards=(self._cut_short_by,),
        )

    def _settle(self) -> None:
        """Wait for an arm that is heavy, or that slipped off an obstacle, to come to rest."""
        on_hardware = self._timeline.hardware is not None
        for frame in range(_MOST_HARDWARE_FRAMES if on_hardware else _MOST_SETTLE_FRAMES):
            if self._is_still(patient=on_hardware and frame < _HARDWARE_PATIENCE_FRAMES):
                return
            self._run([self._timeline.targets] * (TASK3_FRAME_TICKS // SAMPLE_TICKS))

    def _is_still(self, *, patient: bool) -> bool:
        timeline, sample = self._timeline, self._timeline.sample
        if timeline.hardware and timeline.hardware.is_catching_up():
            return False
        for name, target in zip(timeline.world.robot.joint_names, timeline.targets, strict=True):
            at = sample.joint_names.index(name)
            arrived = abs(sample.positions[at] - target) < _ARRIVED_RAD
            if patient and not arrived:
                return False
            if abs(sample.velocities[at]) >= (_STILL_RAD_S if arrived else _STALLED_RAD_S):
                return False
        return True

    def _run(self, rows: Iterable[Vector]) -> None:
        """Send whole frames of rows. Once cut short, hold to the end of the frame, and return."""
        timeline = self._timeline
        for row in rows:
            timeline.advance(timeline.standing_targets() if self._cut_short_by else row, wait=True)
            if self._cut_short_by and timeline.tick % TASK3_FRAME_TICKS == 0:
                return
