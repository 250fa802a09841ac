"""The cabinet under an operator's commands."""

import numpy as np
import pytest

from support.physics import ROBOT, BlindBackend, BlindWorld, Rig
from support.product import wsp
from support.stacking import steps_along
from wsp_core.records import Pose
from wsp_data.episodes.files import EpisodeFiles
from wsp_data.episodes.scripted import write_scripted_episode
from wsp_sim.tasks import CONFIG
from wsp_sim.tasks.cabinet import rests_in_drawer


def test_the_drawer_is_pulled_by_its_handle_and_undo_puts_it_back():
    rig = Rig("put_object_cabinet")
    for axis, goal_m in enumerate(rig.now.objects[2].pose.xyz_m):
        for step in steps_along(axis, goal_m - rig.now.arm("left").tool_pose.xyz_m[axis]):
            rig.do("left", *step)
    rig.do("left", "close", 4)
    once, twice = (rig.do("left", "down").after for _ in range(2))
    assert twice.arm("left").holding == "drawer"
    assert twice.objects[1].joint_positions[0] == pytest.approx(0.12, abs=0.002)
    assert "fail" not in {verdict.status for verdict in rig.verdicts}
    rig.take.undo()
    assert rig.shown == [once] and rig.do("left", "down").after == twice

    fresh = BlindWorld("put_object_cabinet", 0)
    fresh.arrange(rig.samples[-1][2])  # As `wsp render` does.
    assert fresh.sample().objects[2].pose.xyz_m == pytest.approx(twice.objects[2].pose.xyz_m)


@pytest.mark.parametrize(
    ("xyz_m", "inside"),
    [
        ((0.05, 0.15, 0.031), True),
        ((0.05, 0.15, 0.02), False),  # On the table.
        ((0.05, 0.15, 0.105), False),  # On the cabinet.
        ((0.16, 0.15, 0.031), False),
        ((0.05, 0.03, 0.031), False),
    ],
)
def test_a_block_counts_only_on_the_drawers_floor(xyz_m, inside):
    assert rests_in_drawer(Pose(xyz_m=(0, 0, 0.045)), xyz_m, 0.04) is inside


def test_a_take_is_replayed_and_made_into_a_release(tmp_path):
    task, episode_root = "put_object_cabinet", tmp_path / "episodes"
    actions = BlindBackend(task, 2).reference("").actions
    blank = [np.zeros((16, 16, 3), np.uint8)] * len(actions)  # Drawing them takes long.
    files = EpisodeFiles(episode_root / "data" / task / CONFIG, 2)
    write_scripted_episode(files, ROBOT, actions, blank, "")
    (tmp_path / "script.txt").write_text("right open 2\nright lift 4\n")
    small = ("--cameras", "head_camera", "--head-camera-size", "64x48", "--frame-id", 46)
    driven = wsp(
        *("drive", tmp_path / "script.txt", "--episode-id", "put_object_cabinet__000002", *small),
        *("--bag-root", tmp_path / "bags", "--episode-root", episode_root, "--json"),
    ).json
    assert driven["success"] and wsp("replay", driven["bag"], "--json").json["identical"]

    flags = ("--task", task, "--quotas", "0,1", "--no-video", "--json")
    done = wsp("release", *flags, "--sources", tmp_path / "bags", "--out", tmp_path / "out")
    assert done.json["bin_counts"] == [0, 1], done.stderr
    listed = (tmp_path / "out/meta/episodes.jsonl").read_text()
    assert '"source_type": "derived", "source": "put_object_cabinet__000002_2' in listed
