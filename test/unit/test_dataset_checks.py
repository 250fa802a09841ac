"""`wsp inspect` finds each way in which a dataset's files can disagree with its metadata."""

import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support import datasets
from support.commands import wsp
from support.lerobot_exports import export

KEY = "observation.images.head_camera"
TABLE, LISTING = "data/chunk-000/file-000.parquet", "meta/episodes/chunk-000/file-000.parquet"
VIDEO, TASKS = f"videos/{KEY}/chunk-000/file-000.mp4", "meta/tasks.parquet"


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    """Three episodes of six rows."""
    folder = tmp_path_factory.mktemp("checked")
    export(
        datasets.write_numbered_episodes(folder / "a/b", [11] * 3), "--fps", 10, out=folder / "out"
    )
    return folder / "out"


def cell(name, column, row, value):
    def spoil(root):
        table = pq.read_table(root / name).to_pydict()
        table[column][row] = value
        pq.write_table(pa.table(table), root / name)

    return spoil


def table(name, edit):
    return lambda root: pq.write_table(edit(pq.read_table(root / name)), root / name)


def info(*path, value, name="meta/info.json"):
    def spoil(root):
        found = document = json.loads((root / name).read_text())
        for key in path[:-1]:
            found = found[key]
        found[path[-1]] = value
        (root / name).write_text(json.dumps(document))

    return spoil


def video(count, fps=10, size_px=(96, 64)):
    return lambda root: datasets.write_video(
        root / VIDEO, [datasets.numbered(0, size_px)] * count, fps
    )


FAULTS = {
    "episode 1: index is not its row in the dataset, from row 2": cell(TABLE, "index", 8, 0),
    "episode 2: frame_index is not its row": cell(TABLE, "frame_index", 12, 1),
    "episode 0: timestamp is not its row over 10 fps, from row 3": cell(
        TABLE, "timestamp", 3, 0.301
    ),
    "episode 0: action has values that are missing": cell(TABLE, "action", 0, [np.inf] * 14),
    "episode 1: action has rows that are empty or differ": cell(TABLE, "action", 7, [0.0]),
    "episode 1: observation.state has rows that are empty": cell(
        TABLE, "observation.state", 7, None
    ),
    "episode 2: its task_index -1 is in no list": cell(TABLE, "task_index", 17, -1),
    "episode 0: its rows have the task 'Task 1'": cell(TABLE, "task_index", 0, 1),
    "there is no column action": table(TABLE, lambda t: t.drop_columns("action")),
    "the column extra is not among": table(TABLE, lambda t: t.append_column("extra", t["index"])),
    "episode 1: it is listed as rows 5 to 12": cell(LISTING, "dataset_from_index", 1, 5),
    "episode 1: it is listed in data/chunk-004": cell(LISTING, "data/chunk_index", 1, 4),
    "episode 1 has 6 rows, but 7 are listed": cell(LISTING, "length", 1, 7),
    "episode 0: it is listed more than once": cell(LISTING, "episode_index", 1, 0),
    "episodes 0, 2: its place in meta/episodes": table(LISTING, lambda t: t.take([2, 1, 0])),
    f"episode 1: its span of {KEY} overlaps": cell(LISTING, f"videos/{KEY}/from_timestamp", 1, 0.4),
    f"episode 2: {KEY} has no frame at the time": cell(
        LISTING, f"videos/{KEY}/from_timestamp", 2, 1.21
    ),
    f"episode 0: its span of {KEY} lasts 0.9 s": cell(
        LISTING, f"videos/{KEY}/to_timestamp", 0, 0.9
    ),
    f"the video {KEY} is missing for episodes 2": cell(LISTING, f"videos/{KEY}/file_index", 2, 9),
    f"episode 2: it has 6 rows, but {KEY} has 4 frames": video(16),
    f"but {KEY} has 18 frames": video(54, fps=30),
    "is 48 wide and 32 high": video(18, size_px=(48, 32)),
    f"the video {KEY} is unreadable": lambda root: (root / VIDEO).write_bytes(b""),
    "is declared as av1, but is h264": info("features", KEY, "info", "video.codec", value="av1"),
    "action has 2 names for 14 values": info("features", "action", "names", value=["a", "b"]),
    "is declared as int64, but has fractions": info(
        "features", "timestamp", "dtype", value="int64"
    ),
    "timestamp is not its row over 30 fps": info("fps", value=30),
    "data_path in info.json does not give": info("data_path", value="{nothing}"),
    "total_tasks 9, but 3 are listed": info("total_tasks", value=9),
    "no readable list of tasks": lambda root: (root / TASKS).unlink(),
    "not listed in the order of their task_index": table(TASKS, lambda t: t.take([1, 0, 2])),
    "stats.json has values for action": info(
        "action", "std", value=[np.nan] * 14, name="meta/stats.json"
    ),
    f"{TABLE} is unreadable": lambda root: (root / TABLE).write_bytes(b"PAR1"),
}


def test_a_sound_dataset_has_no_problem(sound):
    assert wsp("inspect", sound, "--json").json["problems"] == []


@pytest.mark.parametrize("said", FAULTS)
def test_each_fault_is_named(sound, tmp_path, said):
    FAULTS[said](root := shutil.copytree(sound, tmp_path / "copy"))
    done = wsp("inspect", root, "--json")
    assert done.returncode == 1 and said in "\n".join(done.json["problems"])
