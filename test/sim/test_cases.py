"""The small public inputs in `cases`, each with the result that its README calls right.

Those about audits are in test_audit_labels.py, and those that need a graph in test_driven_cases.py.
"""

import csv
import json
import shutil
from types import SimpleNamespace as Fields

import numpy as np
import pytest

from support import foreign
from support.commands import wsp
from support.datasets import stored_depths_mm
from support.gantries import take_info
from support.product import shared
from wsp.settings.configuration import find_config, read_config
from wsp_core.inputs.devices import InputOptions
from wsp_core.inputs.joysticks import JoyInput

CAMERA = "/camera/image_raw/compressed"


@pytest.fixture
def case(request, tmp_path, monkeypatch):
    monkeypatch.chdir(
        folder := shutil.copytree(shared(f"cases/{request.param}"), tmp_path / "case")
    )
    return folder


def cases(*names):
    return pytest.mark.parametrize("case", names, indirect=True)


def with_results(names, *rows):
    return pytest.mark.parametrize(["case", *names], rows, indirect=["case"])


def export(case, *flags):
    flags = ("--mapping", "mapping.yaml", "--out", "out", "--workers", 1, "--json", *flags)
    return foreign.read_export(wsp("export", "lerobot", "bag", *flags), case / "out")


def assert_in_step(found, first_s=0.0, fps=30, slack_s=0.05):
    """The pictures are grey 20 + 50 t, and so tell their time as the joints do."""
    times_s = first_s + np.arange(len(found.state)) / fps
    assert found.state == pytest.approx(np.array([*map(foreign.joints_at, times_s)]), abs=0.01)
    assert [(rgb.mean() - 20) / 50 for rgb in found.pictures] == pytest.approx(times_s, abs=slack_s)


@with_results(
    ["rows"],
    *((name, 120) for name in ("field_position_reordered", "joints_from_two_publishers")),
    *(("mac_sidecar_bag", 120), ("numbered_joints", 120)),
)
def test_an_ordinary_bag_is_exported_whole(case, rows):
    assert_in_step(found := export(case), slack_s=0.1)
    assert (len(found.state), found.warnings) == (rows, [])
    assert wsp("inspect", "bag").returncode == 0


@with_results(
    ["rows", "first_s", "said"],
    ("camera_clock_steps_back", 120, 0, [CAMERA, "go back by 1.00 s at 2.00 s", "time: log"]),
    ("one_stamp_far_ahead", 120, 0, [CAMERA, "1 message at 1.00 s passed over", "3600.0 s"]),
    ("camera_stops", 30, 0, [CAMERA, "ends at 1.00 s", "3.0 s"]),
    ("nan_at_start", 118, 0.06, ["/joint_states", "3 messages from 0.00 s", "not finite"]),
)
def test_a_faulty_stream_is_named_and_the_rows_stay_right(case, rows, first_s, said):
    assert_in_step(found := export(case), first_s, slack_s=0.1)
    assert len(found.state) == rows
    assert [words for words in said if words not in found.warnings[0]] == []


@cases("sqlite_gripper_command")
def test_an_sqlite_bag_with_a_grippers_command_is_exported(case):
    assert_in_step(found := export(case), slack_s=0.1)
    assert len(found.state) == 60 and [w for w in found.warnings if "10.0 Hz" not in w] == []


@cases("joint_states_gap")
def test_a_gap_is_named(case):
    assert export(case).warnings[0].startswith("/joint_states has a gap of 2.0 s from 1.00 s")


@cases("camera_15_fps")
def test_a_cameras_own_rate_repeats_no_frame(case):
    found = export(case, "--fps", 15)
    assert (len(found.pictures), found.warnings) == (60, [])
    assert (np.diff([rgb.mean() for rgb in found.pictures]) > 1).all()


@cases("trajectory_many_points")
def test_a_trajectory_is_followed(case):
    assert export(case).action[:, 0] == pytest.approx(0.5 + 0.1 * np.arange(1, 121) / 30, abs=0.001)


@cases("whole_pose_field")
def test_a_whole_pose_is_seven_values(case):
    assert export(case).action == pytest.approx(np.tile([0.1, 0.2, 0.3, 0, 0, 0.6, 0.8], (120, 1)))


