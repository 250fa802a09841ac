"""A LeRobot dataset's episodes on the review page."""

import base64
import json
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import NonNegativeInt

from wsp_core.errors import WspError
from wsp_core.io.json_text import Json, read_json_object
from wsp_core.sections import Section
from wsp_core.world import RgbImage
from wsp_data.export.lerobot.layout import evidence_file
from wsp_data.export.lerobot.reader import StoredDataset, StoredEpisode
from wsp_data.export.lerobot.values import NUMBER_TYPES, value_names
from wsp_data.media.alignment import align
from wsp_data.media.video import codec_of, decode_jpeg, frame_times_s, read_video
from wsp_data.review.episode import CameraTrack, ReviewEpisode, plot, success_text

_STATE, _ACTION = "observation.state", "action"
_BOOKKEEPING = ("timestamp", "frame_index", "episode_index", "index", "task_index")
_MOST_VALUES = 512  # In a row of one feature. Each gets a plot.


class _Pair(Section):
    name: str
    state: NonNegativeInt
    action: NonNegativeInt
    unit: str | None = None


class Pairing(Section):
    """Which values of `observation.state` and `action` are the same quantity."""

    name: str
    robot_type: str = ""  # With these three, a shipped pairing is chosen by itself.
    state_size: int = 0
    action_size: int = 0
    pairs: tuple[_Pair, ...]

    def fits(self, dataset: StoredDataset) -> bool:
        """Whether the dataset has this robot type and these sizes."""
        sizes = [dataset.features.get(key, {}).get("shape") for key in (_STATE, _ACTION)]
        named = re.sub("[^a-z0-9]", "", str(dataset.info.get("robot_type")).lower())
        return named == self.robot_type and sizes == [[self.state_size], [self.action_size]]


def review_dataset_episode(
    dataset: StoredDataset, episode: StoredEpisode, pairing: Pairing | None
) -> ReviewEpisode:
    """Without a `pairing`, a state and an action share a plot only if their names match."""
    table = dataset.table(episode)
    arrays = [key for key in table.column_names if _is_large_array(dataset.features.get(key, {}))]
    columns = {key: table[key].to_pylist() for key in table.column_names if key not in arrays}
    times_s = np.ravel(columns.get("timestamp") or np.arange(episode.rows) / dataset.fps).tolist()
    title = f"Episode {episode.index}"
    review = ReviewEpisode(title, dataset.instruction(episode), dataset.fps, times_s)
    if arrays:
        review.facts["Too large to plot"] = ", ".join(arrays)
    groups: dict[str, list[str]] = {}
    for key, values in columns.items():
        if (feature := dataset.features.get(key, {})).get("dtype") == "image":
            _add_pictures(review, key, values)
        else:
            groups[key] = _add_channels(review, key, values, value_names(feature))
    for key in sorted(dataset.video_keys, key=lambda name: "head" not in name):
        _add_video(review, dataset, episode, key)
    _add_plots(review, groups, pairing)
    _add_outcome(review, groups, dataset.root, episode.index)
    _add_annotations(review, dataset.root, episode.index)
    return review


def _is_large_array(feature: Json) -> bool:
    """Such as a depth image or a point cloud that is stored as numbers."""
    shape, is_numbers = feature.get("shape"), str(feature.get("dtype")).startswith(NUMBER_TYPES)
    sides = [side for side in shape if type(side) is int] if isinstance(shape, list) else []
    return is_numbers and math.prod(sides) > _MOST_VALUES


def _add_channels(
    review: ReviewEpisode, key: str, values: list[Any], names: list[str]
) -> list[str]:
    """Returns those that are numbers."""
    present = [value for value in values if value is not None]
    try:
        table = np.array(present).reshape(len(present), -1)
    except ValueError:
        table = np.array([])
    if table.dtype.kind not in "fiub" or not table.size:
        review.channels[key] = [_as_text(value) for value in values]
        return []
    if missing := len(values) - len(present):
        review.problems.append(f"{key} is empty in {missing} of {len(values)} rows")
        whole = np.full((len(values), table.shape[1]), np.nan)
        whole[[value is not None for value in values]] = table
        table = whole
    keys = _channel_names(key, names, table.shape[1])
    review.channels |= dict(zip(keys, table.T.tolist(), strict=True))
    return keys


def _channel_names(key: str, names: list[str], width: int) -> list[str]:
    """Converted datasets have `motor_0` and so on, which say no more than a position does."""
    if len(names) != width or names == [f"motor_{n}" for n in range(width)]:
        return [key] if width == 1 else [f"{key}[{n}]" for n in range(width)]
    counts = Counter(names)  # LIBERO has `gripper` twice.
    distinct = (f"{name} {n}" if counts[name] > 1 else name for n, name in enumerate(names))
    return [f"{key}[{name}]" for name in distinct]


def _as_text(value: Any) -> str:
    """Bytes are never interpreted: in some datasets they are pickles."""
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return (
        value
        if isinstance(value, str)
        else json.dumps(value, default=_as_text if isinstance(value, list | dict) else str)
    )


def _add_pictures(review: ReviewEpisode, key: str, values: list[Any]) -> None:
    pictures = [value.get("bytes") if isinstance(value, dict) else None for value in values]
    if all(pictures):
        review.cameras[key] = CameraTrack(review.row_times_s, partial(map, decode_jpeg, pictures))
    else:
        review.problems.append(f"the pictures of {key} are not in the table")


