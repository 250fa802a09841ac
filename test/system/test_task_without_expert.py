"""A lab's task that has no expert, through the graph."""

import os

from support import commands
from support.lab import PUSH, install_lab
from support.product import SMALL, Teleop, wait_until, wsp

EPISODE = "push_cube__001234"


def with_lab(folder):
    paths = (str(install_lab(folder)), os.environ.get("PYTHONPATH", ""))
    return {"PYTHONPATH": os.pathsep.join(filter(None, paths))}


def test_its_take_validates_replays_and_exports_where_the_task_is_not_installed(tmp_path):
    (tmp_path / "script.txt").write_text("\n".join(" ".join(map(str, step)) for step in PUSH))
    done = wsp(
        *("drive", tmp_path / "script.txt", "--episode-id", EPISODE, *SMALL, "--json"),
        *("--bag-root", tmp_path / "bags", "--episode-root", tmp_path / "episodes"),
        env=with_lab(tmp_path),
    )
    assert done.returncode == 0 and done.json["success"], done.stderr
    assert not (tmp_path / "episodes").exists()

    bag = done.json["bag"]
    assert commands.wsp("replay", bag, "--json").json["identical"]
    for line in (
        ("validate", bag),
        ("export", "task3", bag, "--out", tmp_path / "task3", "--allow-scripted"),
        ("export", "lerobot", bag, "--out", tmp_path / "lerobot"),
        ("inspect", tmp_path / "lerobot"),
    ):
        done = commands.wsp(*line)
        assert done.returncode == 0, done.stdout + done.stderr


def test_the_console_lists_it_and_opens_its_take(tmp_path):
    root, env = tmp_path / "episodes", with_lab(tmp_path)
    with Teleop(tmp_path, root, *SMALL, env=env, episode=EPISODE) as teleop:
        assert teleop.get("api/scenes")["tasks"][-1]["label"] == "Push a cube"
        episode = teleop.get(f"api/episodes/{EPISODE}")
        assert (episode["instruction"], episode["video"]) == ("Push the cube to the right.", "")
        assert wait_until(lambda: list(teleop.bag_root.glob(f"{EPISODE}_*")), "the take's bag")
    assert not root.exists()
