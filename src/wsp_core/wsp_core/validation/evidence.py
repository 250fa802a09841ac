"""Reads the evidence out of one entry of a Task 3 command log, trusting none of it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from wsp_core.control.commands import COMMANDS, MIN_SCALE, CommandSpec, StepSizes
from wsp_core.errors import unknown_name

Entry = Mapping[str, Any]

_OTHER_ARM = {"left": "right", "right": "left"}
_NOMINAL_STEPS = {name: StepSizes().of(motion) for name, motion in COMMANDS.items()}
_NUMBER_TYPES = {int, float}


class BadEvidence(Exception):
    """An entry cannot be judged, which fails it."""

    def __init__(self, check: str, message: str) -> None:
        super().__init__(message)
        self.check = check


@dataclass(slots=True)
class Change:
    """Values before and after a command."""

    before: Sequence[float]
    after: Sequence[float]

    def sizes(self) -> list[float]:
        return [abs(b - a) for a, b in zip(self.before, self.after, strict=True)]


@dataclass(slots=True)
class Push:
    """A recorded contact."""

    other: str
    point_m: Sequence[float]
    force_n: Sequence[float]
    opening_force_n: float
    on_finger: bool
    grip: bool


@dataclass(slots=True)
class Evidence:
    """Joint lists end with the gripper. `measured` ones are None in traces that lack them."""

    command: str
    motion: CommandSpec
    arm: str
    idle_arm: str
    step: float
    shrink: float  # The requested step as a share of the nominal one, at most 1.
    targets: Change
    idle_targets: Change | None  # None on a robot with one arm.
    measured: Change | None
    idle_measured: Change | None
    tool_pose: Change | None
    tool_uv_px: Change | None  # Only for a move that is judged on the screen.
    screen_world_axis: Sequence[float] | None  # Which way such a move was sent, if recorded.
    gripper_stops: Sequence[float]
    contacts: list[Push]
    contacts_known: bool


def read_evidence(entry: Entry, *, needs_measured: bool) -> Evidence:
    command = str(entry.get("command")).lower()
    if command not in COMMANDS:
        raise BadEvidence("unknown_command", unknown_name("command", command, COMMANDS))
    arm = str(entry.get("arm") or entry.get("active_arm") or "left").lower()
    if arm not in _OTHER_ARM:
        raise BadEvidence("unknown_arm", unknown_name("arm", arm, _OTHER_ARM))
    motion, idle_arm = COMMANDS[command], _OTHER_ARM[arm]

    step = nominal = _NOMINAL_STEPS[command]
    if "requested_step" in entry:
        (step,) = numbers([entry["requested_step"]], "requested_step")
        if step <= 0:
            raise BadEvidence("missing_measurement", "requested_step is not above zero")

    shrink = step / nominal
    tool_pose = tool_uv_px = screen_world_axis = None
    if motion.family != "gripper":
        evaluation = section(entry, "controller_eval")
        frame = section(evaluation, "selected").get("translation_frame")
        if motion.family == "planar" and "world_table" not in (
            frame,
            entry.get("translation_frame"),
        ):
            tool_uv_px = _projected(evaluation, "uv", 2)
            (shrink,) = numbers([entry.get("scale", 1)], "scale")
            shrink = max(shrink, MIN_SCALE)
            if "screen_world_axis" in entry:
                screen_world_axis = numbers(entry["screen_world_axis"], "screen_world_axis", 3)
        if tool_uv_px is None or "tcp_pose" in section(evaluation, "before_projection"):
            tool_pose = _tool_pose(evaluation)

    measured = section(entry, "measured")
    has_measured = needs_measured or bool(measured)
    has_idle = entry.get("arm_count") != 1
    return Evidence(
        command=command,
        motion=motion,
        arm=arm,
        idle_arm=idle_arm,
        step=step,
        shrink=min(1.0, shrink),
        targets=_joints(entry, arm, ""),
        idle_targets=_joints(entry, idle_arm, "") if has_idle else None,
        measured=_joints(measured, arm, "measured.") if has_measured else None,
        idle_measured=_joints(measured, idle_arm, "measured.")
        if has_measured and has_idle
        else None,
        tool_pose=tool_pose,
        tool_uv_px=tool_uv_px,
        screen_world_axis=screen_world_axis,
        gripper_stops=numbers(entry.get("gripper_stops", (0, 1)), "gripper_stops", 2),
        contacts=read_contacts(entry.get("contacts")),
        contacts_known=entry.get("contacts_known") is not False,
    )


def section(parent: Entry, key: str) -> Entry:
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def numbers(values: Any, name: str, length: int | None = None) -> Sequence[float]:
    if not isinstance(values, list | tuple) or not values:
        raise BadEvidence("missing_measurement", f"{name} was not recorded")
    if length is not None and len(values) != length:
        raise BadEvidence("missing_measurement", f"{name} has {len(values)} values, not {length}")
    if not _NUMBER_TYPES.issuperset(map(type, values)):
        raise BadEvidence("missing_measurement", f"{name} holds something that is not a number")
    try:
        finite = math.isfinite(math.hypot(*values) * 1e200)  # Leaves room for the checks' sums.
    except OverflowError:
        finite = False
    if not finite:
        raise BadEvidence("non_finite", f"{name} is not finite")
    return values


def _joints(parent: Entry, arm: str, prefix: str) -> Change:
    before = numbers(parent.get(f"before_{arm}"), f"{prefix}before_{arm}")
    after = numbers(parent.get(f"after_{arm}"), f"{prefix}after_{arm}", len(before))
    if len(before) == 14:  # Task 3 allows a whole two-armed action here.
        half = slice(0, 7) if arm == "left" else slice(7, 14)
        return Change(before[half], after[half])
    return Change(before, after)


def _projected(evaluation: Entry, key: str, length: int) -> Change:
    before, after = (
        numbers(section(evaluation, name).get(key), f"{name}.{key}", length)
        for name in ("before_projection", "after_projection")
    )
    return Change(before, after)


def _tool_pose(evaluation: Entry) -> Change:
    poses = _projected(evaluation, "tcp_pose", 7)
    for pose in (poses.before, poses.after):
        if abs(math.hypot(*pose[3:]) - 1) > 0.01:
            raise BadEvidence("missing_measurement", "a tcp_pose has no unit quaternion")
    return poses


def read_contacts(items: Any) -> list[Push]:
    if not isinstance(items, list):
        return []
    return [
        Push(
            other=str(item.get("other", "something")),
            point_m=numbers(item.get("point_m"), "contacts.point_m", 3),
            force_n=numbers(item.get("force_n"), "contacts.force_n", 3),
            opening_force_n=numbers([item.get("opening_force_n", 0)], "contacts.opening_force_n")[
                0
            ],
            on_finger=bool(item.get("on_finger")),
            grip=bool(item.get("grip")),
        )
        for item in items
        if isinstance(item, dict)
    ]
