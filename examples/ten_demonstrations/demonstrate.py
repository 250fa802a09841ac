"""Stacks blocks as a keyboard's operator does: one axis at a time, in full and quarter steps.

It is a script that reads the objects' positions, and its takes are labelled scripted.
"""

from pathlib import Path

import wsp

TABLE_M, BLOCK_M = 0.74, 0.05
MIDDLE_M = (0.0, -0.13)  # Both arms reach it.
TINY_CAMERA = {"cameras": "head_camera", "head_camera_size": "64x48"}  # No picture is used here.

# For x, y and z: the commands down and up each, and the size of a step.
AXES = (("left", "right", 0.06), ("down", "up", 0.06), ("delift", "lift", 0.02))


class Operator:
    """Drives one arm of a session."""

    def __init__(self, session: wsp.Session, arm: str) -> None:
        self.session, self.arm = session, arm

    def tool_m(self) -> tuple[float, float, float]:
        """Where its tool is, in the world frame."""
        return self.session.state.arm(self.arm).tool_pose.xyz_m

    def press(self, command: str, times: int, scale: float = 1.0) -> None:
        """A step that is refused, as out of reach, is skipped."""
        for _ in range(times):
            self.session.step(self.arm, command, scale)

    def go(self, axis: int, to_m: float) -> None:
        """To within an eighth of a step."""
        down, up, step_m = AXES[axis]
        quarters = round((to_m - self.tool_m()[axis]) / step_m * 4)
        self.press(up if quarters > 0 else down, abs(quarters) // 4)
        self.press(up if quarters > 0 else down, abs(quarters) % 4, 0.25)

    def carry(self, block: int, to_m: tuple[float, ...], level: int) -> None:
        """Puts a block down over a point, on top of `level` others."""
        self.press("open", 1)
        for axis in (0, 1):
            self.go(axis, block_m(self.session, block)[axis])
        self.go(2, TABLE_M + 0.02)
        self.press("close", 3)
        self.go(2, TABLE_M + 0.05 + max(level, 1) * BLOCK_M)
        goal_m = (*to_m[:2], TABLE_M + (level + 0.5) * BLOCK_M)
        for axis in (0, 1, 2):
            gap_m = goal_m[axis] - block_m(self.session, block)[axis]
            self.go(axis, self.tool_m()[axis] + gap_m)
        self.press("open", 3)
        self.press("lift", 3)


def block_m(session: wsp.Session, block: int) -> tuple[float, float, float]:
    """The centre of a block, counted from the one that goes at the bottom."""
    return session.state.objects[block].pose.xyz_m


def record(task: str, seed: int, folder: Path) -> Path | None:
    """The bag of a take in that scene, or None if it failed and was discarded."""
    with wsp.Session(task, seed=seed, bag_root=str(folder), **TINY_CAMERA) as session:
        sides = [item.pose.xyz_m[0] > 0 for item in session.state.objects]
        operators = [Operator(session, "right" if side else "left") for side in sides]
        for block, operator in enumerate(operators):
            if block and sides[block] != sides[block - 1]:  # The other arm makes room.
                operators[block - 1].go(0, 0.21 if sides[block - 1] else -0.21)
            if block:
                operator.carry(block, block_m(session, block - 1), level=block)
            elif len(set(sides)) > 1:
                operator.carry(block, MIDDLE_M, level=0)
        if session.state.success:
            return session.finish()
        session.discard()
    return None
