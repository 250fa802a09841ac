"""What a take stores of the policy that drove it."""

from fractions import Fraction
from typing import Literal

from wsp_core.clock import TICK_HZ
from wsp_core.errors import WspError
from wsp_core.records import Record

POLICY_SOURCE = "policy"  # Among the sources of a request or a window.

DriverName = Literal["policy", "operator", "paused"]
Convention = Literal["measured", "next_target"]


class PolicyError(WspError):
    """The policy gave no answer, or one that cannot be played. The arms hold."""


class PolicyTimeout(PolicyError):
    """It has not answered within the seconds that are the argument."""

    def __str__(self) -> str:
        return f"it has not answered in {self.args[0]:g} s: check it, or raise --policy-timeout"


class PolicyUnusable(PolicyError):
    """It could not be reached, or it says that it was made for something else."""


class PolicyInfo(Record):
    """A policy, what it is shown, and how its actions are played."""

    name: str  # Its address, or the end of its folder's path.
    sha256: str = ""  # Of a checkpoint's weights.
    layout: str
    fps: str  # Rows a second, such as "10" or "50/3".
    rows: int  # How many rows of each chunk are played at most. 0 is all.
    cameras: tuple[str, ...]
    convention: Convention
    object_poses: bool
    charge_inference: bool  # Whether the take's clock runs while the policy thinks.

    @property
    def row_ticks(self) -> Fraction:
        """The physics ticks that a row lasts."""
        return TICK_HZ / Fraction(self.fps)


class Fork(Record):
    """The take that another was copied from, up to a tick, to be corrected from there."""

    take_id: str
    tick: int


class Driver(Record):
    """Who drove one sample. It mirrors the message of this name, which describes the fields."""

    take_id: str = ""
    name: DriverName = "paused"
    inference_s: float = 0.0
    cause: str = ""
    failed: bool = False
