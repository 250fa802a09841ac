"""One of wsp's tasks as a Gymnasium environment."""

import math
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from wsp_gym.simulator import Simulator

_SEEDS = 10**9
_IMAGES = "observation.images."
_VECTORS = {"observation.state": "agent_pos", "observation.environment_state": "environment_state"}
_LARGEST = 1000.0  # Measured values can pass a joint's limit, and objects can leave the table.


class TaskEnv(gymnasium.Env[dict[str, Any], NDArray[np.float32]]):
    """Its observations and actions are the rows of a LeRobot export, as `wsp eval` has them.

    An observation has `agent_pos`, `pixels` by camera and, with `policy_object_poses`,
    `environment_state`. An action has each arm's joint targets in radians and then its gripper's,
    from 0 (shut) to 1 (open). The reward is 1 when the task succeeds, which ends the episode.
    `reset(seed=n)` gives the task's scene n. Ctrl-C takes effect once the running call has ended,
    so the environment can be used afterwards.

    Args:
        task: Its name or its file.
        fps: Steps a second, up to 50.
        max_seconds: Of the task's own time, after which an episode is truncated.
        render_mode: `rgb_array` gives the head camera's picture.
        wsp_python: The Python that wsp is installed in. By default `WSP_PYTHON`, or this one.
        **settings: Those of `wsp.Session`. Only with a `bag_root` are the episodes kept as takes.

    Raises:
        SimulatorError: wsp refuses the task, a setting or an action, or is not installed.
    """

    metadata: dict[str, Any] = {"render_modes": ["rgb_array"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        task: str = "stack_blocks_two",
        fps: float = 10,
        max_seconds: float = 60.0,
        render_mode: str | None = None,
        wsp_python: str = "",
        **settings: Any,
    ) -> None:
        self.task, self.render_mode = task, render_mode
        self.metadata = self.metadata | {"render_fps": fps}
        self._max_episode_steps, self._steps = math.ceil(max_seconds * fps - 1e-9), 0
        self._simulator = Simulator(wsp_python)
        try:
            robot, _ = self._simulator.ask(open=settings | {"task": task, "policy_fps": fps})
            first, _ = self._observe(reset=0)
        except BaseException:
            self.close()
            raise
        low, high = np.array(robot["limits"], np.float32).T
        self.action_space = spaces.Box(low, high)
        pixels = {n: spaces.Box(0, 255, a.shape, np.uint8) for n, a in first.pop("pixels").items()}
        vectors = {name: spaces.Box(-_LARGEST, _LARGEST, a.shape) for name, a in first.items()}
        self.observation_space = spaces.Dict({**vectors, "pixels": spaces.Dict(dict(pixels))})

    def _observe(self, **request: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        answer, arrays = self._simulator.ask(**request)
        self.task_description: str = answer.pop("prompt")
        pixels = {k.removeprefix(_IMAGES): a for k, a in arrays.items() if k.startswith(_IMAGES)}
        self._picture = next(iter(pixels.values()))
        vectors = {name: arrays[key] for key, name in _VECTORS.items() if key in arrays}
        return vectors | {"pixels": pixels}, answer

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Starts the scene of this seed, or without one, a scene drawn at random."""
        super().reset(seed=seed)
        self._steps = 0
        scene = self.np_random.integers(_SEEDS) if seed is None else seed % _SEEDS
        return self._observe(reset=int(scene))

    def step(
        self, action: NDArray[np.float32]
    ) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        """Reaches for the action until the next row. `info` has `is_success` and the `scene`."""
        observation, info = self._observe(act=np.asarray(action, float).tolist())
        self._steps += 1
        success = info["is_success"]
        is_over = self._steps >= self._max_episode_steps and not success
        return observation, float(success), success, is_over, info

    def render(self) -> Any:
        """The head camera's latest picture, as height x width x 3 bytes."""
        return self._picture.copy() if self.render_mode else None

    def close(self) -> None:
        """Ends the simulator."""
        self._simulator.close()
