"""Fills the bins, in rounds whose proposals depend only on the seed and on earlier verdicts."""

import logging
from collections.abc import Sequence

from wsp.jobs.runner import Runner
from wsp.releases.demonstrations import Demonstration, Scripted
from wsp.releases.trials import Prepared, Proposal, TrialCache
from wsp_core.errors import WspError
from wsp_core.retiming import balance, offsets
from wsp_data.export.releases.records import Release, ReleaseRequest, Trial

_log = logging.getLogger(__name__)


class BinSampler:
    def __init__(
        self,
        request: ReleaseRequest,
        workshop: TrialCache,
        runner: Runner,
    ) -> None:
        self.accepted: list[Trial] = []
        self.donors: list[Trial] = []
        self.rejections: list[Trial] = []
        self.unusable: dict[str, str] = {}
        self._request, self._workshop, self._runner = request, workshop, runner
        self._short = list(request.quotas)
        self._attempts = [0] * len(request.quotas)
        self._most_attempts = [quota * request.attempts_per_episode for quota in request.quotas]
        self._seen: set[tuple[str, int | None, int]] = set()
        self._prepared: dict[Demonstration, Prepared | str] = {}
        self._proposed = 0

    def reuse(self, earlier: Release) -> None:
        """Its episodes come before its donors, so a larger release holds the smaller one."""
        for group in (earlier.episodes, earlier.donors, earlier.rejections):
            for trial in balance.in_order_of_reuse(group, self._request.seed):
                self._seen.add(trial.key)
                # The same seed proposes it again, and that should use up no attempt.
                self._most_attempts[trial.bin(len(self._short))] += 1
                self._file(trial.model_copy(update={"reused": True}))

    def fill(self, own_sources: Sequence[Demonstration]) -> None:
        request = self._request
        sources: list[Demonstration] = [Scripted(request.task, n) for n in range(request.scenes)]
        if own_sources and any(self._short):
            sources = self._usable(own_sources)
        while draws := self._draw(len(sources)):
            _log.info(f"{len(self.accepted)} of {sum(request.quotas)} qualified")
            self._prepare([sources[pick] for pick, _ in draws])
            proposals = [self._proposal(sources[pick], u) for pick, u in draws]
            for trial in self._runner.map(
                self._workshop.attempt, list(filter(None, proposals)), "episode"
            ):
                self._file(trial)

    def _usable(self, sources: Sequence[Demonstration]) -> list[Demonstration]:
        """In an order that depends on their content, not on where they lie."""
        self._prepare(sources)
        by_hash = {
            found.sha256: item
            for item in sources
            if isinstance(found := self._prepared[item], Prepared)
        }
        if not by_hash:
            name, why = next(iter(self.unusable.items()))
            raise WspError(f"no source can be retimed ({name}: {why}): give other --sources")
        return [by_hash[key] for key in sorted(by_hash)]

    def _prepare(self, sources: Sequence[Demonstration]) -> None:
        new = [item for item in dict.fromkeys(sources) if item not in self._prepared]
        results = list(self._runner.map(self._workshop.prepare, new, "source"))
        for item, found in zip(new, results, strict=True):
            self._prepared[item] = found
            if isinstance(found, str):
                self.unusable[item.name] = found
                _log.warning(f"cannot use {item.name}: {found}")

    def _draw(self, sources: int) -> list[tuple[int, float]]:
        """One for each episode that a bin lacks, while it has attempts left."""
        seed, bins, draws = self._request.seed, len(self._short), []
        for index, short in enumerate(self._short):
            first = self._attempts[index]
            self._attempts[index] = min(first + short, self._most_attempts[index])
            attempts = range(first, self._attempts[index])
            draws += [balance.propose(seed, index, n, bins, sources) for n in attempts]
        return draws

    def _proposal(self, item: Demonstration, u: float) -> Proposal | None:
        if isinstance(source := self._prepared[item], str):
            return None
        origin = source.origin
        delta_ticks = round(offsets.delta_of(u, origin.lane_ticks))
        if (key := (origin.lanes_sha256, origin.seed, delta_ticks)) in self._seen:
            return None
        self._seen.add(key)
        self._proposed += 1
        return Proposal(source, delta_ticks, u, self._request.seed, self._proposed - 1)

    def _file(self, trial: Trial) -> None:
        if trial.reasons:
            self.rejections.append(trial)
        elif self._short[index := trial.bin(len(self._short))]:
            self._short[index] -= 1
            self.accepted.append(trial)
        else:
            self.donors.append(trial)
