"""Hashes that tell a copy of a recording, under any id, from another run of the same motion."""

import hashlib

import numpy as np
from numpy.typing import ArrayLike

from wsp_data.bags.take import RecordedTake
from wsp_data.sources.episode_data import EpisodeData

FINGERPRINT = "recording_fingerprint"  # Its key in an export's evidence.


def fingerprint_of(*tables: ArrayLike) -> str:
    """Of these numbers, exactly."""
    digest = hashlib.sha256()
    for table in tables:
        digest.update(np.ascontiguousarray(table, "<f8").tobytes())
    return digest.hexdigest()[:32]


def take_fingerprint(take: RecordedTake) -> str:
    """Of where each command led, and when it arrived. Empty if the take has none."""
    rows = [(result.received_unix_s, *result.after.action) for result in take.results]
    if not rows:
        return ""
    # Where commands have no time of arrival, only its start tells two runs of a script apart.
    return fingerprint_of(rows, [0 if rows[0][0] else take.info.started_unix_s])


def episode_fingerprint(episode: EpisodeData) -> str:
    """Of its rows and of when they began. Empty if its source does not say when."""
    if type(began_ns := episode.provenance.get("start_stamp_ns")) is not int:
        return ""
    return fingerprint_of(episode.action, episode.state, [began_ns])
