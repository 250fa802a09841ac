"""The Gymnasium environment."""

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import wsp
from support.policies import episodes_of
from wsp.backends import open_backend
from wsp.settings.configuration import resolve
from wsp_gym.simulator import SimulatorError

ENV_ID = "wsp_gym:wsp/Task-v0"
SMALL = {"cameras": "head_camera", "head_camera_size": "64x48"}

pytestmark = pytest.mark.slow


@pytest.mark.filterwarnings("ignore:.*symmetric and normalized")  # Actions are an export's.
def test_it_passes_gymnasiums_checker():
    with gymnasium.make(ENV_ID, render_mode="rgb_array", max_seconds=0.2, **SMALL) as env:
        check_env(env.unwrapped)
        state = env.reset(seed=3)[0]["agent_pos"]
        with pytest.raises(SimulatorError, match="not all finite"):
            env.step(state * np.nan)
        assert [env.step(state)[3] for _ in range(2)] == [False, True]


def test_an_experts_actions_earn_the_reward_and_leave_a_take(tmp_path, episode_root):
    backend = open_backend(resolve(None, {"episode_root": episode_root}))
    video = backend.reference("stack_blocks_two__0").video
    wsp.export(video.parents[1] / "data/episode0.hdf5", tmp_path / "out", fps=10)
    actions = iter([*(rows := episodes_of(tmp_path / "out")[0]["action"]), *[rows[-1]] * 9])
    with gymnasium.make(ENV_ID, bag_root=tmp_path / "bags", **SMALL) as env:
        env.reset(seed=0)
        while not (step := env.step(next(actions)))[2]:
            assert step[1] == 0
    assert (step[1], step[4]) == (1, {"is_success": True, "scene": 0})
    (take,) = wsp.takes(tmp_path / "bags")
    assert (take.success, take.status, take.source_type) == (True, "passed", "policy_checkpoint")


def test_a_wrong_task_or_python_is_named():
    with pytest.raises(SimulatorError, match="did you mean stack_blocks_two"):
        gymnasium.make(ENV_ID, task="stack_block_two")
    with pytest.raises(SimulatorError, match="set WSP_PYTHON"):
        gymnasium.make(ENV_ID, wsp_python="/absent/python")
