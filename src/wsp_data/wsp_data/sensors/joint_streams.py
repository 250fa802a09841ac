"""Reads what a take's bag says of its joints, in one pass."""

import math
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from wsp_core import topics
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.robot import Arm, Vector
from wsp_data.bags.reader import BagMessage
from wsp_data.bags.sequences import SpillingList
from wsp_data.bags.take import RecordedTake
from wsp_data.bags.unpacking import Placement, Unpacker, unpack
from wsp_data.sensors.joint_copies import Copies, read_tree

_RESULTS = "the command results"


@dataclass
class JointStreams:
    """The joint vectors of each sample from tick 0, and how their copies compare with them."""

    targets: Vector
    measured: Vector
    copies: Copies
    has_urdf: bool


def read_joint_streams(take: RecordedTake) -> JointStreams | None:
    """Reads the bag on the first call only. None if samples are missing."""
    if take.joint_streams is None:
        take.joint_streams = _read(take)
    return take.joint_streams


def _read(take: RecordedTake) -> JointStreams | None:
    info, grid = take.info, array("q", range(0, take.last_tick + 1, SAMPLE_TICKS))
    if not take.ticks[topics.JOINT_ACTIONS] == take.ticks[topics.JOINT_STATES] == grid:
        return None
    names, urdf = info.robot.joint_names, ""
    tables = {topics.JOINT_ACTIONS: array("d"), topics.JOINT_STATES: array("d")}
    others: dict[int, dict[str, float]] = {}  # At frames, the joints that no arm has.
    copied = SpillingList[BagMessage]()
    poses = [topics.tool_pose(arm.name) for arm in info.robot.arms]
    wanted = (*tables, topics.ROBOT_DESCRIPTION, topics.TF, topics.TELEMETRY, *poses)
    for message in take.messages(*wanted):
        if (table := tables.get(message.topic)) is not None:
            positions = unpack(message, Unpacker.joint_state)
            table.extend([positions.pop(name, math.nan) for name in names])
            tick = info.tick_at(message.stamp_ns)
            if positions and tick % info.frame_ticks == 0:
                others[tick] = positions
        elif message.topic == topics.ROBOT_DESCRIPTION:
            urdf = message.decode().data
        else:
            copied.append(message)
    targets, measured = (np.array(table).reshape(-1, len(names)) for table in tables.values())
    tree = read_tree(urdf)
    copies = Copies(tree)
    _Comparer(take, measured, others, copies).compare(copied)
    return JointStreams(targets, measured, copies, tree is not None)


class _Comparer:
    def __init__(
        self,
        take: RecordedTake,
        measured: Vector,
        others: dict[int, dict[str, float]],
        copies: Copies,
    ) -> None:
        self._take, self._measured, self._others, self._copies = take, measured, others, copies
        self._names = take.info.robot.joint_names
        self._arms = {arm.name: arm for arm in take.info.robot.arms}
        self._tool_at = lru_cache(16)(self._tool_by_joints)  # Several topics have each tick's.

    def compare(self, copied: Iterable[BagMessage]) -> None:
        take, copies = self._take, self._copies
        by_topic = {topics.tool_pose(name): arm for name, arm in self._arms.items()}
        for message in copied:
            tick, source = take.info.tick_at(message.stamp_ns), f"/{message.topic}"
            if not 0 <= tick <= take.last_tick:
                continue
            if message.topic == topics.TF:
                copies.transforms(tick, self._positions(tick), unpack(message, Unpacker.transforms))
            elif message.topic == topics.TELEMETRY:
                for name, tool, measured in unpack(message, Unpacker.telemetry):
                    self._arm(tick, name, tool, measured, source)
            else:
                pose = unpack(message, Unpacker.pose_stamped)
                self._tool_pose(tick, by_topic[message.topic], pose, source)
        for result in take.executed:
            # A real robot is measured again before each step, as it may have moved meanwhile.
            for state in (result.after, *(() if take.info.on_hardware else (result.before,))):
                for arm in state.arms if 0 <= state.tick <= take.last_tick else ():
                    tool = (arm.tool_pose.xyz_m, arm.tool_pose.quat_wxyz)
                    self._arm(state.tick, arm.name, tool, tuple(arm.measured), _RESULTS)

    def _positions(self, tick: int) -> dict[str, float]:
        row = self._measured[min(tick // SAMPLE_TICKS, len(self._measured) - 1)].tolist()
        others = self._others.get(tick - tick % self._take.info.frame_ticks, {})
        return others | dict(zip(self._names, row, strict=True))

    def _arm(
        self, tick: int, name: str, tool: Placement, measured: tuple[float, ...], source: str
    ) -> None:
        if arm := self._arms.get(name):
            self._copies.measured(tick, self._positions(tick), arm, measured, source)
            self._tool_pose(tick, arm, tool, source)

    def _tool_by_joints(self, name: str, tick: int) -> Placement | None:
        return self._copies.tool(self._arms[name], self._positions(tick))

    def _tool_pose(self, tick: int, arm: Arm, found: Placement, source: str) -> None:
        # A real robot's pose is worked out just after the sample, perhaps from a newer state.
        ticks = (tick, tick + SAMPLE_TICKS) if self._take.info.on_hardware else (tick,)
        due = [pose for at in ticks if (pose := self._tool_at(arm.name, at))]
        if len(due) == len(ticks) and ticks[-1] <= self._take.last_tick:
            self._copies.tool_pose(tick, due, arm, found, source)
