"""LeRobot's `intervention` column, which is true where a person drove and not a policy."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from wsp_core.clock import SAMPLE_TICKS, TICK_HZ
from wsp_data.bags.rollouts import drivers_of
from wsp_data.bags.take import RecordedTake
from wsp_data.quality.trimming import KEPT_ROWS, rows_of
from wsp_data.sources.episode_data import INTERVENTION, EpisodeData

_CORRECTION_ROWS = "correction_rows"  # In provenance: the half-open range of its take's rows.


def flagged(episode: EpisodeData, take: RecordedTake | None = None) -> EpisodeData:
    """With the column. A row is flagged if the operator drove any of the time until the next.

    In a source that had no policy, all rows are flagged if it is a person's, and otherwise none.
    """
    if INTERVENTION in episode.extras:
        return episode
    is_human = episode.provenance.get("source_type") == "human_teleoperation"
    flags = np.full((len(episode.action), 1), is_human)
    if take and take.info.policy:
        flags[:], row_ticks = False, TICK_HZ / episode.fps
        for tick, driver in drivers_of(take).items():
            if driver.name == "operator":
                flags[(tick - SAMPLE_TICKS) // row_ticks : -(-tick // row_ticks)] = True
    return replace(episode, extras=episode.extras | {INTERVENTION: ([INTERVENTION], flags)})


def corrections(episode: EpisodeData) -> Iterator[EpisodeData]:
    """Each run of flagged rows, as an episode of its own."""
    flags = episode.extras[INTERVENTION][1].ravel()
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    for start, stop in zip(edges[::2], edges[1::2], strict=True):
        part = rows_of(episode, start, stop)
        part.provenance[_CORRECTION_ROWS] = part.provenance.pop(KEPT_ROWS)
        yield part
