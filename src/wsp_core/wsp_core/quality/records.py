"""What is kept of an episode once it has been measured."""

from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import Field

from wsp_core.errors import WspError, unknown_name
from wsp_core.records import Record

FlagName = Literal[
    "idle", "jerky", "saturation", "retries", "lag", "video", "sensor", "outlier", "duplicate"
]
FLAG_NAMES: tuple[FlagName, ...] = get_args(FlagName)
FLAGS_FROM_PEERS = ("outlier", "duplicate")  # The others need only the episode itself.

StartPose = tuple[float, float, float]  # x and y in metres, and the yaw in radians.


class Flag(Record):
    """One reason to look at an episode. It has a span, in seconds, unless it is of the whole."""

    name: FlagName
    message: str
    start_s: float | None = None
    end_s: float | None = None


class Assessment(Record):
    """One episode's measures, with the little that is needed to compare it with others."""

    id: str
    task: str = ""
    peers: str = ""  # Within a task, only episodes that have this in common are compared.
    in_steps: bool = False  # A keyboard step is smooth by construction.
    started_unix_s: float = 0.0
    valid: bool | None = None  # None where it is not validated.
    success: bool | None = None
    flags: tuple[Flag, ...] = ()
    measures: dict[str, float | None] = Field(default_factory=dict)
    not_checked: tuple[str, ...] = ()
    fingerprint: str = ""  # The same only for two copies of one recording.
    outline: str = ""  # Its path at 100 points, as `comparison.outline_of` packs it.
    starts: dict[str, StartPose] = Field(default_factory=dict)  # Of the objects, by role.
    seed: int | None = None  # Only where one of wsp's own or plug-in tasks made the scene.


def flag_names(asked: str | Iterable[str]) -> tuple[FlagName, ...]:
    """From names, or a text of them with commas, or `all`. Raises `WspError` for an unknown one."""
    words = asked.replace(",", " ").split() if isinstance(asked, str) else asked
    names = [str(word).lower() for word in words]
    for name in names:
        if name not in (*FLAG_NAMES, "all"):
            raise WspError(unknown_name("flag", name, (*FLAG_NAMES, "all")))
    return tuple(n for n in FLAG_NAMES if {n, "all"} & {*names})
