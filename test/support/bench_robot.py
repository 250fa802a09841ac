"""A robot with no ROS and no physics, behind the real drives, on a clock that the test turns."""

import math

import numpy as np

from wsp.settings.configuration import find_config, read_robot_config
from wsp_core.clock import SAMPLE_S
from wsp_core.hardware.controller_state import ControllerState
from wsp_core.hardware.drives import Drives
from wsp_core.hardware.gripper_drive import GripperDrive
from wsp_core.hardware.joint_states import JointReport, JointStates
from wsp_core.hardware.position_drive import PositionDrive
from wsp_core.robot_config import GRIPPER_ACTIONS
from wsp_sim.robots import configured
from wsp_sim.worlds.mock_controllers import Point, PositionController

TICK_S = 0.005


def shipped(name):
    """A shipped config, and its robot as the mock has it."""
    config = read_robot_config(path := find_config("robots", name))
    urdf = configured.whole_urdf(
        config, path, lambda _: configured.read_urdf(config.simulated.urdf, path)
    )
    return config, configured.describe(config, configured.framed_urdf(config, urdf), ())


class Port:
    """Any controller. It notes each message with the state that the bridge then trusted."""

    def __init__(self, bench, config):
        self.bench, self.config = bench, config
        self.model = PositionController(config.joints, self.measured())
        self.on_end = None

    def measured(self):
        return [self.bench.positions[name] for name in self.config.joints]

    def problem(self):
        state = "active" if self.model.active or not self.bench.managed else "inactive"
        return ControllerState("/arm", manager="/controller_manager", state=state).inactivity()

    def publish(self, start, end):
        bench, names = self.bench, self.config.joints
        timed = [*([(start, 0.0)] if start else ()), (end, SAMPLE_S)]
        bench.messages += [(at, bench.states.latest, dict(bench.positions)) for at, _ in timed]
        if self.config.type == "forward_position":
            self.model.forward([end[name] for name in names])
        else:
            points = [Point([at[name] for name in names], [], after_s) for at, after_s in timed]
            self.model.follow(names, points, 0, bench.now_s, self.measured())

    def send_goal(self, position, on_end):
        self.bench.goals.append(position)
        self.on_end = on_end
        point = Point([position], [], 0.5)
        self.model.follow(self.config.joints, [point], 0, self.bench.now_s, self.measured())

    def cancel_goal(self):
        self.bench.goals.append("cancel")
        self.model.forward(self.measured())


class Bench:
    """Each joint follows its controller with a first-order lag of `servo_s`."""

    def __init__(self, config, robot, servo_s=0.05):
        self.config, self.robot, self.servo_s, self.now_s = config, robot, servo_s, 100.0
        self.positions = {name: config.simulated.home.get(name, 0.0) for name in config.joint_names}
        self.velocities = dict.fromkeys(self.positions, 0.0)
        self.messages, self.goals, self.ports = [], [], []
        self.driver, self.managed, self.jammed, self.intruder = "alive", True, False, None
        self.least = {}  # By joint: where an object stops it.
        self._numbers, self._stamp_ns = {"driver": 0, "intruder": 5000}, 0
        self.states = JointStates(config, clock=lambda: self.now_s)
        self._publish()
        self.drives = Drives(config, robot, self.states, self._open, str, lambda: self.now_s)

    def _open(self, config, context):
        self.ports.append(port := Port(self, config))
        kind = GripperDrive if config.type in GRIPPER_ACTIONS else PositionDrive
        return kind(config, port, context)

    def switch(self, *, active):
        self.ports[0].model.switch(active=active, measured=self.ports[0].measured())

    def _publish(self):
        names = list(self.positions)
        if self.driver == "alive":
            self._stamp_ns = round(self.now_s * 1e9)
            self._last = list(self.positions.values()), list(self.velocities.values())
        if self.driver != "silent":
            self._report("driver", names, *self._last, self._stamp_ns)
        if self.intruder is not None and self._numbers["driver"] % 5 == 0:
            self._report("intruder", names, self.intruder(), [], round(self.now_s * 1e9))

    def _report(self, who, *values):
        self._numbers[who] += 1
        self.states.hear(JointReport("/joint_states", *values, self.now_s, self._numbers[who]))

    def period(self, change=None):
        """One sample period, in which the session moves the targets by `change`."""
        if change is not None:
            self.drives.send(self.drives.standing_targets() + np.asarray(change, dtype=float))
        share = 1 - math.exp(-TICK_S / self.servo_s)
        for _ in range(round(SAMPLE_S / TICK_S)):
            self.now_s += TICK_S
            for port in self.ports:
                for name, target in zip(port.config.joints, port.model.at(self.now_s), strict=True):
                    target = max(target, self.least.get(name, -math.inf))
                    step = 0.0 if self.jammed else float(target - self.positions[name]) * share
                    self.positions[name] += step
                    self.velocities[name] = step / TICK_S
        self._publish()
        self.drives.watch()

    def run(self, seconds, change=None):
        for _ in range(round(seconds / SAMPLE_S)):
            self.period(change)

    def along(self, joint, per_s):
        """The change of targets that moves one joint at this speed."""
        return [per_s * SAMPLE_S * (name == joint) for name in self.robot.joint_names]
