"""A humanoid's bag, for the commands that take any bag."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup as setting
from wsp.workflows.replaying import Divergence
from wsp_core.io.progress import progress
from wsp_core.records import ObjectState
from wsp_core.robot import Camera
from wsp_core.world import RgbImage, Sample
from wsp_data.review.episode import ReviewEpisode
from wsp_data.sources.episode_data import EpisodeData, Sampling
from wsp_humanoid import g1
from wsp_humanoid.data.episode_data import clip_of_humanoid
from wsp_humanoid.data.review import reel_of_humanoid
from wsp_humanoid.data.take import load_humanoid_take


class Stored:
    def __init__(self, path: Path) -> None:
        take = self._take = load_humanoid_take(path)
        self.take_id = take.info.take_id
        self.source_type: str = take.source_type
        self.valid = not take.problems() and take.steps[-1].mode != "fallen"

    def summary(self) -> dict[str, Any]:
        take = self._take
        return {
            "take_id": self.take_id,
            "state": take.recording_state,
            "source_type": self.source_type,
            **take.score(),
            "problems": take.problems(),
        }

    def replay(self) -> dict[str, Any]:
        """The recorded joint targets and pushes determine the physics, with no policy."""
        take, divergence = self._take, Divergence()
        take.require_whole()
        world = setting.build_world(take.info.start_pose_rad)
        for step in progress(take.steps, len(take.steps)):
            if step.tick:
                world.advance(step.targets_rad, step.hand_forces_n)
            divergence.compare(step.tick, _sample(world.state()), _sample(step.state))
        return divergence.report(take.steps[-1].tick, take.info.versions, setting.versions())

    def reel(self) -> ReviewEpisode:
        return reel_of_humanoid(self._take)

    def clip(self, cut: Sampling, settings: Settings) -> EpisodeData:
        return clip_of_humanoid(self._take, cut, partial(draw, settings), valid=self.valid)


def draw(settings: Settings, camera: Camera, states: Sequence[g1.State]) -> Iterator[RgbImage]:
    setting.renderer(settings)
    world = setting.build_world(g1.DEFAULT_POSE_RAD, camera)
    for state in states:
        world.arrange(state)
        yield world.render()


def _sample(state: g1.State) -> Sample:
    pelvis = ObjectState(
        role="root",
        name="the pelvis",
        pose=state.root,
        linear_velocity_m_s=state.linear_velocity_m_s,
        angular_velocity_rad_s=state.angular_velocity_rad_s,
    )
    return Sample(
        [*g1.JOINT_NAMES], state.joints_rad.tolist(), state.joints_rad_s.tolist(), (pelvis,)
    )
