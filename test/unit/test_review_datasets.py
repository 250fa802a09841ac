"""The review page's reading of LeRobot datasets, in the forms that other people write them."""

import json
import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from support.commands import wsp
from wsp_data.export.lerobot.reader import StoredDataset
from wsp_data.review.datasets import review_dataset_episode

ROWS = [[0.0, 1.0], [2.0, 3.0]]
BOTH = ("observation.state", "action")


def write(root, columns, listed=None, episodes=1, **features):
    for name in ("data", "meta"):
        (root / name).mkdir(parents=True)
    for index in range(episodes):
        table = pa.table({**columns, "episode_index": [index] * 2, "task_index": [1, 1]})
        pq.write_table(table, root / f"data/{index}.parquet")
    features["task_index"] = {"dtype": "int64"}
    files = {
        "info.json": [{"codebase_version": "v2.1", "fps": 10, "features": features}],
        "episodes.jsonl": [{"episode_index": 0, **(listed or {})}],
        "tasks.jsonl": [{"task_index": 0, "task": "wait"}, {"task_index": 1, "task": "pick it"}],
    }
    for name, lines in files.items():
        (root / "meta" / name).write_text("\n".join(map(json.dumps, lines)))
    return root


def review(*arguments, **features):
    dataset = StoredDataset(write(*arguments, **features))
    return review_dataset_episode(dataset, dataset.episodes[0], None)


@pytest.mark.parametrize(
    "names",
    [["a", "b"], [["a", "b"]], {"motors": ["a", "b"]}, {"l": ["a"], "r": ["b"]}, {"b": 1, "a": 0}],
)
def test_names_in_any_form_pair_a_state_with_its_action(tmp_path, names):
    found = review(tmp_path, dict.fromkeys(BOTH, ROWS), **{key: {"names": names} for key in BOTH})
    assert found.channels["action[b]"] == [1, 3]
    assert found.plots[0]["channels"] == {"state": "observation.state[a]", "action": "action[a]"}


def test_numbered_motors_are_not_paired_by_position(tmp_path):
    features = {key: {"names": {"motors": ["motor_0", "motor_1"]}} for key in BOTH}
    found = review(tmp_path, dict.fromkeys(BOTH, ROWS), **features)
    assert found.facts["Paired by"] == "nothing, as no names match"


@pytest.mark.parametrize("listed", [{"tasks": ["pick it"]}, {"tasks": "pick it"}, {}])
def test_the_instruction_is_found_however_it_is_listed(tmp_path, listed):
    assert review(tmp_path, {}, listed).instruction == "pick it"


@pytest.mark.parametrize(
    ("values", "names", "said"),
    [
        ([0.0, math.nan], None, "no"),
        ([None, 1.0], None, "yes"),
        ([False, True], ["success"], "yes"),
        ([math.nan, math.nan], None, "not recorded"),
    ],
)
def test_success_is_read_from_the_values_that_are_there(tmp_path, values, names, said):
    found = review(tmp_path, {"next.success": values}, **{"next.success": {"names": names}})
    assert found.facts["Success"] == said


def test_an_empty_row_is_a_gap_and_a_problem(tmp_path):
    found = review(tmp_path, {"action": [None, [2.0, 3.0]]})
    assert found.channels["action[1]"] == pytest.approx([math.nan, 3], nan_ok=True)
    assert found.problems == ["action is empty in 1 of 2 rows"]


def test_a_picture_that_is_stored_as_numbers_is_named_and_not_plotted(tmp_path):
    depth = {"dtype": "uint16", "shape": [24, 32]}
    found = review(tmp_path, {"depth": [[[7] * 32] * 24] * 2}, depth=depth)
    assert found.facts["Too large to plot"] == "depth" and not found.plots


def test_a_damaged_table_spoils_only_its_own_episode(tmp_path):
    root = write(tmp_path / "dataset", {"action": ROWS}, episodes=2)
    with (root / "data/0.parquet").open("r+b") as file:
        file.write(b"PAR1" + b"\xff" * 20)
    done = wsp("view", root, "--publish", tmp_path / "site", "--json")
    assert (done.returncode, done.json["episodes"]) == (1, 1)
    assert "0.parquet is damaged: restore it" in done.stdout + done.stderr
