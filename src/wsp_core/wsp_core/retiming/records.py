"""What is stored about a derived episode."""

import hashlib
from typing import Any, ClassVar, Literal

from pydantic import ConfigDict, Field, RootModel, SerializerFunctionWrapHandler, model_serializer

from wsp_core.assets import Asset, named_in
from wsp_core.embodiment import Embodiment
from wsp_core.errors import WspError
from wsp_core.records import Pose, Record
from wsp_core.retiming.offsets import u_of
from wsp_core.scene import SceneSpec

CONTROLS_FORMAT_VERSION = 2  # Controls that have none of its fields are still written as version 1.

# Raise them with any change in when a gate makes an arm wait, and in how segments are joined.
POLICY_VERSION = 1
PLANNER_VERSION = 1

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


class Wait(Record):
    """An arm stood still until the other had passed, as it had in the demonstration."""

    arm: str
    arrived_tick: int
    passed_tick: int


class StoredScene(Record):
    """A scene that no name can give: a task file's, or one with another robot."""

    scene: SceneSpec
    embodiment: Embodiment | None  # None for the built-in robot.
    instruction: str

    @property
    def assets(self) -> list[Asset]:
        """Its meshes and textures."""
        return named_in(self.model_dump_json())

    def sha256(self) -> str:
        """Without defaults, so that a field which is added later leaves it as it is."""
        return hashlib.sha256(self.model_dump_json(exclude_defaults=True).encode()).hexdigest()


class MovedSegment(Record):
    """A stretch of a demonstration, and where and when an episode has it."""

    kind: str
    arms: tuple[str, ...]
    object: str
    reference: str  # The object that it moved with. Empty for the table.
    source: str
    source_arms: tuple[str, ...]
    source_ticks: tuple[int, int]
    ticks: tuple[int, int]
    motion: Pose  # Applied to the source's tool poses, in the world frame.


class Placement(Record):
    """How a demonstration was moved into a new scene."""

    planner_version: int = PLANNER_VERSION
    segments: tuple[MovedSegment, ...]
    limits: dict[str, Any]  # The guards' `Limits`, as JSON.
    waived: tuple[str, ...]  # The guards whose bounds the demonstration passed itself.


class _Hashed(Record):
    """Its `later` fields are written only where they are used, so earlier hashes stay true."""

    later: ClassVar[tuple[str, ...]] = ()

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {key: value for key, value in dump(self).items() if value or key not in self.later}


class Origin(_Hashed):
    """The demonstration that controls were made from. The `seed` is that of their own scene."""

    later = ("scene_sha256",)

    name: str
    kind: Literal["episode", "take"]
    source_type: str
    backend: str
    task: str
    config: str
    seed: int | None
    arms: tuple[str, ...]
    widths: tuple[int, ...]  # Each arm's share of a vector.
    gripper_unit: Literal["m", "opening"]
    lane_ticks: tuple[int, ...]  # The length of each arm's trajectory.
    lanes_sha256: str  # The hash of those trajectories.
    scene_sha256: str | None = None  # Of the `StoredScene`, if there is one.


class About(_Hashed):
    """How controls were made. It is hashed with them."""

    later = ("waits", "placement")

    format_version: int = 1
    source_type: str  # "derived", unless the timing is the origin's own.
    origin: Origin
    start_ticks: tuple[int, ...]
    policy_version: int = POLICY_VERSION
    gate: Gate | None = None
    events: tuple[GateEvent, ...] = ()
    waits: tuple[Wait, ...] = ()  # Where there is no gate.
    placement: Placement | None = None

    @classmethod
    def of(cls, **fields: Any) -> "About":
        """In the oldest format that can hold these fields."""
        about = cls(**fields)
        is_later = about.waits or about.placement or about.origin.scene_sha256
        return cls(**fields, format_version=CONTROLS_FORMAT_VERSION) if is_later else about

    @property
    def delta_ticks(self) -> int:
        """How much later the second arm starts than the first."""
        return self.start_ticks[-1] - self.start_ticks[0]

    @property
    def u(self) -> float:
        """That offset as a share of its range, from 0 to 1."""
        return u_of(self.delta_ticks, self.origin.lane_ticks)

    @property
    def wait_ticks(self) -> int:
        """How long the arms waited in all."""
        waits: list[GateEvent | Wait] = [*self.events, *self.waits]
        return sum(wait.passed_tick - wait.arrived_tick for wait in waits)


class Reason(Record):
    """One check that an episode failed, and when, if it failed at one tick."""

    check: str
    message: str
    tick: int | None = None


class Rejected(WspError):
    """A motion cannot be retimed or moved. The fault is the motion's, and not the program's."""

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
