"""Measures an episode of which only rows and pictures are known."""

from collections.abc import Sequence

import numpy as np

from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.quality.assessing import assess
from wsp_core.quality.idle import runs
from wsp_core.quality.motion import Motion
from wsp_core.quality.records import Assessment, Flag
from wsp_data.quality.columns import Columns, columns_of, is_number, mended, motion_of
from wsp_data.quality.findings import with_findings
from wsp_data.quality.fingerprints import FINGERPRINT, episode_fingerprint
from wsp_data.sensors.columns import check_columns
from wsp_data.sensors.film import Film
from wsp_data.sensors.pictures import check_pictures
from wsp_data.sensors.report import span_text
from wsp_data.sources.episode_data import EpisodeData

_MOST_GAPS = 5


def about_provenance(name: str, instruction: str, provenance: Json) -> Assessment:
    """What an episode's provenance says of it. With none, its instruction is its task."""
    settings, seed = provenance.get("settings"), provenance.get("seed")
    is_ours = str(provenance.get("task_config")).startswith("wsp_") and isinstance(seed, int)
    on_hardware = provenance.get("backend") == "robot"
    outcomes = {key: provenance.get(key) for key in ("valid", "success")}
    return Assessment(
        id=name,
        task=str(provenance.get("task") or instruction),
        in_steps=isinstance(settings, dict) and settings.get("mode") == "step",
        fingerprint=str(provenance.get(FINGERPRINT) or ""),
        seed=seed if is_ours and not on_hardware else None,
        **{key: value for key, value in outcomes.items() if isinstance(value, bool)},
    )


def assess_episode(episode: EpisodeData, name: str) -> Assessment:
    """Decodes each of its frames once."""
    about = about_provenance(name, episode.instruction, episode.provenance)
    motion, films, flags = motion_of(float(episode.fps), *columns_of(episode)), [], []
    times_s = (np.arange(len(episode.action)) / motion.rate_hz).tolist()
    for camera, frames in episode.cameras.items():
        try:
            films.append(Film.of(camera, times_s, frames()))
        except WspError as error:
            flags.append(Flag(name="video", message=str(error)))
    unhealthy = episode.provenance.get("health", ())  # Only a foreign bag has this.
    flags += [Flag(name="sensor", message=found["message"]) for found in unhealthy]
    added = {"flags": tuple(flags), "fingerprint": episode_fingerprint(episode)}
    about = about.model_copy(update=added)
    return assess_rows(about, motion, *columns_of(episode), films, episode.provenance)


def assess_rows(
    about: Assessment,
    motion: Motion,
    action: Columns,
    state: Columns,
    films: Sequence[Film],
    provenance: Json,
) -> Assessment:
    """`motion` is that of the two tables. `provenance` is empty unless wsp made the rows."""
    rate_hz, width = motion.rate_hz, motion.joints.shape[1]
    gaps = runs(np.asarray(~is_number(np.hstack([action.values, state.values])).all(axis=1)))
    spans_s = [(start / rate_hz, (stop - 1) / rate_hz) for start, stop in gaps[:_MOST_GAPS]]
    flags = (
        Flag(name="sensor", message=f"values are not finite {span_text(a, b)}", start_s=a, end_s=b)
        for a, b in spans_s
    )
    added = {"peers": f"{rate_hz:g} fps, {width} joints, steps {about.in_steps}"}
    about = about.model_copy(update=added | {"flags": (*about.flags, *flags)})
    moved = motion.path
    if motion.measured is not None:  # A camera sees what the robot did, and not what was asked.
        moved = np.hstack([motion.measured, moved[:, width:]])
    is_simulated = provenance.get("origin") == "simulator" and provenance.get("state") != "target"
    report = check_pictures(
        films, np.arange(len(moved)) / rate_hz, moved, is_simulated=is_simulated
    )
    # The humanoid's targets lie far from its joints on purpose, and other states only repeat them.
    has_readings = provenance.get("state") != "target" and "humanoid" not in str(
        provenance.get("kind")
    )
    if has_readings and motion.measured is not None and len(moved) > 2:
        tables = (state.names, mended(state.values), action.names, mended(action.values))
        report += check_columns(1 / rate_hz, *tables)
    return assess(motion, with_findings(about, report, [film.name for film in films]))
