"""A take of arms, with the abilities that build its world again."""

import re
import weakref
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wsp.backends import Backend, backend_of_take, world_of_take
from wsp.settings.installation import versions
from wsp.settings.models import Settings, size_px
from wsp.settings.parameters import PARAMETERS
from wsp.workflows.replaying import Divergence
from wsp.workflows.sources import ReplayReport
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.robot import CameraChoice
from wsp_core.takes import TakeInfo
from wsp_core.world import Sample, World
from wsp_data.sources.arm_bag import ArmBag
from wsp_data.sources.episode_data import Sampling
from wsp_sim.rendering.states import RecordedScene, draw_states

if TYPE_CHECKING:
    from wsp_data.sources.arm_sampling import DrawnCamera

# Starting one is slow, so a process keeps them from one take to the next.
_backends: dict[tuple[str, str, Settings], Backend] = {}


def _backend(info: TakeInfo, settings: Settings) -> Backend:
    if (key := (info.backend, info.episode.config, settings)) not in _backends:
        _backends[key] = backend_of_take(info, settings, pictures=True)
    return _backends[key]


class SimulatedTake(ArmBag):
    """No simulator starts until one is needed. For a real robot's take, that raises `WspError`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._settings = Settings()
        self._worlds: dict[str, World] = {}

    def configure(self, settings: Settings) -> None:
        """Keeps the settings, which say how to draw and where RoboTwin is."""
        self._settings = settings

    def replay(self) -> ReplayReport:
        """Needs no renderer in the built-in world."""
        from wsp.session.take_setup import set_up_again
        from wsp_core.control.history import advance_as_recorded
        from wsp_core.io.progress import progress

        take, info, divergence = self.take, self.take.info, Divergence()
        backend = backend_of_take(info, self._settings, pictures=False)
        setup, count = set_up_again(backend, info), take.last_tick // SAMPLE_TICKS + 1
        previous = setup.targets
        with closing(setup.world) as world:
            for tick, targets, recorded in progress(take.samples(), count):
                if tick:
                    advance_as_recorded(world, info, tick, previous, targets)
                previous = targets
                divergence.compare(tick, world.sample(), recorded)
        return divergence.report(take.last_tick, info.versions, versions() | backend.versions())

    def scene(self, cameras: Sequence[str], size: str) -> RecordedScene[Sample]:
        """Without a `size`, each camera has its usual one. The caller closes the world."""
        take, sides_px = self.take, size_px(size or "auto")
        backend = _backend(take.info, self._settings)
        world = world_of_take(backend, take.info, CameraChoice(cameras, sides_px, sides_px))
        return RecordedScene(
            world,
            backend.renderer,
            world.robot.cameras,
            take.last_tick,
            lambda every_ticks: (sample for _, _, sample in take.samples(every_ticks)),
            lambda name: next(c.optical_pose for c in world.survey().cameras if c.name == name),
        )

    def _drawn_camera(self, name: str, sampling: Sampling) -> "DrawnCamera":
        for camera in self._world_for(sampling).robot.cameras:
            if camera.name == name:
                return camera, lambda samples: draw_states(self._world_for(sampling), samples, name)
        raise WspError(f"the scene of {self.take.info.take_id} has no {name}: leave it out")

    def _world_for(self, sampling: Sampling) -> World:
        """Drawn as the take was, unless the sampling says otherwise. It closes with the source."""
        if (key := sampling.model_dump_json()) not in self._worlds:
            info, recorded = self.take.info, self.take.info.robot.camera_choice
            own = [p for p in ("fast", "shadows", "rt") if p in re.findall(r"\w+", info.renderer)]
            preset = sampling.render_preset or next(iter(own), "auto")
            backend = _backend(
                info,
                replace(self._settings, render_preset=PARAMETERS["render_preset"].check(preset)),
            )
            size = size_px(sampling.size or "auto")
            choice = CameraChoice(
                sampling.cameras or recorded.names,
                size or recorded.head_size_px,
                size or recorded.wrist_size_px,
            )
            world = self._worlds[key] = world_of_take(backend, info, choice)
            weakref.finalize(self, world.close).atexit = False
        return self._worlds[key]
