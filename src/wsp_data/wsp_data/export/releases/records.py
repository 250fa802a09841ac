"""What a release says about itself."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal

from pydantic import Field

from wsp_core.clock import EPISODE_ROW_TICKS, TICK_HZ
from wsp_core.looks import Randomization
from wsp_core.quality.records import StartPose
from wsp_core.records import Record
from wsp_core.retiming import offsets
from wsp_core.retiming.records import About, Gate, Qualification, Reason

RELEASE_FORMAT_VERSION = 2


class Trial(Record):
    """One source at one offset or in one scene, and what became of it."""

    about: About
    seed: int
    proposal: int  # Its place in the order of the release that proposed it.
    sampled_u: float = 0.0  # As drawn. Rounding to whole ticks makes it `about.u`.
    starts: dict[str, StartPose] | None = None  # Of a new scene's objects, by role.
    control_sha256: str = ""  # Empty if no controls could be made.
    reasons: tuple[Reason, ...] = ()
    qualification: Qualification | None = None
    reused: bool = False  # It comes from an earlier release.

    @property
    def key(self) -> tuple[str, int | None, int]:
        """What tells its motion from every other in a release."""
        return self.about.origin.lanes_sha256, self.about.origin.seed, self.about.delta_ticks

    @property
    def frames(self) -> int:
        """Its length at 50/3 fps, or 0 if it was never played."""
        return self.qualification.frames if self.qualification else 0

    def bin(self, bins: int) -> int:
        """The bin of its applied offset, when the range of `u` is cut into `bins`."""
        if bins == 1:  # As a release of new scenes has, whose robot may have only one arm.
            return 0
        return offsets.bin_of(self.about.delta_ticks, self.about.origin.lane_ticks, bins)


class Pictures(Record):
    """How a release's cameras are drawn."""

    size_px: tuple[int, int] | None = (640, 480)  # None leaves each camera its own.
    render_preset: str = "fast"
    randomization: Randomization | None = None


class Rows(Record):
    """What a release's rows hold, and at which rate."""

    fps: str = "50/3"
    convention: Literal["measured", "next_target"] = "next_target"  # What the state is.
    object_poses: bool = False

    @property
    def are_measured(self) -> bool:
        """Whether they hold more than follows from the controls."""
        return self.object_poses or self.convention == "measured"

    def ticks(self, last_tick: int) -> list[int]:
        """The nearest to each row's time, in an episode that ends at `last_tick`."""
        step = TICK_HZ / Fraction(self.fps)
        return [round(row * step) for row in range(last_tick // step + 1)]


class NewScenes(Record):
    """Where the scenes of an augmented release come from."""

    sha256: str  # Of the task's objects, start regions and subtasks, and of the robot.
    fill_gaps: bool = False
    expert: bool = False  # Whether the task's script solves each, in place of any source.


class ReleaseRequest(Record):
    """All that decides what a release holds."""

    task: str
    quotas: tuple[int, ...] = Field(min_length=1)
    seed: int
    shuffle_seed: int
    attempts_per_episode: int
    scenes: int  # How many of the expert's episodes are the sources, if none is named.
    sources: tuple[str, ...]
    grown_from: str  # The hash of the earlier release's SHA256SUMS.
    gate: Gate | None
    pictures: Pictures | None
    rows: Rows = Rows()
    new_scenes: NewScenes | None = None  # Without them, the sources are retimed.


class Provenance(Record):
    """What was asked for, and the versions and limits under which it was made."""

    format_version: int = RELEASE_FORMAT_VERSION
    source_type: str = "derived"
    request: ReleaseRequest
    scene_config: str
    policy_version: int
    most_penetration_m: float
    versions: dict[str, str]
    unusable_sources: dict[str, str]  # Why, by name.


@dataclass(frozen=True)
class Release:
    """Every trial of a release, by what became of it."""

    provenance: Provenance
    episodes: list[Trial]  # In the dataset's order.
    donors: list[Trial]  # Qualified, but their bins were full.
    rejections: list[Trial]

    @property
    def quotas(self) -> tuple[int, ...]:
        """The number of episodes asked for in each bin."""
        return self.provenance.request.quotas

    @property
    def frames(self) -> int:
        """The number of rows in the dataset."""
        return sum(map(self.rows_of, self.episodes))

    def rows_of(self, trial: Trial) -> int:
        """The number that one of its episodes has."""
        return len(self.provenance.request.rows.ticks((trial.frames - 1) * EPISODE_ROW_TICKS))

    @property
    def trials(self) -> list[Trial]:
        """All that were tried."""
        return self.episodes + self.donors + self.rejections

    @property
    def rejections_by_check(self) -> dict[str, int]:
        """How often each check failed."""
        checks = Counter(reason.check for trial in self.rejections for reason in trial.reasons)
        return dict(sorted(checks.items()))

    @cached_property
    def bin_counts(self) -> list[int]:
        """The number of episodes in each bin."""
        return self.count_by_bin(self.episodes)

    def count_by_bin(self, trials: Iterable[Trial]) -> list[int]:
        """How many of these trials lie in each of the release's bins."""
        counts = Counter(trial.bin(len(self.quotas)) for trial in trials)
        return [counts[index] for index in range(len(self.quotas))]

    @property
    def shortfall(self) -> list[int]:
        """The number of episodes that each bin lacks."""
        return [max(0, quota - self.bin_counts[n]) for n, quota in enumerate(self.quotas)]
