"""Tries new scenes, in rounds whose proposals depend only on the seed and on earlier verdicts."""

import logging
from collections.abc import Sequence
from functools import partial

from wsp.jobs.runner import Runner
from wsp.releases.augmenting import (
    ExpertProposal,
    Prepared,
    SceneProposal,
    prepare_source,
    segmented,
)
from wsp.releases.demonstrations import Demonstration, ExpertEpisode
from wsp.releases.new_scenes import Scenes
from wsp.releases.trials import Proposal, TrialCache
from wsp_core.assets import put_in_folder
from wsp_core.errors import WspError
from wsp_core.quality.coverage import BinCounts, Starts, start_pose, starts_of
from wsp_core.retiming import balance
from wsp_data.export.releases.records import Release, ReleaseRequest, Trial
from wsp_sim.tasks import EPISODES_PER_TASK

_log = logging.getLogger(__name__)

_CANDIDATES = 40  # To fill gaps, each attempt takes the best of so many scenes.


class SceneSampler:
    """Proposes scenes until the release has its episodes, or has no attempt left."""

    def __init__(
        self, request: ReleaseRequest, cache: TrialCache, runner: Runner, scenes: Scenes
    ) -> None:
        self.accepted: list[Trial] = []
        self.donors: list[Trial] = []  # An earlier release's, beyond what this one needs.
        self.rejections: list[Trial] = []
        self.unusable: dict[str, str] = {}  # Why a source cannot be used, by its name.
        self._request, self._cache, self._runner, self._scenes = request, cache, runner, scenes
        self._seen: set[int | None] = set()

    def reuse(self, earlier: Release) -> None:
        """Takes over its trials, episodes first, so that a larger release holds the smaller one."""
        for group in (earlier.episodes, earlier.donors, earlier.rejections):
            for trial in balance.in_order_of_reuse(group, self._request.seed):
                self._seen.add(trial.about.origin.seed)
                self._add(trial.model_copy(update={"reused": True}))

    def fill(self, items: Sequence[Demonstration]) -> None:
        """From these or, if there are none, by the expert. Raises `WspError` if none is usable."""
        (wanted,), attempt = self._request.quotas, 0
        most = len(self._seen) + wanted * self._request.attempts_per_episode
        put_in_folder(self._scenes.assets, self._cache.folder)
        sources = self._usable(items) if items and len(self.accepted) < wanted else ()
        while count := min(wanted - len(self.accepted), most - attempt):
            _log.info(f"{len(self.accepted)} of {wanted} qualified, after {attempt} attempts")
            proposals = self._proposals(sources, range(attempt, attempt := attempt + count))
            for trial in self._runner.map(self._cache.attempt, proposals, "episode"):
                self._add(trial)

    def _usable(self, items: Sequence[Demonstration]) -> tuple[Prepared, ...]:
        """In an order that depends on their content, and not on their paths."""
        job, usable = partial(prepare_source, self._cache, self._scenes), set()
        for item, found in zip(items, list(self._runner.map(job, items, "source")), strict=True):
            if isinstance(found, str):
                self.unusable[item.name] = found
                _log.warning(f"cannot use {item.name}: {found}")
            else:
                usable.add(found)
        if not usable:
            name, why = next(iter(self.unusable.items()))
            raise WspError(f"no source can be used ({name}: {why}): give takes that succeeded")
        return tuple(sorted(usable, key=lambda prepared: prepared.sha256))

    def _proposals(self, sources: tuple[Prepared, ...], attempts: range) -> list[Proposal]:
        request, proposals = self._request, list[Proposal]()
        fills_gaps = request.new_scenes and request.new_scenes.fill_gaps
        counts = self._counts(sources) if fills_gaps else None
        for attempt in attempts:
            pick, seeds = balance.propose_scenes(
                request.seed, attempt, _CANDIDATES if counts else 1
            )
            starts = {seed: self._starts(seed) for seed in seeds if seed not in self._seen}
            if not starts:
                continue
            seed = counts.emptiest(starts) if counts else seeds[0]
            if counts:
                counts.add(starts[seed])
            self._seen.add(seed)
            labels = {"seed": request.seed, "proposal": attempt, "starts": starts[seed]}
            proposals.append(
                SceneProposal(sources, self._scenes, seed, pick, labels)
                if sources
                else ExpertProposal(ExpertEpisode(request.task, seed), labels)
            )
        return proposals

    def _starts(self, seed: int) -> Starts:
        return starts_of(self._scenes.spec(seed))

    def _counts(self, sources: Sequence[Prepared]) -> BinCounts:
        """Of the sources and the episodes so far, in the bins that `wsp quality` has."""
        counts = BinCounts([self._starts(seed) for seed in range(EPISODES_PER_TASK)])
        for prepared in sources:
            poses = segmented(self._cache, prepared).starts
            counts.add({role: start_pose(pose) for role, pose in poses.items()})
        for trial in self.accepted:
            counts.add(trial.starts or {})
        return counts

    def _add(self, trial: Trial) -> None:
        has_room = len(self.accepted) < self._request.quotas[0]
        (self.rejections if trial.reasons else self.accepted if has_room else self.donors).append(
            trial
        )
