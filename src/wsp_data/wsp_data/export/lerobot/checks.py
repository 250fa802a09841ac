"""Holds a dataset's files against its metadata, as LeRobot's loader will meet them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from wsp_core.errors import WspError
from wsp_core.io.copies import LFS_FIX, is_lfs_pointer, listed
from wsp_core.io.json_text import read_json_object
from wsp_data.export.lerobot.faults import Faults, some
from wsp_data.export.lerobot.layout import FOLDERS
from wsp_data.export.lerobot.reader import StoredDataset
from wsp_data.export.lerobot.row_checks import check_rows
from wsp_data.export.lerobot.video_checks import check_videos


def all_problems(dataset: StoredDataset) -> list[str]:
    """It reads every row, and the time of every frame, but decodes no video."""
    if pointers := lfs_problem(dataset):
        return [pointers]
    faults, tasks = Faults(), dataset.tasks()
    _check_places(dataset, faults)
    times_s = check_rows(dataset, None if tasks is None else dict(tasks), faults)
    for key in dataset.video_keys:
        check_videos(dataset, key, times_s, faults)
    own = (*_task_problems(dataset, tasks), *_statistics_problems(dataset))
    return list(dict.fromkeys((*count_problems(dataset), *own, *faults.sentences())))


def lfs_problem(dataset: StoredDataset) -> str:
    """One sentence if the dataset was cloned without its large files, and otherwise empty."""
    files = (path for top in FOLDERS for path in listed(dataset.root / top, "**/*"))
    if not (pointers := [path.relative_to(dataset.root) for path in filter(is_lfs_pointer, files)]):
        return ""
    return f"{len(pointers)} of its files, such as {pointers[0]}, are Git LFS pointers: {LFS_FIX}"


def count_problems(dataset: StoredDataset) -> Iterator[str]:
    """Those that show in the numbers of rows and episodes, which takes next to no time."""
    info, episodes = dataset.info, dataset.episodes
    frames = sum(episode.rows for episode in episodes.values())
    yield from (f"{name} is unreadable" for name in dataset.unreadable)
    for key, found in (("total_episodes", len(episodes)), ("total_frames", frames)):
        if info.get(key) != found:
            yield f"info.json has {key} {info.get(key)}, but there are {found}"
    for name, span in splits.items() if isinstance(splits := info.get("splits"), dict) else ():
        if (end := str(span).rpartition(":")[2]).isdecimal() and int(end) > len(dataset.listed):
            yield f"the split {name} is {span}, but {len(dataset.listed)} episodes are listed"
    if absent := sorted(dataset.listed.keys() - episodes.keys()):
        yield f"listed episodes have no data: {some(absent)}"
    for episode in episodes.values():
        if episode.listed.get("length") != episode.rows:
            length = episode.listed.get("length", "none")
            yield f"episode {episode.index} has {episode.rows} rows, but {length} are listed"


def _check_places(dataset: StoredDataset, faults: Faults) -> None:
    counts = Counter(row["episode_index"] for row in dataset.listing)
    for position, row in enumerate(dataset.listing):
        if counts[index := row["episode_index"]] > 1:
            faults.add(index, "it is listed more than once")
        elif dataset.version == "v3.0" and index != position:
            faults.add(index, "its place in meta/episodes is not its index, which LeRobot expects")
    for episode in dataset.episodes.values():
        found = [str(path.relative_to(dataset.root)) for path in episode.files]
        if episode.listed and [name := dataset.data_file(episode)] != found:
            if name is None:
                faults.add(episode.index, "data_path in info.json does not give its table")
            else:
                state = "" if (dataset.root / name).is_file() else ", which does not exist"
                faults.add(episode.index, f"it is listed in {name}{state}, but lies in {found[-1]}")


def _task_problems(
    dataset: StoredDataset, tasks: list[tuple[object, object]] | None
) -> Iterator[str]:
    if tasks is None:
        yield "meta has no readable list of tasks"
        return
    if (total := dataset.info.get("total_tasks")) != len(tasks):
        yield f"info.json has total_tasks {total}, but {len(tasks)} are listed"
    indices = [index for index, _ in tasks]
    if len(set(indices)) < len(indices):
        yield "the list of tasks has a task_index twice"
    elif dataset.version == "v3.0" and indices != list(range(len(tasks))):
        yield "the tasks are not listed in the order of their task_index, which LeRobot expects"


def _statistics_problems(dataset: StoredDataset) -> Iterator[str]:
    """Training normalises by these."""
    if not (path := dataset.root / "meta/stats.json").is_file():
        return
    try:
        stats = read_json_object(path, "statistics")
    except WspError:
        yield "meta/stats.json is unreadable"
        return
    for key, feature in dataset.features.items():
        if not str(feature.get("dtype")).startswith("float") or key not in stats:
            continue
        try:
            values = np.array([stats[key][name] for name in ("mean", "std")], float)
            is_sized = values[0].size == np.prod(feature["shape"])
        except (KeyError, TypeError, ValueError):
            continue  # Not every version has those two.
        if not is_sized:
            yield f"stats.json has {values[0].size} values for {key}, of shape {feature['shape']}"
        elif not np.isfinite(values).all():
            yield f"stats.json has values for {key} that are not finite"
