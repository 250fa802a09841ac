"""Holds the carrying arm back until the drawer is open, by what a simulation measures."""

import math
from collections import deque

from wsp_core.clock import TICK_HZ
from wsp_core.geometry.rotations import Vec3
from wsp_core.retiming.records import Gate, GateEvent, GateStops, Rejected, Stop
from wsp_core.retiming.scene import Scene, object_with_role
from wsp_core.robot import Vector


class GateMonitor:
    """Drives a scene while an episode is retimed, and decides when the gated arm must wait."""

    def __init__(self, gate: Gate, stops: GateStops, scene: Scene) -> None:
        self.gate = gate
        self.events: list[GateEvent] = []
        self._scene = scene
        self._stops: deque[tuple[Stop, int]] = deque(
            [("lifted", stops.lifted), ("descent", stops.descent), ("release", stops.release)]
        )
        self._tick = self._open_ticks = 0
        self._travel_m = scene.travel_m()
        self._waiting: tuple[int, Vec3] | None = None  # Since when, and where the object was.

    def drive(self, positions: Vector, velocities: Vector) -> None:
        """Simulates one tick. After the release nothing is left to decide, so it does nothing."""
        if self._stops:
            self._scene.drive(positions, velocities)
            self._tick, self._travel_m = self._tick + 1, self._scene.travel_m()
            is_open = self._travel_m >= self.gate.least_travel_m
            self._open_ticks = self._open_ticks + 1 if is_open else 0

    def holds(self, cursor: int, *, other_finished: bool) -> bool:
        """Whether the arm, having used `cursor` commands, waits for the next tick.

        Raises `Rejected` if the drawer will not be ready, or the object slips meanwhile.
        """
        is_ready = self._open_ticks > round(self.gate.stable_s * TICK_HZ)
        if len(self._stops) == 1 and not is_ready:
            raise self._rejection("drawer_slid_back", "the drawer slid back during the descent")
        while self._stops and cursor == self._stops[0][1]:
            if not is_ready:
                self._wait(other_finished)
                return True
            self._pass()
        return False

    def _wait(self, other_finished: bool) -> None:
        self._waiting = self._waiting or (self._tick, self._object_in_hand_m())
        if other_finished and not self._open_ticks:
            raise self._rejection("drawer_never_ready", "the other arm has finished")
        if self._tick - self._waiting[0] >= self.gate.longest_wait_s * TICK_HZ:
            raise self._rejection("waited_too_long", f"it waited {self.gate.longest_wait_s:g} s")

    def _pass(self) -> None:
        arrived_tick = self._tick
        if self._waiting:
            (arrived_tick, before_m), self._waiting = self._waiting, None
            if (slip_m := math.dist(before_m, self._object_in_hand_m())) > self.gate.most_slip_m:
                message = f"the object slipped {slip_m * 1000:.0f} mm while the arm waited"
                raise Rejected("object_slipped", message, self._tick)
        self.events.append(
            GateEvent(
                stop=self._stops.popleft()[0],
                arrived_tick=arrived_tick,
                passed_tick=self._tick,
                travel_m=round(self._travel_m, 4),
            )
        )

    def _object_in_hand_m(self) -> Vec3:
        carried = object_with_role(self._scene.sample(), self.gate.carries)
        return self._scene.survey().tool_poses[self.gate.arm].to_local(carried.pose.xyz_m)

    def _rejection(self, check: str, cause: str) -> Rejected:
        travel = f"{self._travel_m:.3f} m out, not {self.gate.least_travel_m:g} m"
        return Rejected(check, f"{cause}, and the drawer is {travel}", self._tick)
