"""Continuous mode: the arms follow their inputs a sample at a time, with a result each window."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wsp_core.clock import SAMPLE_S, TASK3_FRAME_TICKS, TICK_S, WINDOW_TICKS
from wsp_core.control.commands import CONTINUOUS
from wsp_core.control.servo import Servo
from wsp_core.control.timeline import Timeline
from wsp_core.control.windows import TravelLog
from wsp_core.errors import Refusal, unknown_name
from wsp_core.geometry import rotations, short_arms
from wsp_core.inputs.arbiter import ArmGoal, InputArbiter
from wsp_core.inputs.intents import FRAMES, Intent
from wsp_core.policies.driver import PolicyDriver
from wsp_core.policies.records import POLICY_SOURCE, DriverName
from wsp_core.records import ArmRequest, Command, CommandResult, Pose
from wsp_core.robot import Arm, Vector
from wsp_core.safety.guards import Guards
from wsp_core.safety.interlock import Interlock
from wsp_core.safety.own_limits import within_own_limits
from wsp_core.safety.rest import Standing


class ContinuousController:
    """Moves each arm as its input asks and as the guards allow.

    The take's clock starts, and `running` is set, with the first input that moves something, or
    when its `policy` is handed the arms. Every `now_s` is in seconds, on one steady clock.
    """

    def __init__(self, timeline: Timeline, interlock: Interlock) -> None:
        self.running = False
        self.operator_name = ""
        self.slipped_s = 0.0  # The real time that this window has lost. The caller adds to it.
        info = timeline.info
        self.policy = PolicyDriver(info.policy, info.take_id) if info.policy else None
        self._timeline = timeline
        self._interlock, self._halts = interlock, len(interlock.halts)
        world, limits = timeline.world, timeline.info.settings.limits
        self._robot, self._kinematics = world.robot, world.kinematics
        self._guards = Guards(world.robot, world.kinematics, limits, world.table_height_m)
        self._arbiters = {arm.name: InputArbiter(limits) for arm in world.robot.arms}
        self._servos = {arm.name: Servo(arm, self._guards) for arm in world.robot.arms}
        self._acting: dict[str, list[str]] = {}
        self._sources: dict[str, None] = {}
        self._human = True

    def submit(self, intents: Sequence[Intent], now_s: float, *, stale: bool = False) -> None:
        """Take what one message asks of the arms. If it is `stale`, it moves nothing.

        Raises `Refusal` for an unknown arm or frame.
        """
        for intent in intents:
            self._check(intent)
        blocked = bool(self.blocker(now_s)) or stale
        targets = self._timeline.standing_targets()
        joints = {arm.name: targets[self._robot.joint_slice(arm)] for arm in self._robot.arms}
        standing = {arm: Standing(joints[arm].tolist(), at) for arm, at in self.openings.items()}
        admitted, withheld = self._interlock.rest.admit(intents, standing, now_s, blocked=blocked)
        for arm, why in withheld.items():
            self._arbiters[arm].show(why, now_s)
        for intent in admitted:
            if self.policy and not self.policy.yields_to(intent):
                intent = Intent(intent.arm, intent.source, intent.human)
            if self._arbiters[intent.arm].submit(intent, now_s, joints[intent.arm]):
                if not self.running:
                    self._start()
                self._human &= intent.human

    def _check(self, intent: Intent) -> None:
        self._robot.arm(intent.arm)
        if intent.frame not in FRAMES:
            raise Refusal(unknown_name("frame", intent.frame, FRAMES))
        if intent.frame == "camera" and not self._robot.cameras[0].posed:
            raise Refusal("the camera frame needs the camera's pose: add it to the robot's config")

    def blocker(self, now_s: float) -> str:
        """What halts the arms now, or did since the last call. It has then let go of everything."""
        interlock = self._interlock
        blocker, halts = interlock.blocker, interlock.halts[self._halts :]
        self._halts += len(halts)
        interlock.rest.note_halts(self._halts, now_s)
        if blocker or halts:
            self.halt()
            self._let_go()
            if self.policy and self.policy.name != "paused":
                self.policy.hand_to("paused", blocker or halts[0])
        return blocker or next(iter(halts), "")

    def _let_go(self) -> None:
        for arbiter in self._arbiters.values():
            arbiter.let_go()

    def steer(self, now_s: float, *, to_policy: bool) -> None:
        """Hand the arms to the policy, or pause. Raises `Refusal` if they may not move."""
        assert self.policy is not None
        if self.blocker(now_s) and to_policy and (refusal := self._interlock.refusal()):
            raise Refusal(refusal)
        name: DriverName = "policy" if to_policy else "paused"
        if self.policy.name != name:
            self._let_go()
            self.policy.hand_to(name)
        if to_policy and not self.running:
            self._start()

    def _start(self) -> None:
        timeline = self._timeline
        timeline.catch_up_with_hardware()
        timeline.begin()
        self.running, self._before = True, timeline.telemetry
        sent = {arm.name: self._sent(arm, timeline.targets) for arm in self._robot.arms}
        self._logs = {name: TravelLog(name, *start) for name, start in sent.items()}
        self._last_requested = {name: pose for name, (pose, _) in sent.items()}

    @property
    def is_unfinished(self) -> bool:
        """Whether a window is open or an arm is moving, so that the take cannot end yet."""
        if self.running and self.policy and self.policy.has_news:
            return True
        return self.running and (self._timeline.tick > self._before.tick or self._is_moving)

    @property
    def _is_moving(self) -> bool:
        return any(servo.velocity_rad_s.any() for servo in self._servos.values())

    def halt(self) -> None:
        """Forget the arms' velocities, after a robot has come to rest by itself."""
        for servo in self._servos.values():
            servo.halt()

    def hold(self, why: str, now_s: float, arm: str = "") -> None:
        """Let go of the inputs of one arm, or of all, so that it brakes. `why` is shown."""
        for arbiter in [self._arbiters[arm]] if arm else self._arbiters.values():
            arbiter.hold(why, now_s)

    def guards(self, now_s: float) -> list[str]:
        """The guards that are acting now, each as in `left: table clearance`."""
        return [
            f"{arm}: {name}"
            for arm, arbiter in self._arbiters.items()
            for name in dict.fromkeys((*arbiter.faults(now_s), *self._acting.get(arm, ())))
        ]

    @property
    def openings(self) -> dict[str, float]:
        """Each arm's gripper target, from 0 (closed) to 1 (open)."""
        action = self._robot.to_action(self._timeline.standing_targets())
        return {arm.name: action[self._robot.joint_slice(arm).stop] for arm in self._robot.arms}

    def _sent(self, arm: Arm, targets: Vector) -> tuple[Pose, float]:
        """The tool's pose and the gripper's opening that `targets` stand for."""
        joints = self._robot.joint_slice(arm)
        opening = arm.gripper.opening(float(targets[joints.stop]))
        return self._kinematics.forward(arm, targets[joints]), opening

    def step(self, now_s: float, unix_s: float, *, ending: bool = False) -> CommandResult | None:
        """Advance one sample, and return a result if that closes a window.

        With `ending`, the arms brake, and the window closes at the first frame that finds them at
        rest. So it does in a simulator whose policy is paused, as its clock then stops.
        """
        timeline, blocker = self._timeline, self.blocker(now_s)
        targets = timeline.standing_targets().copy()
        if ending and self.policy and self.policy.name == "policy":
            self.policy.hand_to("paused")
        action, requests = self.policy.next_action() if self.policy else None, []
        for arm in self._robot.arms:
            if ending:
                self._arbiters[arm.name].hold("the take is ending", now_s)
            requests.append(self._move(arm, targets, now_s, blocker, action))
        timeline.advance(targets, wait=ending)
        timeline.sink.requests(timeline.tick, requests)
        if timeline.tick % timeline.info.frame_ticks == 0:
            for name, log in self._logs.items():
                log.add_contacts(timeline.frame_state.contacts[name])
        if self.policy:
            self._note_driver(self.policy)
            ending |= self.policy.name == "paused" and not timeline.hardware
        ticks = timeline.tick - self._before.tick
        if ticks % (TASK3_FRAME_TICKS if ending else WINDOW_TICKS) or (ending and self._is_moving):
            return None
        return self._close_window(ticks, unix_s)

    def _note_driver(self, policy: PolicyDriver) -> None:
        timeline = self._timeline
        at_frame = timeline.tick % TASK3_FRAME_TICKS == 0
        driver = policy.note_sample(at_frame=at_frame, succeeded=timeline.telemetry.success)
        timeline.sink.driver(timeline.tick, driver)
        if driver.name != "operator":  # Even a pause is no demonstration.
            self._human, self._sources[POLICY_SOURCE] = False, None

    def _move(
        self, arm: Arm, targets: Vector, now_s: float, blocker: str, action: Vector | None
    ) -> ArmRequest:
        """Change the arm's part of `targets` in place, and return what was asked of the arm.

        A policy's `action`, which is for all the arms, takes the place of their inputs.
        """
        timeline, name, joints = self._timeline, arm.name, self._robot.joint_slice(arm)
        sent, opening = self._sent(arm, targets)
        camera_wxyz = timeline.frame_state.cameras[0].optical_pose.quat_wxyz
        asked = self._arbiters[name].goal(now_s, sent, opening, camera_wxyz)
        if action is not None:
            gripper = float(action[joints.stop])
            asked = ArmGoal(action[joints], gripper=gripper, source=POLICY_SOURCE, human=False)
        measured = dict(zip(timeline.sample.joint_names, timeline.sample.positions, strict=True))
        tool = self._kinematics.forward(arm, np.array([measured[j.name] for j in arm.joints]))
        self._logs[name].add_measured(tool)
        if action is None or timeline.info.settings.guard_steps:
            asked, opening, acting = self._servo(arm, targets, asked, tool, opening)
        else:
            self._servos[name].halt()
            moved = within_own_limits(arm, targets[joints], action[joints], gripper)
            targets[joints], opening, acting = moved
        if asked.gripper is not None and arm.gripper.present:
            targets[joints.stop] = arm.gripper.position_m(min(1.0, max(0.0, opening)))

        requested, asked = self._as_pose(arm, asked, sent)
        self._acting[name] = acting
        guards = [blocker] if blocker else [*self._arbiters[name].faults(now_s), *acting]
        self._logs[name].add(asked.shift_m, asked.turn_rad, *self._sent(arm, targets), guards)
        self._human &= asked.human
        self._sources |= dict.fromkeys(filter(None, asked.source.split("+")))
        gripper = opening if asked.gripper is None else asked.gripper
        return ArmRequest(
            arm=name, source=asked.source, tool_pose=requested, gripper=gripper, guards=guards
        )

    def _servo(
        self, arm: Arm, targets: Vector, asked: ArmGoal, tool: Pose, opening: float
    ) -> tuple[ArmGoal, float, list[str]]:
        """Move its joint targets through all the guards. Returns the next opening, and those."""
        servo, joints = self._servos[arm.name], self._robot.joint_slice(arm)
        acting: list[str] = []
        if asked.goal is not None or servo.velocity_rad_s.any():
            others, before_rad = self._other_bodies(arm, targets), targets[joints].copy()
            targets[joints], acting = servo.step(before_rad, asked.goal, tool, others)
            if short_arms.is_short(arm) and isinstance(asked.goal, Pose):
                asked = self._let_follow(arm, asked, before_rad, targets[joints])
        if asked.gripper is not None and arm.gripper.present:
            most = self._guards.limits.max_gripper_per_s * SAMPLE_S
            opening += min(most, max(-most, asked.gripper - opening))
        return asked, opening, acting

    def _let_follow(
        self, arm: Arm, asked: ArmGoal, before_rad: Vector, after_rad: Vector
    ) -> ArmGoal:
        """Make the turn that a short arm's shift brought with it a part of the request.

        The servo then does not fight that turn, and validation expects it.
        """
        jacobian = self._kinematics.jacobian(arm, (before_rad + after_rad) / 2)
        shift_m = jacobian[:3] @ (after_rad - before_rad)
        x, y, z = (jacobian[3:] @ short_arms.shifting(jacobian) @ shift_m).tolist()
        goal = self._arbiters[arm.name].turn_goal((x, y, z))
        return replace(asked, goal=goal, turn_rad=rotations.add(asked.turn_rad, (x, y, z)))

    def _other_bodies(self, arm: Arm, targets: Vector) -> list[Vector]:
        """Where the other arms are, and where they could stop."""
        bodies = self._guards.others(arm, targets)
        for other in self._robot.arms:
            if other is not arm and (servo := self._servos[other.name]).velocity_rad_s.any():
                stop_rad = servo.stopping_point(targets[self._robot.joint_slice(other)])
                bodies.append(self._guards.body(other, stop_rad))
        return bodies

    def _as_pose(self, arm: Arm, asked: ArmGoal, sent: Pose) -> tuple[Pose, ArmGoal]:
        """The tool's requested pose. A goal in joints is judged by what it asks of the tool."""
        before = self._last_requested[arm.name]
        if isinstance(asked.goal, np.ndarray):
            pose = self._kinematics.forward(arm, asked.goal)
            shift_m = rotations.subtract(pose.xyz_m, before.xyz_m)
            turn_rad = rotations.turn_between(before.quat_wxyz, pose.quat_wxyz)
            asked = replace(asked, shift_m=shift_m, turn_rad=turn_rad)
        else:
            pose = asked.goal or sent
        self._last_requested[arm.name] = pose
        return pose, asked

    def _close_window(self, ticks: int, unix_s: float) -> CommandResult:
        timeline = self._timeline
        timeline.flush_frames()
        timeline.received += 1
        timeline.executed += 1
        command = Command(
            arm="",
            name=CONTINUOUS,
            human=self._human,
            take_id=timeline.info.take_id,
            source="+".join(self._sources),
            operator_name=self.operator_name,
        )
        result = CommandResult(
            take_id=timeline.info.take_id,
            number=timeline.received,
            index=timeline.executed,
            command=command,
            human=self._human,
            refusal="",
            step=0.0,
            on_screen=False,
            received_unix_s=unix_s,
            before=self._before,
            after=timeline.telemetry,
            planned_tool_pose=Pose(),
            contacts=(),
            contacts_known=timeline.hardware is None,
            wall_s=ticks * TICK_S + self.slipped_s,
            lag_s=self._guards.limits.lag_s,
            travels=tuple(log.close() for log in self._logs.values()),
        )
        self._before, self._sources, self._human, self.slipped_s = timeline.telemetry, {}, True, 0.0
        return result
