"""Fills the bins, in rounds whose proposals depend only on the seed and on earlier verdicts."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial

from wsp.jobs.runner import Runner
from wsp.releases.demonstrations import Demonstration, ExpertEpisode
from wsp.releases.retiming import RetimingProposal, RetimingSource, prepare_source
from wsp.releases.trials import TrialCache
from wsp_core.errors import WspError
from wsp_core.retiming import balance, offsets
from wsp_data.export.releases.records import Release, ReleaseRequest, Trial

_log = logging.getLogger(__name__)


class BinSampler:
    """Proposes retimed episodes until each bin of `u` has its quota, or has no attempt left."""

    def __init__(self, request: ReleaseRequest, cache: TrialCache, runner: Runner) -> None:
        self.accepted: list[Trial] = []
        self.donors: list[Trial] = []  # Qualified, but their bins were full.
        self.rejections: list[Trial] = []
        self.unusable: dict[str, str] = {}  # Why a source cannot be retimed, by its name.
        self._request, self._cache, self._runner = request, cache, runner
        self._short = list(request.quotas)
        self._attempts = [0] * len(request.quotas)
        self._most_attempts = [quota * request.attempts_per_episode for quota in request.quotas]
        self._seen: set[tuple[str, int | None, int]] = set()
        self._prepared: dict[Demonstration, RetimingSource | str] = {}
        self._proposed = 0

    def reuse(self, earlier: Release) -> None:
        """Takes over its trials, episodes first, so that a larger release holds the smaller one."""
        for group in (earlier.episodes, earlier.donors, earlier.rejections):
            for trial in balance.in_order_of_reuse(group, self._request.seed):
                self._seen.add(trial.key)
                # The same seed proposes it again, and that should use up no attempt.
                self._most_attempts[trial.bin(len(self._short))] += 1
                self._add(trial.model_copy(update={"reused": True}))

    def fill(self, own_sources: Sequence[Demonstration]) -> None:
        """Draws from these or, if there are none, from the expert's episodes.

        Raises `WspError` if none of `own_sources` can be retimed.
        """
        request = self._request
        sources: list[Demonstration] = [
            ExpertEpisode(request.task, n) for n in range(request.scenes)
        ]
        if own_sources and any(self._short):
            sources = self._usable(own_sources)
        while draws := self._draw(sources):
            _log.info(f"{len(self.accepted)} of {sum(request.quotas)} qualified")
            self._prepare([item for item, _ in draws])
            proposals = list(self._proposals(draws))
            for trial in self._runner.map(self._cache.attempt, proposals, "episode"):
                self._add(trial)

    def _usable(self, sources: Sequence[Demonstration]) -> list[Demonstration]:
        """Those that can be retimed, in an order that depends on their content and not paths."""
        self._prepare(sources)
        usable = {i: s for i in sources if isinstance(s := self._prepared[i], RetimingSource)}
        if len(robots := sorted({source.robot for source in usable.values()})) > 1:
            raise WspError(f"the sources are of {' and '.join(robots)}: give those of one robot")
        if not (by_hash := {source.sha256: item for item, source in usable.items()}):
            name, why = next(iter(self.unusable.items()))
            raise WspError(f"no source can be retimed ({name}: {why}): give other --sources")
        return [by_hash[key] for key in sorted(by_hash)]

    def _prepare(self, sources: Sequence[Demonstration]) -> None:
        new = [item for item in dict.fromkeys(sources) if item not in self._prepared]
        job = partial(prepare_source, self._cache, self._request.task)
        for item, found in zip(new, list(self._runner.map(job, new, "source")), strict=True):
            self._prepared[item] = found
            if isinstance(found, str):
                self.unusable[item.name] = found
                _log.warning(f"cannot use {item.name}: {found}")

    def _draw(self, sources: Sequence[Demonstration]) -> list[tuple[Demonstration, float]]:
        """A source and a `u` for each episode that a bin lacks, while it has attempts left."""
        seed, bins, draws = self._request.seed, len(self._short), []
        for index, short in enumerate(self._short):
            first = self._attempts[index]
            self._attempts[index] = min(first + short, self._most_attempts[index])
            attempts = range(first, self._attempts[index])
            draws += [balance.propose(seed, index, n, bins, len(sources)) for n in attempts]
        return [(sources[pick], u) for pick, u in draws]

    def _proposals(self, draws: list[tuple[Demonstration, float]]) -> Iterator[RetimingProposal]:
        """Leaves out the sources that cannot be used, and the motions that were tried before."""
        for item, u in draws:
            if isinstance(source := self._prepared[item], str):
                continue
            delta_ticks = round(offsets.delta_of(u, source.origin.lane_ticks))
            key = (source.origin.lanes_sha256, source.origin.seed, delta_ticks)
            if key not in self._seen:
                self._seen.add(key)
                labels = {"seed": self._request.seed, "proposal": self._proposed, "sampled_u": u}
                self._proposed += 1
                yield RetimingProposal(source, delta_ticks, labels)

    def _add(self, trial: Trial) -> None:
        if trial.reasons:
            self.rejections.append(trial)
        elif self._short[index := trial.bin(len(self._short))]:
            self._short[index] -= 1
            self.accepted.append(trial)
        else:
            self.donors.append(trial)
