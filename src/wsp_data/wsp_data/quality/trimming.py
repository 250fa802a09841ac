"""An episode without its idle ends, and the ranges of its rows that are not idle."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, pairwise
from typing import Any

from wsp_core.quality.idle import active_ranges
from wsp_data.quality.columns import columns_of, motion_of
from wsp_data.sources.episode_data import EpisodeData

KEPT_ROWS = "kept_rows"  # In provenance: the half-open range of its source's rows that it has.

_ALL_IDLE = "nothing moves in it, so it is not trimmed"


def without_idle(episode: EpisodeData, *, trim: bool, ranges: bool) -> EpisodeData:
    """Cuts its ends if `trim`, and puts `active_ranges` in its provenance if `ranges`."""
    if not (trim or ranges) or not len(episode.action):
        return episode
    motion = motion_of(float(episode.fps), *columns_of(episode))
    active, first = active_ranges(motion.path, motion.rate_hz), 0
    if trim and active:
        episode = rows_of(episode, first := active[0][0], active[-1][1])
    elif trim:
        episode = episode.with_warnings([_ALL_IDLE])
    added = {"active_ranges": [[start - first, stop - first] for start, stop in active]}
    return replace(episode, provenance=episode.provenance | added) if ranges else episode


def rows_of(episode: EpisodeData, start: int, stop: int) -> EpisodeData:
    """Those rows of it, with their frames."""
    rows, provenance = slice(start, stop), episode.provenance | {KEPT_ROWS: [start, stop]}
    if isinstance(cameras := provenance.get("cameras"), dict):
        period_s = float(1 / episode.fps)
        provenance["cameras"] = {n: _timing(facts, rows, period_s) for n, facts in cameras.items()}
    return replace(
        episode,
        state=episode.state[rows],
        action=episode.action[rows],
        cameras={name: partial(_between, f, start, stop) for name, f in episode.cameras.items()},
        depths={name: partial(_between, f, start, stop) for name, f in episode.depths.items()},
        extras={key: (names, values[rows]) for key, (names, values) in episode.extras.items()},
        provenance=provenance,
    )


def _timing(facts: Any, rows: slice, period_s: float) -> Any:
    if not isinstance(facts, dict) or "frame_ages_sec" not in facts:
        return facts
    ages_s = facts["frame_ages_sec"][rows]
    repeats = sum(abs(later - age - period_s) < 1e-6 for age, later in pairwise(ages_s))
    return facts | {"frame_ages_sec": ages_s, "repeated_frames": repeats}


def _between(frames: Callable[[], Iterator[Any]], start: int, stop: int) -> Iterator[Any]:
    return islice(frames(), start, stop)
