"""A take of arms, with the abilities that build its world again."""

import re
import weakref
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from wsp.backends import Backend, backend_of_take, world_of_take
from wsp.settings.installation import versions
from wsp.settings.models import Settings, size_px
from wsp.settings.parameters import PARAMETERS
from wsp.workflows.replaying import Divergence
from wsp.workflows.sources import ReplayReport
from wsp_core.assets import take_from_bag
from wsp_core.cameras import CameraChoice
from wsp_core.clock import SAMPLE_TICKS
from wsp_core.errors import WspError
from wsp_core.looks import Look, Randomization
from wsp_core.plugins import BUILT_IN
from wsp_core.records import Pose
from wsp_core.scene import SceneSpec
from wsp_core.takes import TakeInfo
from wsp_core.world import Sample, World
from wsp_data.sources.arm_bag import ArmBag
from wsp_data.sources.episode_data import Sampling
from wsp_sim import tasks
from wsp_sim.rendering.states import RecordedScene, arranged, draw_states

if TYPE_CHECKING:
    from wsp_data.sources.arm_sampling import DrawnCamera

# Starting one is slow, so a process keeps them from one take to the next.
_backends: dict[tuple[str, str, str, Settings], Backend] = {}


class SimulatedTake(ArmBag):
    """No simulator starts until one is needed. For a real robot's take, that raises `WspError`."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._settings = Settings()
        self._worlds: dict[str, tuple[World, Look | None]] = {}

    def configure(self, settings: Settings) -> None:
        """Keeps the settings, which say how to draw and where RoboTwin is."""
        self._settings = settings

    def _unstored_scene(self, info: TakeInfo) -> SceneSpec | None:
        episode = info.episode
        if (
            info.scene
            or episode.config != tasks.CONFIG
            or tasks.TASKS.origin(episode.task) != BUILT_IN
        ):
            return None
        return tasks.scene_of(tasks.find_task(episode.task), episode.seed)

    def replay(self) -> ReplayReport:
        """Needs no renderer in the built-in world."""
        from wsp.session.take_setup import set_up_again
        from wsp_core.control.history import advance_as_recorded
        from wsp_core.io.progress import progress

        take, info, divergence = self.take, self.take.info, Divergence()
        take_from_bag(info.assets, take.bag.folder)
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

    def scene(
        self, cameras: Sequence[str], size: str, randomization: Randomization | None = None
    ) -> RecordedScene[Sample]:
        """Without a `size`, each camera has its usual one. The caller closes the world."""
        take, sides_px = self.take, size_px(size or "auto")
        backend = self._backend(self._settings)
        look = backend.random_look(take.info, randomization) if randomization else None
        world = world_of_take(backend, take.info, CameraChoice(cameras, sides_px, sides_px), look)
        object_mask = getattr(world, "object_mask", None)
        return RecordedScene(
            world,
            backend.renderer,
            world.robot.cameras,
            take.last_tick,
            lambda every_ticks: (sample for _, _, sample in take.samples(every_ticks)),
            partial(_optical_pose, world),
            look,
            ([item.role for item in world.sample().objects], object_mask) if object_mask else None,
        )

    def _backend(self, settings: Settings) -> Backend:
        info = self.take.info
        take_from_bag(info.assets, self.take.bag.folder)
        robot = info.embodiment.model_dump_json() if info.embodiment else ""
        if (key := (info.backend, info.episode.config, robot, settings)) not in _backends:
            _backends[key] = backend_of_take(info, settings, pictures=True)
        return _backends[key]

    def _drawn_camera(self, name: str, sampling: Sampling) -> "DrawnCamera":
        from wsp_data.sources.arm_sampling import DrawnCamera

        world, look = self._world_for(sampling)
        camera = next((camera for camera in world.robot.cameras if camera.name == name), None)
        if camera is None:
            raise WspError(f"the scene of {self.take.info.take_id} has no {name}: leave it out")
        world.arrange(next(sample for _, _, sample in self.take.samples()))
        return DrawnCamera(
            camera,
            _optical_pose(world, name),
            look,
            lambda samples: draw_states(self._world_for(sampling)[0], samples, name),
            lambda samples: (world.layers(name) for _ in arranged(world, samples)),
        )

    def _world_for(self, sampling: Sampling) -> tuple[World, Look | None]:
        """Drawn as the take was, unless the sampling says otherwise. It closes with the source."""
        if (key := sampling.model_dump_json()) not in self._worlds:
            info, recorded = self.take.info, CameraChoice.of(self.take.info.robot)
            own = [p for p in ("fast", "shadows", "rt") if p in re.findall(r"\w+", info.renderer)]
            preset = PARAMETERS["render_preset"].check(sampling.render_preset or [*own, "auto"][0])
            backend = self._backend(replace(self._settings, render_preset=preset))
            size = size_px(sampling.size or "auto")
            choice = CameraChoice(sampling.cameras or recorded.names, size, size, recorded.sizes_px)
            asked = sampling.randomization
            look = backend.random_look(info, asked) if asked else None
            self._worlds[key] = (world := world_of_take(backend, info, choice, look)), look
            weakref.finalize(self, world.close).atexit = False
        return self._worlds[key]


def _optical_pose(world: World, camera: str) -> Pose:
    return next(state.optical_pose for state in world.survey().cameras if state.name == camera)
