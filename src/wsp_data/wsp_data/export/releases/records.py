"""What a release says about itself."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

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
    sampled_u: float
    control_sha256: str = ""  # Empty if the gate gave up.
    reasons: tuple[Reason, ...] = ()
    qualification: Qualification | None = None
    reused: bool = False  # It comes from an earlier release.

    @property
    def key(self) -> tuple[str, int | None, int]:
        """A release has one policy, so this names the motion."""
        return self.about.origin.lanes_sha256, self.about.origin.seed, self.about.delta_ticks

    @property
    def u(self) -> float:
        return offsets.u_of(self.about.delta_ticks, self.about.origin.lane_ticks)

    def bin(self, bins: int) -> int:
        return offsets.bin_of(self.about.delta_ticks, self.about.origin.lane_ticks, bins)


class Pictures(Record):
    size_px: tuple[int, int] = (640, 480)
    render_preset: str = "fast"


class ReleaseRequest(Record):
    """All that decides what a release holds."""

    task: str
    quotas: tuple[int, ...] = Field(min_length=1)
    seed: int
    shuffle_seed: int
    attempts_per_episode: int
    scenes: int  # The expert's, if there are no sources.
    sources: tuple[str, ...]
    grown_from: str  # The hash of the earlier release's SHA256SUMS.
    gate: Gate | None
    pictures: Pictures | None


class Provenance(Record):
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
    provenance: Provenance
    episodes: list[Trial]  # In the dataset's order.
    donors: list[Trial]  # Qualified, but their bins were full.
    rejections: list[Trial]

    @property
    def quotas(self) -> tuple[int, ...]:
        return self.provenance.request.quotas

    def count_by_bin(self, trials: Iterable[Trial]) -> list[int]:
        counts = Counter(trial.bin(len(self.quotas)) for trial in trials)
        return [counts[index] for index in range(len(self.quotas))]

    @property
    def shortfall(self) -> list[int]:
        counts = self.count_by_bin(self.episodes)
        return [max(0, quota - count) for quota, count in zip(self.quotas, counts, strict=True)]