@cases("yuyv_camera")
def test_a_webcams_red_is_red(case):
    pictures = np.array(export(case).pictures)
    assert len(pictures) == 120 and np.abs(pictures - np.array([255, 0, 0])).max() < 8


@cases("compressed_depth")
def test_depth_stays_depth(case):
    export(case)
    depths_mm = stored_depths_mm(case / "out", "observation.images.depth")
    assert len(depths_mm) == 120 and np.abs(depths_mm - 2000).max() <= 2


@cases("robot_take_behind_real_time")
def test_a_take_far_behind_real_time_is_left_out(case):
    done = wsp("export", "lerobot", "bag", "--out", "out", "--json")
    assert done.returncode == 1 and "behind real time" in done.json["skipped"][0]["message"]


@with_results(
    ["said"],
    ("wrong_data_file_index", ["episode 1: it is listed in", "episode 2:", "does not exist"]),
    ("episodes_share_video_frames", ["episode 2: its span of observation.images.top"]),
    ("timestamps_restart", ["episode 1: timestamp", "episode 1: frame_index"]),
    ("unknown_task_index", ["episode 2: its task_index"]),
    ("nan_in_state", ["episode 1: observation.state"]),
    ("declared_shape_differs", ["action is declared with the shape [4], but has [3]"]),
)
def test_inspect_names_a_datasets_fault(case, said):
    done = wsp("inspect", "dataset")
    assert (done.returncode, [words for words in said if words not in done.stdout]) == (1, [])


@cases("lfs_pointers")
def test_a_clone_without_its_large_files_has_one_problem(case):
    (problem,) = wsp("inspect", "dataset", "--json").json["problems"]
    assert "git lfs pull" in problem and "git lfs pull" in wsp("quality", "dataset").stderr
    for name in ("bag_0.mcap", "bag_0.db3", "episode0.hdf5"):
        shutil.copy(next(case.rglob("*.parquet")), name)
        assert "is a Git LFS pointer" in wsp("inspect", name).stderr


@with_results(
    ["name", "said"],
    ("ros1_bag", "gripper.bag", "is a ROS 1 bag: convert it with rosbags-convert"),
    ("ros1_bag", ".", "is a ROS 1 bag"),
    (
        "robomimic_hdf5",
        "demo.hdf5",
        "no RoboTwin episode: it holds 2 demonstrations in robomimic's",
    ),
)
def test_a_file_of_another_kind_is_named(case, name, said):
    for command in (["inspect"], ["export", "lerobot", "--out", case.parent / "out"]):
        done = wsp(*command, name)
        assert done.returncode == 2 and said in done.stderr


@cases("value_name_repeated")
def test_a_repeated_name_costs_no_other_its_pair(case):
    wsp("view", "dataset", "--publish", "site")
    plots = json.loads((case / "site/episodes/0/episode.json").read_text())["plots"]
    assert [plot["name"] for plot in plots if len(plot["channels"]) == 2] == foreign.NAMES


@cases("limits_twice")
def test_a_second_block_of_limits_is_refused(case):
    done = wsp("drive", "script.txt", "--robot", "mock:robot.yaml")
    assert done.returncode == 2 and "the key 'limits' is also on line" in done.stderr


@cases("operator_with_leading_zero")
def test_an_operators_number_stays_as_written(case):
    assert read_config(case / "teleop.yaml")["operator_name"] == "010"


@cases("trigger_never_touched")
def test_the_gripper_stays_when_the_only_touched_trigger_is_let_go(case):
    joy, speeds = JoyInput(InputOptions(find_config("joy", "gamepad"), frozenset())), []
    for row in csv.DictReader((case / "joy.csv").read_text().splitlines()):
        axes = [float(row.get(f"axis_{n}", 0)) for n in range(8)]
        header = Fields(stamp=Fields(sec=0, nanosec=0), frame_id="")
        joy.observe("joy", message := Fields(header=header, axes=axes, buttons=[0] * 11))
        speeds.append(joy.read("joy", message, take_info("continuous")).intents[0].gripper_per_s)
    assert speeds == [0, -1, 0]
