"""Gathers one arm's evidence over a window of continuous motion."""

import math
from collections.abc import Iterable

from wsp_core.clock import SAMPLE_S
from wsp_core.geometry import rotations
from wsp_core.geometry.rotations import QuatWxyz, Vec3
from wsp_core.records import Contact, Pose, Travel


class TravelLog:
    """Sums up one arm's samples as a `Travel` for each window. All is in the world frame.

    `sent` is the tool's pose according to the joint targets, and `opening` the gripper's target.
    """

    def __init__(self, arm: str, sent: Pose, opening: float) -> None:
        self._arm = arm
        self._sent, self._opening = sent, opening
        self._measured: Pose | None = None
        self._peaks: tuple[float, ...] = (0.0, 0.0, 0.0)  # In m/s, rad/s and gripper travels/s.
        self._latest_contacts: tuple[Contact, ...] = ()
        self._restart()

    def _restart(self) -> None:
        self._before = self._sent
        self._sent_path_m = self._measured_path_m = 0.0
        self._shift_m: Vec3 = (0.0, 0.0, 0.0)
        self._turn: QuatWxyz = (1.0, 0.0, 0.0, 0.0)
        # A lagging robot is still finishing the last window's motion, or springing back.
        self._earlier_peaks, self._peaks = self._peaks, (0.0, 0.0, 0.0)
        self._contacts: dict[tuple[str, str], Contact] = {}
        self._guards: dict[str, None] = {}
        self.add_contacts(self._latest_contacts)

    def add(
        self, shift_m: Vec3, turn_rad: Vec3, sent: Pose, opening: float, guards: Iterable[str]
    ) -> None:
        """Add one sample: the shift and turn asked for, what was sent, and the guards acting."""
        self._shift_m = rotations.add(self._shift_m, shift_m)
        self._turn = rotations.multiply(rotations.from_rotation_vector(turn_rad), self._turn)
        moved = (
            math.dist(sent.xyz_m, self._sent.xyz_m),
            math.hypot(*rotations.turn_between(self._sent.quat_wxyz, sent.quat_wxyz)),
            abs(opening - self._opening),
        )
        self._peaks = tuple(map(max, self._peaks, (step / SAMPLE_S for step in moved)))
        self._sent, self._opening = sent, opening
        self._sent_path_m += moved[0]
        self._guards |= dict.fromkeys(guards)

    def add_measured(self, tool: Pose) -> None:
        """Extend the measured path to this pose of the tool."""
        self._measured_path_m += math.dist(tool.xyz_m, (self._measured or tool).xyz_m)
        self._measured = tool

    def add_contacts(self, contacts: tuple[Contact, ...]) -> None:
        """Add one frame's contacts. The window keeps the hardest between each two bodies."""
        self._latest_contacts = contacts
        for contact in contacts:
            kept = self._contacts.setdefault((contact.body, contact.other), contact)
            if math.hypot(*contact.force_n) > math.hypot(*kept.force_n):
                self._contacts[contact.body, contact.other] = contact

    def close(self) -> Travel:
        """End this window, and begin the next where it ended."""
        m_s, rad_s, per_s = map(max, self._peaks, self._earlier_peaks)
        travel = Travel(
            arm=self._arm,
            requested_shift_m=self._shift_m,
            requested_turn_rad=rotations.turn_between((1, 0, 0, 0), self._turn),
            sent_before=self._before,
            sent_after=self._sent,
            sent_path_m=self._sent_path_m,
            measured_path_m=self._measured_path_m,
            peak_m_s=m_s,
            peak_rad_s=rad_s,
            peak_gripper_per_s=per_s,
            contacts=tuple(self._contacts.values()),
            guards=tuple(self._guards),
        )
        self._restart()
        return travel
