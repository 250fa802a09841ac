"""The episode that `wsp drive` records on a robot."""

import pytest
import yaml

from support.commands import wsp
from support.product import ROOT
from wsp_core.errors import WspError


@pytest.mark.parametrize(
    ("tasks", "flags", "episode"),
    [
        ({}, [], "demonstration__000000"),
        ({"pour": "", "stack_blocks_three": ""}, [], "pour__000000"),
        ({}, ["--episode-id", "stack_blocks_three__000000"], "stack_blocks_three__000000"),
        ({"pour": ""}, ["--config", "lab.yaml"], "wipe__000002"),
    ],
)
def test_it_is_the_first_task_unless_one_is_chosen(tmp_path, monkeypatch, tasks, flags, episode):
    async def supervise(_nodes, settings, _work):
        raise WspError(settings.episode_id)

    robot = yaml.safe_load((ROOT / "config/robots/widowx_ai_pair.yaml").read_text())
    robot = {key: value for key, value in (robot | {"tasks": tasks}).items() if value != {}}
    (tmp_path / "robot.yaml").write_text(yaml.safe_dump(robot, sort_keys=False))
    (tmp_path / "lab.yaml").write_text("episode_id: wipe__000002")
    (tmp_path / "script").write_text("left lift")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("wsp.supervisor.supervise", supervise)
    done = wsp("drive", "script", "--robot", "mock:robot.yaml", *flags, "--json")
    assert done.json["error"] == episode
