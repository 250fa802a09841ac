"""Tells an operator who means to move an arm from a device that merely reports where it is."""

from wsp_core.inputs.intents import Intent

_MOVED = 0.05  # Radians of a joint, or a share of the gripper's travel.


class Takeover:
    """A leader arm and a trigger have no neutral, so they count only once they have moved."""

    def __init__(self) -> None:
        self._joints: dict[tuple[str, str], tuple[float, ...]] = {}  # By source and arm.
        self._openings: dict[tuple[str, str], float] = {}

    def forget_poses(self) -> None:
        """Wherever each leader arm is next heard to be, it is at rest there."""
        self._joints.clear()

    def is_deliberate(self, intent: Intent) -> bool:
        """Call it for every intent, as it remembers where each device was."""
        key = intent.source, intent.arm
        if not intent.is_finite:
            return False
        if intent.joints_rad is not None:
            now = (*intent.joints_rad, intent.gripper or 0.0)
            rest = self._joints.setdefault(key, now)
            return any(abs(a - b) > _MOVED for a, b in zip(now, rest, strict=True))
        if intent.gripper is None:
            self._openings.pop(key, None)
        elif key not in self._openings or abs(intent.gripper - self._openings[key]) > _MOVED:
            self._openings[key] = intent.gripper
            return True
        return not intent.is_neutral
