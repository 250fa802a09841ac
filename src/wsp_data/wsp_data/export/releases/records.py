"""What a release says about itself."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from pydantic import Field

from wsp_core.records import Record
from wsp_core.retiming import offsets
from wsp_core.retiming.records import About, Gate, Qualification, Reason

RELEASE_FORMAT_VERSION = 1


class Trial(Record):
    """One source at one offset, and what became of it."""

    about: About
    seed: int
    proposal: int  # Its place in the order of the release that proposed it.
    sampled_u: float  # As drawn. Rounding to whole ticks makes it `about.u`.
    control_sha256: str = ""  # Empty if the gate gave up.
    reasons: tuple[Reason, ...] = ()
    qualification: Qualification | None = None
    reused: bool = False  # It comes from an earlier release.

    @property
    def key(self) -> tuple[str, int | None, int]:
        """What tells its motion from every other in a release."""
        return self.about.origin.lanes_sha256, self.about.origin.seed, self.about.delta_ticks

    @property
    def frames(self) -> int:
        """Its length as an episode, or 0 if it was never played."""
        return self.qualification.frames if self.qualification else 0

    def bin(self, bins: int) -> int:
        """The bin of its applied offset, when the range of `u` is cut into `bins`."""
        return offsets.bin_of(self.about.delta_ticks, self.about.origin.lane_ticks, bins)


class Pictures(Record):
    """How a release's cameras are drawn."""

    size_px: tuple[int, int] = (640, 480)
    render_preset: str = "fast"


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
        return sum(trial.frames for trial in self.episodes)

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
