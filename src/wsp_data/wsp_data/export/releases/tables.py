"""A retimed release's records as flat tables, for people and their tools."""

import csv
import io
from collections import Counter

from wsp_core.clock import TICK_S
from wsp_core.io.json_text import Json
from wsp_core.retiming.offsets import delta_of
from wsp_data.export.releases.records import Release, Trial

_CSV_COLUMNS = (
    *("episode_index", "source", "bin", "sampled_u", "u", "sampled_delta_s", "delta_s"),
    *("delta_ticks", "t_a_s", "t_b_s", "wait_s", "release_after_a_s", "reused"),
)


def _seconds(ticks: float) -> float:
    return round(ticks * TICK_S, 6)


def _episode_row(index: int, trial: Trial, release: Release) -> Json:
    about, origin, found = trial.about, trial.about.origin, trial.qualification
    release_tick = found.release_ticks[-1] if found and found.release_ticks else None
    return {
        "episode_index": index,
        "length": release.rows_of(trial),
        "source_type": about.source_type,
        "source": origin.name,
        "derived_from": origin.source_type,
        "scene_seed": origin.seed,
        "bin": trial.bin(len(release.quotas)),
        "sampled_u": trial.sampled_u,
        "u": about.u,
        "sampled_delta_s": _seconds(delta_of(trial.sampled_u, origin.lane_ticks)),
        "delta_s": _seconds(about.delta_ticks),
        "delta_ticks": about.delta_ticks,
        "t_a_s": _seconds(origin.lane_ticks[0]),
        "t_b_s": _seconds(origin.lane_ticks[1]),
        "policy_version": about.policy_version,
        "stable_s": about.gate and about.gate.stable_s,
        "wait_s": _seconds(about.wait_ticks),
        "release_after_a_s": release_tick and _seconds(release_tick - about.start_ticks[0]),
        "penetration_m": found and found.penetration_m,
        "reused": trial.reused,
        "control_sha256": trial.control_sha256,
    }


def episode_rows(release: Release) -> list[Json]:
    """Each episode's source, offset and timing, in the dataset's order."""
    return [_episode_row(n, trial, release) for n, trial in enumerate(release.episodes)]


def deltas_csv(release: Release) -> str:
    """The timing columns of `episode_rows`, with a header."""
    text = io.StringIO()
    writer = csv.DictWriter(text, _CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    writer.writeheader()
    writer.writerows(episode_rows(release))
    return text.getvalue()


def acceptance(release: Release) -> Json:
    """How many trials qualified by bin and by source, since rejections skew a bin's mix."""
    qualified = release.episodes + release.donors
    tried = qualified + release.rejections
    passes, tries = (Counter(t.about.origin.name for t in group) for group in (qualified, tried))
    by_bin = zip(release.count_by_bin(qualified), release.count_by_bin(tried), strict=True)
    return {
        "by_bin": [{"qualified": good, "tried": count} for good, count in by_bin],
        "by_source": {s: {"qualified": passes[s], "tried": tries[s]} for s in sorted(tries)},
        "rejections_by_check": release.rejections_by_check,
    }
