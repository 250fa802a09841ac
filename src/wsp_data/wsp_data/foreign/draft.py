"""A first mapping for a bag, with a comment on each line that wsp could not know."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from wsp_core.io.words import counted
from wsp_core.io.yaml_text import in_flow
from wsp_data.foreign.columns import Column
from wsp_data.foreign.mapping import DRAFT_INSTRUCTION
from wsp_data.foreign.survey import Found, Survey

_HEAD = (
    "# Drafted by `wsp inspect`. Change each line that is marked EDIT, and look over each GUESS."
)
_COMMANDED = re.compile("command|cmd|target|goal|desired|reference|action|leader|teleop|setpoint")
_NOT_A_NAME = re.compile(r"/(image\w*|compressed\w*|color)(?=/|$)")
_SAMPLES = 200
_SAME_JOINT_RAD = 0.1


def draft_mapping(survey: Survey) -> str | None:
    """The text of a file that can be used as it is. None if no topic has numbers."""
    if not (numbers := [found for found in survey.found if found.columns]):
        return None
    # Where one topic only copies another's joints, the faster is the original.
    numbers.sort(key=lambda found: -(found.rate_hz or 0))
    commands = [found for found in numbers if _is_command(found)]
    readings = [found for found in numbers if found not in commands]
    states = _distinct([found for found in readings if found.has_joints]) or readings or commands
    joints = [column for found in states if found.has_joints for column in found.columns]
    names = {found: _names(found, joints) for found in numbers}
    in_joint_space = [found for found in commands if not found.type.startswith("geometry_msgs")]
    actions = _distinct(in_joint_space, names) or commands

    def entries(chosen: Sequence[Found], prefix: str = "") -> Iterator[str]:
        for found in chosen:
            own = names[found]
            entry = {
                "topic": found.topic,
                **({"field": found.field} if found.field else {}),
                "names": own,
            }
            guess = "GUESS: the joints whose readings are nearest. " * (own != _own_names(found))
            yield f"  {prefix}- {in_flow(entry)}  # {guess}{_rate(found)}"

    lines = [_HEAD, f"instruction: {DRAFT_INSTRUCTION}  # EDIT"]
    lines += ["time: log  # GUESS: the stamps are not all on one clock"] * survey.needs_log_time
    lines += ["state:", *entries(states), *entries([f for f in readings if f not in states], "# ")]
    lines.append(
        "action:" if actions else "action:  # GUESS: no topic has commands, so it is the next state"
    )
    lines += [
        *entries(actions or states),
        *entries([f for f in commands if f not in actions], "# "),
    ]
    cameras = _cameras([found for found in survey.found if not found.columns])
    lines += ["cameras:"] * bool(cameras)
    lines += [
        f"  {name}: {in_flow(found.topic)}  # {_rate(found)}" for name, found in cameras.items()
    ]
    return "\n".join([*lines, ""])


def _is_command(found: Found) -> bool:
    is_by_type = found.type.startswith(("trajectory_msgs", "control_msgs"))
    return is_by_type or bool(_COMMANDED.search(found.topic.lower()))


def _rate(found: Found) -> str:
    count = sum(len(series.times_ns) for series in found.series)
    return f"{found.rate_hz:g} Hz" if found.rate_hz else counted(count, "message")


def _own_names(found: Found) -> list[str]:
    return [column.name for column in found.columns]


def _distinct(topics: Sequence[Found], names: dict[Found, list[str]] | None = None) -> list[Found]:
    """Without those that only repeat joints of the ones before."""
    chosen, seen = list[Found](), set[str]()
    for found in topics:
        own = names[found] if names else _own_names(found)
        if not seen.issuperset(own) or _has_a_namespace_of_its_own(found, chosen):
            chosen.append(found)
        seen.update(own)
    return chosen


def _has_a_namespace_of_its_own(found: Found, chosen: Sequence[Found]) -> bool:
    """Two arms of one make have the same joints, and topics that differ in one part."""
    parts = found.topic.split("/")
    others = (other.topic.split("/") for other in chosen if other.type == found.type)
    return any(len(other) == len(parts) and other[-1] == parts[-1] for other in others)


def _names(found: Found, joints: Sequence[Column]) -> list[str]:
    """A controller's array has an order of its own, which only its values give away."""
    if found.has_joints or not joints or not found.type.startswith("std_msgs"):
        return _own_names(found)
    series = found.series[0]
    logs_ns = series.logs_ns[:: len(series.logs_ns) // _SAMPLES + 1]
    sent = np.array([column.at(logs_ns + series.offset_ns) for column in found.columns])
    read = np.array([joint.at(logs_ns + joint.series.offset_ns) for joint in joints])
    apart_rad = np.abs(sent[:, None] - read).mean(axis=2)
    nearest = apart_rad.argmin(axis=1).tolist()
    if len(set(nearest)) < len(nearest) or apart_rad.min(axis=1).max() > _SAME_JOINT_RAD:
        return _own_names(found)
    return [joints[at].name for at in nearest]


def _cameras(topics: Sequence[Found]) -> dict[str, Found]:
    """A camera's raw and compressed topics count as one."""
    cameras: dict[str, Found] = {}
    for found in {re.sub(r"/compressed\w*$", "", f.topic): f for f in topics}.values():
        words = re.findall("[A-Za-z0-9]+", _NOT_A_NAME.sub("", found.topic))
        name = "_".join(words if words and words[0][0].isalpha() else ["camera", *words])
        cameras[f"{name}_{len(cameras) + 1}" if name in cameras else name] = found
    return cameras
