"""Continuous mode: a sample at a time from whatever drives each arm, reported in windows."""

from dataclasses import replace

import numpy as np

from wsp_core.clock import SAMPLE_S, TASK3_FRAME_TICKS, TICK_S, WINDOW_TICKS
from wsp_core.control.commands import CONTINUOUS
from wsp_core.control.servo import Servo
from wsp_core.control.timeline import Timeline
from wsp_core.control.windows import TravelLog
from wsp_core.errors import Refusal, unknown_name
from wsp_core.geometry import rotations
from wsp_core.inputs.arbiter import ArmGoal, InputArbiter
from wsp_core.inputs.intents import FRAMES, Intent
from wsp_core.records import ArmRequest, Command, CommandResult, Pose
from wsp_core.robot import Arm, Vector
from wsp_core.safety.guards import RELEASE, Guards
from wsp_core.safety.interlock import Interlock


class ContinuousController:
    """The clock starts with the first input that moves something. Times are on a steady clock."""

    def __init__(self, timeline: Timeline, interlock: Interlock) -> None:
        self.running = False
        self.operator_name = ""
        self.slipped_s = 0.0  # Real time that this window has lost. Its caller adds to it.
        self._line = timeline
        self._interlock = interlock
        world, limits = timeline.world, timeline.info.settings.limits
        self._robot, self._kinematics = world.robot, world.kinematics
        self._guards = Guards(world.robot, world.kinematics, limits, world.table_height_m)
        self._pilots = {
            arm.name: InputArbiter(limits, interlock.barred.setdefault(arm.name, {}))
            for arm in world.robot.arms
        }
        self._servos = {arm.name: Servo(arm, self._guards) for arm in world.robot.arms}
        self._acting: dict[str, list[str]] = {}
        self._sources: dict[str, None] = {}
        self._human = True

    def hear(self, intent: Intent, now_s: float) -> bool:
        """Whether it will move anything. Raises `Refusal` for an unknown arm or frame."""
        arm, line = self._robot.arm(intent.arm), self._line
        if intent.frame not in FRAMES:
            raise Refusal(unknown_name("frame", intent.frame, FRAMES))
        if intent.frame == "camera" and not self._robot.cameras[0].posed:
            raise Refusal("the camera frame needs the camera's pose: add it to the robot's config")
        targets = line.hardware.standing_targets() if line.hardware else line.targets
        joints_rad = targets[self._robot.joint_slice(arm)]
        moves = self._pilots[arm.name].hear(intent, now_s, joints_rad, self._interlock.blocker)
        if moves and not self.running:
            self._start()
        if moves:
            self._human &= intent.human
        return moves

    def _start(self) -> None:
        line = self._line
        line.catch_up_with_hardware()
        line.begin()
        self.running, self._before = True, line.telemetry
        self._logs = {
            a.name: TravelLog(a.name, *self._sent(a, line.targets)) for a in self._robot.arms
        }
        self._last_requested = {a.name: self._sent(a, line.targets)[0] for a in self._robot.arms}

    @property
    def is_unfinished(self) -> bool:
        return self.running and (self._line.tick > self._before.tick or self._is_moving)

    @property
    def _is_moving(self) -> bool:
        return any(servo.velocity_rad_s.any() for servo in self._servos.values())

    def halt(self) -> None:
        """The robot has come to rest by itself, so motion starts again from nothing."""
        for servo in self._servos.values():
            servo.halt()

    def hold(self, why: str, now_s: float, arm: str = "") -> None:
        """One arm, or all."""
        for pilot in [self._pilots[arm]] if arm else self._pilots.values():
            pilot.hold(why, now_s)

    def guards(self, now_s: float) -> list[str]:
        return [
            f"{arm}: {name}"
            for arm, pilot in self._pilots.items()
            for name in dict.fromkeys((*pilot.faults(now_s), *self._acting.get(arm, ())))
        ]

    @property
    def openings(self) -> dict[str, float]:
        """The grippers' targets, by arm."""
        line, robot = self._line, self._robot
        action = robot.to_action(
            line.hardware.standing_targets() if line.hardware else line.targets
        )
        return {arm.name: action[robot.joint_slice(arm).stop] for arm in robot.arms}

    def _sent(self, arm: Arm, targets: Vector) -> tuple[Pose, float]:
        joints = self._robot.joint_slice(arm)
        opening = arm.gripper.opening(float(targets[joints.stop]))
        return self._kinematics.forward(arm, targets[joints]), opening

    def step(self, now_s: float, unix_s: float, *, ending: bool = False) -> CommandResult | None:
        """One sample. Returns a result if a window closes, as `ending` makes it at a frame."""
        line, blocker = self._line, self._interlock.blocker
        targets = (line.hardware.standing_targets() if line.hardware else line.targets).copy()
        requests = []
        for arm in self._robot.arms:
            pilot = self._pilots[arm.name]
            if blocker:
                pilot.hold(RELEASE, now_s, bar=True)
                self._servos[arm.name].halt()
            elif ending:
                pilot.hold("the take is ending", now_s)
            requests.append(self._move(arm, targets, now_s, blocker))
        line.advance(targets, wait=ending)
        line.sink.requests(line.tick, requests)
        if line.tick % line.info.frame_ticks == 0:
            for name, log in self._logs.items():
                log.touch(line.survey.contacts[name])
        ticks = line.tick - self._before.tick
        if ticks % (TASK3_FRAME_TICKS if ending else WINDOW_TICKS) or (ending and self._is_moving):
            return None
        return self._close_window(ticks, unix_s)

    def _move(self, arm: Arm, targets: Vector, now_s: float, blocker: str) -> ArmRequest:
        """Changes the arm's part of `targets`."""
        line, name, joints = self._line, arm.name, self._robot.joint_slice(arm)
        sent, opening = self._sent(arm, targets)
        eye_wxyz = line.survey.cameras[0].optical_pose.quat_wxyz
        wish = self._pilots[name].wish(now_s, sent, opening, eye_wxyz)
        acting: list[str] = []
        measured = dict(zip(line.sample.joint_names, line.sample.positions, strict=True))
        tool = self._kinematics.forward(arm, np.array([measured[j.name] for j in arm.joints]))
        self._logs[name].measure(tool)
        if wish.goal is not None or self._servos[name].velocity_rad_s.any():
            others = self._other_bodies(arm, targets)
            targets[joints], acting = self._servos[name].step(
                targets[joints], wish.goal, tool, others
            )
        if wish.gripper is not None and arm.gripper.present:
            most = self._guards.limits.max_gripper_per_s * SAMPLE_S
            opening += min(most, max(-most, wish.gripper - opening))
            targets[joints.stop] = arm.gripper.position_m(min(1.0, max(0.0, opening)))

        requested, wish = self._as_pose(arm, wish, sent)
        self._acting[name] = acting
        guards = [blocker] if blocker else [*self._pilots[name].faults(now_s), *acting]
        self._logs[name].add(wish.shift_m, wish.turn_rad, *self._sent(arm, targets), guards)
        self._human &= wish.human
        self._sources |= dict.fromkeys(filter(None, wish.source.split("+")))
        gripper = opening if wish.gripper is None else wish.gripper
        return ArmRequest(
            arm=name, source=wish.source, tool_pose=requested, gripper=gripper, guards=guards
        )

    def _other_bodies(self, arm: Arm, targets: Vector) -> list[Vector]:
        """Where the other arms are, and where they could stop."""
        bodies = self._guards.others(arm, targets)
        for other in self._robot.arms:
            if other is not arm and (servo := self._servos[other.name]).velocity_rad_s.any():
                stop_rad = servo.stopping_point(targets[self._robot.joint_slice(other)])
                bodies.append(self._guards.body(other, stop_rad))
        return bodies

    def _as_pose(self, arm: Arm, wish: ArmGoal, sent: Pose) -> tuple[Pose, ArmGoal]:
        """A goal in joints is judged, like any other, by what it asks of the tool."""
        before = self._last_requested[arm.name]
        if isinstance(wish.goal, np.ndarray):
            pose = self._kinematics.forward(arm, wish.goal)
            shift_m = rotations.subtract(pose.xyz_m, before.xyz_m)
            turn_rad = rotations.turn_between(before.quat_wxyz, pose.quat_wxyz)
            wish = replace(wish, shift_m=shift_m, turn_rad=turn_rad)
        else:
            pose = wish.goal or sent
        self._last_requested[arm.name] = pose
        return pose, wish

    def _close_window(self, ticks: int, unix_s: float) -> CommandResult:
        line = self._line
        line.received += 1
        line.executed += 1
        command = Command(
            arm="",
            name=CONTINUOUS,
            human=self._human,
            take_id=line.info.take_id,
            source="+".join(self._sources),
            operator_name=self.operator_name,
        )
        result = CommandResult(
            take_id=line.info.take_id,
            number=line.received,
            index=line.executed,
            command=command,
            human=self._human,
            refusal="",
            step=0.0,
            on_screen=False,
            received_unix_s=unix_s,
            before=self._before,
            after=line.telemetry,
            planned_tool_pose=Pose(),
            contacts=(),
            contacts_known=line.hardware is None,
            wall_s=ticks * TICK_S + self.slipped_s,
            lag_s=self._guards.limits.lag_s,
            travels=tuple(log.close() for log in self._logs.values()),
        )
        self._before, self._sources, self._human, self.slipped_s = line.telemetry, {}, True, 0.0
        return result
