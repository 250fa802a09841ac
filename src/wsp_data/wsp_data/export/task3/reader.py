"""Reads the evidence out of an entry of a Task 3 command log, trusting none of it."""

from collections.abc import Mapping, Sequence
from typing import Any

from wsp_core.control.commands import COMMANDS, CONTINUOUS
from wsp_core.errors import unknown_name
from wsp_core.validation import evidence
from wsp_core.validation.evidence import (
    ArmWindow,
    BadEvidence,
    Change,
    ContactEvidence,
    LoggedCommand,
    StepEvidence,
    WindowEvidence,
    numbers,
)
from wsp_data.bags.sequences import Mapped, SpillingList

Untrusted = Mapping[str, Any]  # A JSON object whose keys may be missing, or hold anything.


def section(parent: Untrusted, key: str) -> Untrusted:
    """The object under `key`, or an empty one if anything else is there."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def items(parent: Untrusted, key: str) -> Sequence[Any]:
    """The list under `key`, or an empty one if anything else is there."""
    value = parent.get(key)
    return value if isinstance(value, list | SpillingList) else []


def objects(parent: Untrusted, key: str) -> Sequence[Untrusted]:
    """The list under `key`, with an empty object in place of each item that is not an object."""
    return Mapped(lambda item: item if isinstance(item, dict) else {}, items(parent, key))


def read_entry(entry: Untrusted, *, needs_measured: bool) -> LoggedCommand:
    """Never raises: whatever is missing, malformed or not finite becomes its `BadEvidence`.

    Without `needs_measured`, an entry that has no measured joints is judged by its targets.
    """
    name, event = str(entry.get("command")).lower(), section(entry, "input_event")
    found: StepEvidence | WindowEvidence | BadEvidence
    try:
        is_window = entry.get("command") == CONTINUOUS
        found = _window(entry) if is_window else _step(entry, name, needs_measured)
    except BadEvidence as error:
        found = error
    index = index if isinstance(index := entry.get("index"), int) else None
    sequence = sequence if isinstance(sequence := event.get("sequence"), int) else 0
    return LoggedCommand(name, index, str(event.get("sender")), sequence, found)


def _step(entry: Untrusted, command: str, needs_measured: bool) -> StepEvidence:
    if command not in COMMANDS:
        raise BadEvidence(unknown_name("command", command, COMMANDS), "unknown_command")
    arm = str(entry.get("arm") or entry.get("active_arm") or "left").lower()
    motion, idle_arm = COMMANDS[command], evidence.other_arm(arm)
    step = evidence.checked_step(entry.get("requested_step", evidence.NOMINAL_STEPS[command]))

    scale, tool_pose, tool_uv_px, axis = 1.0, None, None, None
    if motion.family != "gripper":
        tool = section(entry, "controller_eval")
        before, after = section(tool, "before_projection"), section(tool, "after_projection")
        frames = entry.get("translation_frame"), section(tool, "selected").get("translation_frame")
        if motion.family == "planar" and "world_table" not in frames:
            tool_uv_px = evidence.checked_pixels(before.get("uv"), after.get("uv"))
            (scale,) = numbers([entry.get("scale", 1)], "scale")
            if "screen_world_axis" in entry:
                axis = numbers(entry["screen_world_axis"], "screen_world_axis", 3)
        if tool_uv_px is None or "tcp_pose" in before:
            tool_pose = evidence.checked_poses(before.get("tcp_pose"), after.get("tcp_pose"))

    measured = section(entry, "measured")
    has_measured, has_idle = needs_measured or bool(measured), entry.get("arm_count") != 1
    has_both = has_measured and has_idle
    return StepEvidence(
        command=command,
        motion=motion,
        arm=arm,
        idle_arm=idle_arm,
        step=step,
        scale=scale,
        targets=_joints(entry, arm),
        idle_targets=_joints(entry, idle_arm) if has_idle else None,
        measured=_joints(measured, arm, "measured.") if has_measured else None,
        idle_measured=_joints(measured, idle_arm, "measured.") if has_both else None,
        tool_pose=tool_pose,
        tool_uv_px=tool_uv_px,
        screen_world_axis=axis,
        gripper_stops=numbers(entry.get("gripper_stops", (0, 1)), "gripper_stops", 2),
        contacts=evidence.checked_contacts(_contacts(entry)),
        contacts_known=entry.get("contacts_known") is not False,
        cut_short_by=cause if isinstance(cause := entry.get("cut_short_by"), str) else "",
    )


def _joints(parent: Untrusted, arm: str, prefix: str = "") -> Change:
    before, after = parent.get(f"before_{arm}"), parent.get(f"after_{arm}")
    joints = evidence.checked_joints(before, after, arm, prefix)
    if len(joints.before) == 14:  # Task 3 allows a whole two-armed action here.
        half = slice(0, 7) if arm == "left" else slice(7, 14)
        return Change(joints.before[half], joints.after[half])
    return joints


def _contacts(parent: Untrusted) -> list[ContactEvidence]:
    return [
        ContactEvidence(
            str(item.get("other", "something")),
            item.get("point_m", ()),
            item.get("force_n", ()),
            item.get("opening_force_n", 0),
            bool(item.get("on_finger")),
            bool(item.get("grip")),
        )
        for item in items(parent, "contacts")
        if isinstance(item, dict)
    ]


def _window(entry: Untrusted) -> WindowEvidence:
    window = section(entry, "window")
    times = {key: window.get(key, ()) for key in ("duration_sec", "wall_sec", "lag_sec")}
    arms = [_arm_window(item) for item in objects(window, "arms")]
    known = window.get("contacts_known") is not False
    return evidence.checked_window(WindowEvidence(**times, contacts_known=known, arms=arms))


def _arm_window(item: Untrusted) -> ArmWindow:
    vectors = {key: item.get(key, ()) for key in evidence.WINDOW_VECTORS}
    guards = [str(name) for name in items(item, "guards")]
    return ArmWindow(arm=str(item.get("arm")), guards=guards, contacts=_contacts(item), **vectors)