def _add_video(
    review: ReviewEpisode, dataset: StoredDataset, episode: StoredEpisode, key: str
) -> None:
    path, start_s = dataset.video(episode, key)
    if path is None or not len(frames_s := np.array(frame_times_s(path))):
        review.problems.append(f"the video {key} is missing or unreadable")
        return
    wanted_s, half_s = start_s + np.array(review.row_times_s), 0.5 / dataset.fps
    nearest_s = frames_s[np.searchsorted((frames_s[:-1] + frames_s[1:]) / 2, wanted_s)]
    times_s = [
        at if abs(at - want) < half_s else None
        for at, want in zip(nearest_s.tolist(), wanted_s, strict=True)
    ]
    found_s = [time_s for time_s in times_s if time_s is not None]
    if len(found_s) < len(times_s):
        review.problems.append(f"{key} has no frame for {len(times_s) - len(found_s)} rows")
    if found_s == frames_s.tolist() and found_s[0] == 0 and codec_of(path) in ("h264", "av1"):
        review.cameras[key] = CameraTrack(times_s, file=path, origin=path)
    elif found_s:
        review.cameras[key] = CameraTrack(times_s, partial(_frames_at, path, found_s), origin=path)


def _frames_at(path: Path, times_s: Sequence[float]) -> Iterator[RgbImage]:
    stamped = ((round(time_s * 1e5), rgb) for time_s, rgb in read_video(path, times_s[0] - 1e-4))
    return (rgb for rgb, _ in align(stamped, (round(time_s * 1e5) + 1 for time_s in times_s)))


def _add_plots(
    review: ReviewEpisode, groups: dict[str, list[str]], pairing: Pairing | None
) -> None:
    states, actions = groups.get(_STATE, []), groups.get(_ACTION, [])
    if pairing:
        for pair in pairing.pairs:
            if pair.state >= len(states) or pair.action >= len(actions):
                raise WspError(f"the dataset has no values for {pair.name}: mend the mapping")
            review.plots.append(
                plot(pair.name, pair.unit, state=states[pair.state], action=actions[pair.action])
            )
    else:
        for state in (name for names in groups.values() for name in names):
            # By the value's own name, or by the feature's. Never by position alone.
            match = re.fullmatch(r"(?:observation\.)?state(\[(?!\d+\]).+\]|\..+)", state)
            if match and (action := _ACTION + match[1]) in review.channels:
                name = match[1][1:-1] if match[1][0] == "[" else match[1][1:]
                review.plots.append(plot(name, None, state=state, action=action))
    by_itself = "name" if review.plots else "nothing, as no names match"
    review.facts["Paired by"] = f"the mapping {pairing.name}" if pairing else by_itself
    paired = {name for item in review.plots for name in item["channels"].values()}
    rest = (name for key, names in groups.items() if key not in _BOOKKEEPING for name in names)
    review.plots += [plot(name, None, value=name) for name in rest if name not in paired]


def _add_outcome(
    review: ReviewEpisode, groups: dict[str, list[str]], root: Path, index: int
) -> None:
    success = None
    scalars = {key: review.channels[names[0]] for key, names in groups.items() if len(names) == 1}
    for key, values in scalars.items():
        word = key.rpartition(".")[2]
        if word in ("success", "is_success") and (known := [*filter(math.isfinite, values)]):
            success = any(known)
        elif word in ("done", "terminated", "truncated") and True in values:
            row = values.index(True)
            label = f"{key} is set, which says nothing of success"
            review.marks.append({"start": row, "end": row, "label": label, "tone": "note"})
    if (path := root / evidence_file(index)).is_file():
        provenance = read_json_object(path, "the export's evidence").get("provenance", {})
        success, review.facts["Source"] = (
            provenance.get("success"),
            str(provenance.get("source_type")),
        )
    review.facts["Success"] = success_text(success)


def _add_annotations(review: ReviewEpisode, root: Path, index: int) -> None:
    """A track is placed on the timeline only if it runs from the first row to the last."""
    for path in sorted(root.glob(f"annotations/**/episode_*{index}.json")):
        if not re.fullmatch(f"episode_0*{index}", path.stem):
            continue
        for name, track in read_json_object(path, "annotations").items():
            spans = (
                [span for item in track if (span := _span(item))] if isinstance(track, list) else []
            )
            if not spans:
                continue
            first, last = min(span["start"] for span in spans), max(span["end"] for span in spans)
            if first <= 1 and abs(last - len(review.row_times_s)) <= 1:
                review.marks += spans
            else:
                review.unsynchronised += [
                    f"{name}, frames {s['start']} to {s['end']}: {s['label']}" for s in spans
                ]


def _span(item: Any) -> Json | None:
    if not isinstance(item, dict):
        return None
    ends = item.get("frame_duration") or [item.get("start_frame"), item.get("end_frame")]
    if not (isinstance(ends, list) and len(ends) == 2 and all(type(end) is int for end in ends)):
        return None
    texts = (value for key, value in item.items() if key.endswith(("description", "label", "text")))
    label = next(
        (" ".join(map(str, text)) if isinstance(text, list) else str(text) for text in texts), ""
    )
    return {"start": ends[0], "end": ends[1], "label": label, "tone": "note"}
