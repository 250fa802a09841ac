"""What the checks know of one command, and the tests that each number must pass to get there.

Evidence is built from a `CommandResult` (`wsp_core.validation.results`) or read from a Task 3
trace (`wsp_data.export.task3.reader`). Poses are `[x, y, z, qw, qx, qy, qz]` in the world frame,
in metres. A gripper's opening runs from 0, closed, to 1, open.
"""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass

from wsp_core.control.commands import COMMANDS, MIN_SCALE, CommandSpec, StepSizes
from wsp_core.errors import unknown_name

NOMINAL_STEPS = {name: StepSizes().of(motion) for name, motion in COMMANDS.items()}

# The vectors of an `ArmWindow`, with their lengths.
WINDOW_VECTORS = {
    "requested_shift_m": 3,
    "requested_turn_rad": 3,
    "sent_before": 7,
    "sent_after": 7,
    "measured_before": 7,
    "measured_after": 7,
    "gripper_before_after_measured": 3,
    "path_sent_measured_m": 2,
    "gripper_stops": 2,
    "peak_speeds": 3,
}

_OTHER_ARM = {"left": "right", "right": "left"}
_NUMBER_TYPES = {int, float}


class BadEvidence(Exception):
    """A command cannot be judged, which fails it under the name `check`."""

    def __init__(self, message: str, check: str = "missing_measurement") -> None:
        super().__init__(message)
        self.check = check


@dataclass(slots=True)
class Change:
    """A vector before and after a command. The two have the same length."""

    before: Sequence[float]
    after: Sequence[float]

    def sizes(self) -> list[float]:
        """How far each value moved, without its sign."""
        return list(map(abs, map(operator.sub, self.after, self.before)))


@dataclass(slots=True)
class ContactEvidence:
    """The part of a `Contact` that the checks read. It is much quicker to build than a record."""

    other: str
    point_m: Sequence[float]
    force_n: Sequence[float]
    opening_force_n: float
    on_finger: bool
    grip: bool


@dataclass(slots=True)
class StepEvidence:
    """One discrete command. A joint vector holds an arm's angles in radians, then its gripper."""

    command: str
    motion: CommandSpec
    arm: str
    idle_arm: str
    step: float  # As requested: metres, radians, or a share of the gripper's travel.
    scale: float  # The command's own factor. Only a move on the screen needs it.
    targets: Change
    idle_targets: Change | None  # None on a robot with one arm.
    measured: Change | None  # None in a trace that another program wrote without measurements.
    idle_measured: Change | None
    tool_pose: Change | None  # None for a gripper's command.
    tool_uv_px: Change | None  # Only for a move that is judged on the screen.
    screen_world_axis: Sequence[float] | None  # Which way such a move was sent, if recorded.
    gripper_stops: Sequence[float]  # The least and greatest opening that the fingers can reach.
    contacts: list[ContactEvidence]
    contacts_known: bool
    cut_short_by: str = ""  # The stop or the disarming that ended it early, if one did.

    @property
    def shrink(self) -> float:
        """The factor, at most 1, by which a small step lowers the least motion that passes."""
        if self.tool_uv_px is not None:
            return min(1.0, max(self.scale, MIN_SCALE))
        return min(1.0, self.step / NOMINAL_STEPS[self.command])


@dataclass
class ArmWindow:
    """One arm during a window of continuous motion. Traces store these fields by name."""

    arm: str
    requested_shift_m: Sequence[float]  # What the operator asked for, before any guard.
    requested_turn_rad: Sequence[float]  # A rotation vector in the world frame.
    sent_before: Sequence[float]  # The tool's pose according to the joint targets.
    sent_after: Sequence[float]
    measured_before: Sequence[float]
    measured_after: Sequence[float]
    gripper_before_after_measured: Sequence[float]  # Two targets, then the final opening.
    gripper_stops: Sequence[float]
    path_sent_measured_m: Sequence[float]  # The length of the tool's path, sent and measured.
    peak_speeds: Sequence[float]  # In m/s, rad/s and gripper travels per second.
    guards: Sequence[str]  # Those that held the arm back.
    contacts: list[ContactEvidence]


