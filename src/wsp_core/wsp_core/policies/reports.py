"""What a policy's rollouts add up to, and how two sets of them compare."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from wsp_core.errors import WspError
from wsp_core.policies.statistics import mcnemar_p, wilson_interval
from wsp_core.records import Record


class Rollout(Record):
    """One trial of a policy, as its take shows it."""

    bag: str
    policy: str
    task: str
    episode_id: str
    seed: int
    success: bool | None  # None if nothing has judged it, as on a robot until it is marked.
    error: str  # Why the policy stopped answering, if it did.
    taken_over: bool
    seconds: float  # On the take's clock, as is the next.
    success_s: float | None  # When the task was first seen to be done.
    inference_s: tuple[float, ...]  # For each chunk.
    samples: int  # That the policy drove.
    guarded_samples: int  # Those of them in which a guard changed its action.
    guards: dict[str, int]  # The same, by guard.
    start_xy_m: dict[str, tuple[float, float]]  # Of each object by its role, in the world frame.

    @property
    def is_judged(self) -> bool:
        """Whether it is known how it counts."""
        return self.success is not None or bool(self.error) or self.taken_over

    @property
    def solved(self) -> bool:
        """Whether the policy did the task by itself."""
        return bool(self.success) and not self.error and not self.taken_over


class Spread(Record):
    """Of some durations, in seconds."""

    median: float
    p95: float
    max: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Spread | None":
        """None if there are none."""
        if not seconds:
            return None
        median, p95, most = np.quantile(seconds, (0.5, 0.95, 1.0)).round(6).tolist()
        return cls(median=median, p95=p95, max=most)


class FailedEpisode(Record):
    """A rollout that ended in an error."""

    seed: int
    episode_id: str
    bag: str
    error: str


class Report(Record):
    """One policy on one task. Each of its `episodes` is a success, a failure or an error."""

    policy: str
    task: str
    episodes: int
    successes: int
    interval: tuple[float, float]  # Wilson's 95%, in which an error counts as no success.
    failures: int
    taken_over: int  # Of the failures.
    errors: tuple[FailedEpisode, ...]
    unjudged: tuple[str, ...]  # The bags of further trials, whose success nobody has marked.
    time_to_success_s: Spread | None
    inference_s: Spread | None
    guarded_share: float  # Of the samples that the policy drove.
    guarded_episodes: int
    guards: dict[str, int]  # In how many samples each acted.
    bags: tuple[str, ...]
    rollouts: tuple[Rollout, ...]


class Comparison(Record):
    """Two policies on the scenes that both have tried."""

    scenes: int
    both: int
    only_first: int
    only_second: int
    p: float  # McNemar's exact test, two-sided.


def reports_of(rollouts: Iterable[Rollout]) -> list[Report]:
    """One for each policy and task, in the order in which they first come."""
    groups: dict[tuple[str, str], list[Rollout]] = defaultdict(list)
    for rollout in rollouts:
        groups[rollout.policy, rollout.task].append(rollout)
    return [_report(group) for group in groups.values()]


def _report(trials: Sequence[Rollout]) -> Report:
    judged = sorted((r for r in trials if r.is_judged), key=lambda r: r.seed)
    solved, errors = [r for r in judged if r.solved], [r for r in judged if r.error]
    samples = sum(r.samples for r in judged)
    return Report(
        policy=trials[0].policy,
        task=trials[0].task,
        episodes=len(judged),
        successes=len(solved),
        interval=wilson_interval(len(solved), len(judged)),
        failures=len(judged) - len(solved) - len(errors),
        taken_over=sum(r.taken_over and not r.error for r in judged),
        errors=tuple(map(FailedEpisode.model_validate, errors)),
        unjudged=tuple(r.bag for r in trials if not r.is_judged),
        time_to_success_s=Spread.of([r.success_s or r.seconds for r in solved]),
        inference_s=Spread.of([seconds for r in judged for seconds in r.inference_s]),
        guarded_share=sum(r.guarded_samples for r in judged) / (samples or 1),
        guarded_episodes=sum(bool(r.guarded_samples) for r in judged),
        guards=dict(sum((Counter(r.guards) for r in judged), Counter[str]()).most_common()),
        bags=tuple(r.bag for r in judged),
        rollouts=tuple(judged),
    )


def compare(first: Report, second: Report) -> Comparison:
    """By each one's last trial of a scene. Raises `WspError` if they share none."""
    ours, theirs = ({r.episode_id: r for r in report.rollouts} for report in (first, second))
    pairs = [(ours[name], theirs[name]) for name in ours if name in theirs]
    if not pairs:
        raise WspError("the two runs share no scene: give both the same --task and --seed")
    for a, b in pairs:
        if a.start_xy_m != b.start_xy_m:
            raise WspError(
                f"{a.episode_id} has its objects elsewhere in the two runs: "
                "evaluate both with the same task file"
            )
    counts = Counter((a.solved, b.solved) for a, b in pairs)
    only_first, only_second = counts[True, False], counts[False, True]
    return Comparison(
        scenes=len(pairs),
        both=counts[True, True],
        only_first=only_first,
        only_second=only_second,
        p=mcnemar_p(only_first, only_second),
    )
