"""Gives `lerobot-eval` the choice `--env.type=wsp`, once it has discovered this package."""

from dataclasses import dataclass, field
from typing import Any

from lerobot.configs.types import FeatureType, PolicyFeature
from lerobot.envs.configs import EnvConfig

from wsp_gym import ENV_ID
from wsp_gym.environment import TaskEnv


@EnvConfig.register_subclass("wsp")
@dataclass
class WspEnvConfig(EnvConfig):  # type: ignore[misc]  # LeRobot is not there to be checked.
    """Its fields are the arguments of `TaskEnv`, and `settings` has any further ones."""

    task: str = "stack_blocks_two"
    fps: int = 10
    max_seconds: float = 60.0
    embodiment: str = ""
    dataset: str = ""  # The one that the policy was trained on, which gives its cameras.
    settings: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        with TaskEnv(**self.gym_kwargs) as environment:
            spaces: Any = environment.observation_space
            self._add("action", "action", FeatureType.ACTION, environment.action_space)
        self._add("agent_pos", "observation.state", FeatureType.STATE, spaces["agent_pos"])
        if poses := spaces.get("environment_state"):
            self._add("environment_state", "observation.environment_state", FeatureType.ENV, poses)
        for name, space in spaces["pixels"].items():
            self._add(f"pixels/{name}", f"observation.images.{name}", FeatureType.VISUAL, space)

    def _add(self, key: str, feature: str, kind: Any, space: Any) -> None:
        self.features[key], self.features_map[key] = PolicyFeature(kind, space.shape), feature

    @property
    def package_name(self) -> str:
        """What LeRobot imports, to have the environment registered."""
        return "wsp_gym"

    @property
    def gym_id(self) -> str:
        """One id serves every task."""
        return ENV_ID

    @property
    def gym_kwargs(self) -> dict[str, Any]:
        """For `TaskEnv`."""
        own = {name: getattr(self, name) for name in ("task", "fps", "max_seconds")}
        given = {"embodiment": self.embodiment, "policy_dataset": self.dataset}
        return {**own, "render_mode": "rgb_array", **given, **self.settings}