@dataclass
class WindowEvidence:
    """A window of continuous motion. Traces store these fields by name."""

    duration_sec: float  # On the take's clock.
    wall_sec: float
    lag_sec: float  # How long the robot may take to follow a target.
    contacts_known: bool
    arms: list[ArmWindow]


@dataclass(slots=True)
class LoggedCommand:
    """A command's place in a take, with its evidence or the reason that it has none."""

    name: str
    index: int | None  # Among the commands that ran, from 1. None if it was not recorded.
    sender: str
    sequence: int  # The sender's own count, from 1. 0 if it keeps none.
    evidence: StepEvidence | WindowEvidence | BadEvidence


def numbers(values: object, name: str, length: int | None = None) -> Sequence[float]:
    """Return `values` if they are `length` finite numbers, or raise `BadEvidence` about `name`."""
    if not isinstance(values, (list, tuple)) or not values:
        raise BadEvidence(f"{name} was not recorded")
    if length is not None and len(values) != length:
        raise BadEvidence(f"{name} has {len(values)} values, not {length}")
    if not _NUMBER_TYPES.issuperset(map(type, values)):
        raise BadEvidence(f"{name} holds something that is not a number")
    try:
        finite = math.isfinite(math.hypot(*values) * 1e200)  # Leaves room for the checks' sums.
    except OverflowError:
        finite = False
    if not finite:
        raise BadEvidence(f"{name} is not finite", "non_finite")
    return values


def other_arm(arm: str) -> str:
    """The arm that must stay still while `arm` moves. Raises `BadEvidence` for an unknown one."""
    if arm not in _OTHER_ARM:
        raise BadEvidence(unknown_name("arm", arm, _OTHER_ARM), "unknown_arm")
    return _OTHER_ARM[arm]


def checked_step(step: object) -> float:
    """Return a requested step, or raise `BadEvidence` unless it is finite and above zero."""
    (size,) = numbers([step], "requested_step")
    if size <= 0:
        raise BadEvidence("requested_step is not above zero")
    return size


def checked_joints(before: object, after: object, arm: str, prefix: str = "") -> Change:
    """Two finite joint vectors of one length. `arm` and `prefix` name them in a `BadEvidence`."""
    first = numbers(before, f"{prefix}before_{arm}")
    return Change(first, numbers(after, f"{prefix}after_{arm}", len(first)))


def checked_pixels(before: object, after: object) -> Change:
    """The tool's two places `[u, v]` in the head camera's image, or `BadEvidence`."""
    return Change(
        numbers(before, "before_projection.uv", 2), numbers(after, "after_projection.uv", 2)
    )


def checked_poses(before: object, after: object) -> Change:
    """The tool's two poses, or `BadEvidence` unless both are finite with unit quaternions."""
    first = numbers(before, "before_projection.tcp_pose", 7)
    last = numbers(after, "after_projection.tcp_pose", 7)
    if abs(math.hypot(*first[3:]) - 1) > 0.01 or abs(math.hypot(*last[3:]) - 1) > 0.01:
        raise BadEvidence("a tcp_pose has no unit quaternion")
    return Change(first, last)


def checked_contacts(contacts: list[ContactEvidence]) -> list[ContactEvidence]:
    """Return `contacts`, or raise `BadEvidence` unless their numbers are all there and finite."""
    for contact in contacts:
        numbers(contact.point_m, "contacts.point_m", 3)
        numbers(contact.force_n, "contacts.force_n", 3)
        numbers([contact.opening_force_n], "contacts.opening_force_n")
    return contacts


def checked_window(window: WindowEvidence) -> WindowEvidence:
    """Return `window`, or raise `BadEvidence` unless its numbers are all there and finite."""
    numbers([window.duration_sec, window.wall_sec, window.lag_sec], "the window's times")
    if not window.arms:
        raise BadEvidence("the window has no arms")
    for arm in window.arms:
        for name, length in WINDOW_VECTORS.items():
            numbers(getattr(arm, name), name, length)
        checked_contacts(arm.contacts)
    return window
