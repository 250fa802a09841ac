"""A humanoid's bag, with the abilities that need wsp's settings or its replay report."""

from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup
from wsp.workflows.replaying import Divergence
from wsp.workflows.sources import ReplayReport
from wsp_core.io.progress import progress
from wsp_core.records import ObjectState
from wsp_core.world import Sample
from wsp_humanoid import g1
from wsp_humanoid.data.source import HumanoidSource
from wsp_humanoid.sim.startup import build_world, check_render_preset


class HumanoidBag(HumanoidSource):
    """The source that the registry lists as `humanoid_bag`."""

    _settings = Settings()

    def configure(self, settings: Settings) -> None:
        """Keeps the settings, which say how to draw."""
        self._settings = settings

    def replay(self) -> ReplayReport:
        """Runs the recorded joint targets and pushes, which decide the physics with no policy."""
        take, divergence = self.take, Divergence()
        take.require_whole()
        world = build_world(take.info.start_pose_rad)
        for step in progress(take.steps, len(take.steps)):
            if step.tick:
                world.advance(step.targets_rad, step.hand_forces_n)
            divergence.compare(step.tick, _sample(world.state()), _sample(step.state))
        return divergence.report(take.last_tick, take.info.versions, setup.versions())

    def _prepare_renderer(self) -> str:
        check_render_preset(self._settings.render_preset)
        return setup.renderer(self._settings)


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
