"""The cabinet under an operator's commands."""

import numpy as np
import pytest

from support.commands import wsp
from support.physics import ROBOT, BlindWorld, Rig, expert_actions
from support.stacking import steps_along
from wsp import Session
from wsp_data.episodes.files import EpisodeFiles
from wsp_data.episodes.scripted import write_scripted_episode
from wsp_sim.tasks import CONFIG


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


@pytest.mark.slow
def test_a_take_is_replayed_and_made_into_a_release(tmp_path):
    task, episode_root = "put_object_cabinet", tmp_path / "episodes"
    actions = expert_actions(task, 2)
    blank = [np.zeros((16, 16, 3), np.uint8)] * len(actions)  # Drawing them takes long.
    files = EpisodeFiles(episode_root / "data" / task / CONFIG, 2)
    write_scripted_episode(files, ROBOT, actions, blank, "")
    small = {"cameras": "head_camera", "head_camera_size": "64x48"}
    with Session(bag_root=tmp_path / "bags", episode_root=episode_root, **small) as session:
        session.start_take("put_object_cabinet__000002", 46)
        session.step("right", "open", 2)
        assert session.step("right", "lift", 4).after.outcome is True
        bag = session.finish()
    assert wsp("replay", bag, "--json").json["identical"]

    flags = ("--task", task, "--quotas", "0,1", "--no-video", "--workers", 1, "--json")
    done = wsp("release", *flags, "--sources", tmp_path / "bags", "--out", tmp_path / "out")
    assert done.json["bin_counts"] == [0, 1], done.stderr
    listed = (tmp_path / "out/meta/episodes.jsonl").read_text()
    assert '"source_type": "derived", "source": "put_object_cabinet__000002_2' in listed
