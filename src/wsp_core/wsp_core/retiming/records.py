"""What is stored about a retimed episode."""

from typing import Literal

from pydantic import ConfigDict, Field, RootModel

from wsp_core.errors import WspError
from wsp_core.records import Record
from wsp_core.retiming.offsets import u_of

CONTROLS_FORMAT_VERSION = 1

# Raise it with any change in when an arm is made to wait.
POLICY_VERSION = 1

Stop = Literal["lifted", "descent", "release"]


class Gate(Record):
    """One arm carries an object, and waits with it until the drawer is open."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    arm: str
    carries: str  # The object's role.
    lifted_m: float = Field(gt=0)
    least_travel_m: float = Field(gt=0)
    stable_s: float = Field(ge=0)
    longest_wait_s: float = Field(default=60.0, gt=0)
    most_slip_m: float = Field(default=0.005, gt=0)


class GatesByTask(RootModel[dict[str, Gate]]):
    """The content of a gates file."""


class GateStops(Record):
    """Where on its trajectory the gated arm may wait, as counts of its commands."""

    lifted: int
    descent: int
    release: int


class GateEvent(Record):
    """When the gated arm came to one of its stops, and when it went on."""

    stop: Stop
    arrived_tick: int
    passed_tick: int
    travel_m: float  # The drawer's, when the arm passed.


class Origin(Record):
    """The demonstration that controls were made from."""

    name: str
    kind: Literal["episode", "take"]
    source_type: str
    backend: str
    task: str
    config: str
    seed: int | None
    arms: tuple[str, str]
    widths: tuple[int, int]  # Each arm's share of a vector.
    gripper_unit: Literal["m", "opening"]
    lane_ticks: tuple[int, int]  # The length of each arm's trajectory.
    lanes_sha256: str  # The hash of those trajectories.


class About(Record):
    """How controls were made. It is hashed with them, so a new field would alter every release."""

    format_version: int = CONTROLS_FORMAT_VERSION
    source_type: str  # "derived", unless the timing is the origin's own.
    origin: Origin
    start_ticks: tuple[int, int]
    policy_version: int = POLICY_VERSION
    gate: Gate | None = None
    events: tuple[GateEvent, ...] = ()

    @property
    def delta_ticks(self) -> int:
        """How much later the second arm starts than the first."""
        return self.start_ticks[1] - self.start_ticks[0]

    @property
    def u(self) -> float:
        """That offset as a share of its range, from 0 to 1."""
        return u_of(self.delta_ticks, self.origin.lane_ticks)

    @property
    def wait_ticks(self) -> int:
        """How long the gated arm waited in all."""
        return sum(event.passed_tick - event.arrived_tick for event in self.events)


class Reason(Record):
    """One check that an episode failed, and when, if it failed at one tick."""

    check: str
    message: str
    tick: int | None = None


class Rejected(WspError):
    """A motion cannot be retimed or gated. The fault is the motion's, and not the program's."""

    def __init__(self, check: str, message: str, tick: int | None = None) -> None:
        super().__init__(check, message, tick)
        self.reason = Reason(check=check, message=message, tick=tick)

    def __str__(self) -> str:
        return self.reason.message


class Qualification(Record):
    """The verdict on one replay, and the measurements behind it."""

    reasons: tuple[Reason, ...]  # Empty if it qualified.
    success: bool
    frames: int
    penetration_m: float
    penetration_between: tuple[str, ...]
    release_ticks: tuple[int, ...]
    release_travels_m: tuple[float, ...]
    states_sha256: str  # Of every frame's joints and objects.
