"""Opens whatever the user names as a clip: a take, a RoboTwin episode or someone else's bag."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from wsp.backends import Backend
from wsp.kinds import OtherTake, open_other_take
from wsp.recording.interfaces import definition_of
from wsp.settings.models import Settings
from wsp.settings.parameters import PARAMETERS
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.io.files import sha256
from wsp_core.robot import Camera, CameraChoice
from wsp_core.validation.report import validate_trace
from wsp_core.world import RgbImage, Sample, World
from wsp_data.bags.catalogue import read_review
from wsp_data.bags.folders import latest
from wsp_data.bags.reader import Bag, is_bag
from wsp_data.bags.take import RecordedTake, load_take
from wsp_data.export.task3.live import evidence_trace
from wsp_data.sources.arm_sampling import Studio, clip_of_take
from wsp_data.sources.episode_data import EpisodeData, Sampling
from wsp_data.sources.foreign_bag import clip_of_bag
from wsp_data.sources.hdf5_episode import clip_of_episode
from wsp_sim.rendering.states import RecordedScene


@runtime_checkable
class Configurable(Protocol):
    """For a source that may start a simulator, to replay or to draw frames that it lacks."""

    def configure(self, settings: Settings) -> None:
        """Called once, as it is opened."""


@runtime_checkable
class Replayable(Protocol):
    """For `wsp replay`."""

    def replay(self) -> dict[str, Any]:
        """Runs the recorded actions in a fresh scene, and gives `Divergence.report`."""


@runtime_checkable
class Renderable(Protocol):
    """For `wsp render`."""

    def scene(self, cameras: Sequence[str], size: str) -> RecordedScene[Any]:
        """Its world, with these cameras if it has them. `size` is WxH in pixels, or empty."""


def is_episode(path: Path) -> bool:
    return path.suffix.lower() in (".hdf5", ".h5")


def expand(paths: Iterable[Path]) -> list[Path]:
    """A folder of bags or of episodes stands for all that are in it."""
    found: dict[Path, None] = {}
    for path in paths:
        if not path.exists():
            raise WspError(f"{path} does not exist: check the path")
        inside = [path]
        if path.is_dir() and not is_bag(path):
            inside = [item for item in path.glob("[!.]*") if item.is_dir() and is_bag(item)]
            inside += [*path.glob("*.hdf5"), *path.glob("data/*.hdf5")]
        elif path.is_dir() and not (bag := Bag(path)).was_closed:
            # A split bag's files are NAME_0, NAME_1... Others are recordings of their own.
            names = {re.sub(r"_\d+$", "", file.name.partition(".")[0]) for file in bag.files}
            inside = bag.files if len(names) > 1 else inside
        elif not is_bag(path) and not is_episode(path):
            inside = []
        if not inside:
            raise WspError(f"{path} has no bag and no episode: give a bag's folder or an HDF5 file")
        ordered = sorted(inside, key=lambda item: (len(item.name) * is_episode(item), item.name))
        found |= dict.fromkeys(latest(item.resolve()) for item in ordered)
    return list(found)


@dataclass
class Source:
    path: Path
    opener: "Opener"

    @cached_property
    def take(self) -> RecordedTake | None:
        if is_episode(self.path):
            return None
        bag = Bag(self.path)
        if bag.in_use():
            raise WspError(f"{self.path} is still being recorded: finish the take first")
        first = next(bag.messages(), None)
        return load_take(self.path) if first and first.topic == topics.TAKE else None

    @cached_property
    def other(self) -> OtherTake | None:
        return None if self.take or is_episode(self.path) else open_other_take(self.path)

    @cached_property
    def valid(self) -> bool | None:
        if self.other:
            return self.other.valid
        return not validate_trace(evidence_trace(self.take))["failures"] if self.take else None

    @property
    def key(self) -> str:
        """The same wherever the source lies."""
        if self.take:
            return self.take.info.take_id
        if self.other:
            return self.other.take_id
        return sha256(self.path if is_episode(self.path) else Bag(self.path).files[0])

    @property
    def label(self) -> str:
        return read_review(Bag(self.path).folder).label if self.take or self.other else ""

    @property
    def source_type(self) -> str:
        if self.take:
            return self.take.tally.source_type
        if self.other:
            return self.other.source_type
        return "scripted" if is_episode(self.path) else "unknown"

    def clip(self, cut: Sampling) -> EpisodeData:
        if self.take:
            return clip_of_take(
                self.take, cut, self.opener.studio(self.take, cut), valid=bool(self.valid)
            )
        if self.other:
            return self.other.clip(cut, self.opener.settings)
        if is_episode(self.path):
            return clip_of_episode(self.path, cut)
        return clip_of_bag(self.path, cut, definition_of)


class Opener:
    """Starts a simulator only if a frame has to be drawn, and keeps one scene at a time."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._backends: dict[tuple[str, str, str], Backend] = {}
        self._world: World | None = None

    def studio(self, take: RecordedTake, cut: Sampling) -> Studio:
        @cache
        def world() -> World:
            from wsp.backends import backend_of_take

            info, cameras = take.info, take.info.robot.camera_choice
            own = next(
                (p for p in ("fast", "shadows", "rt") if p in re.findall(r"\w+", info.renderer)),
                "auto",
            )
            preset = cut.render_preset or own
            if (kind := (info.backend, info.episode.config, preset)) not in self._backends:
                settings = replace(
                    self.settings, render_preset=PARAMETERS["render_preset"].check(preset)
                )
                self._backends[kind] = backend_of_take(info, settings, pictures=True)
            width, _, height = cut.size.partition("x")
            size_px = (int(width), int(height)) if height else None
            choice = CameraChoice(
                cut.cameras or cameras.names,
                size_px or cameras.head_size_px,
                size_px or cameras.wrist_size_px,
            )
            if self._world is not None:
                self._world.close()
            self._world = self._backends[kind].build(info.episode, info.prefix_actions[0], choice)
            return self._world

        def camera(name: str) -> tuple[Camera, Callable[[Iterator[Sample]], Iterator[RgbImage]]]:
            def draw(samples: Iterator[Sample]) -> Iterator[RgbImage]:
                for sample in samples:
                    world().arrange(sample)
                    yield world().render(name)

            if (found := next((c for c in world().robot.cameras if c.name == name), None)) is None:
                raise WspError(f"the scene of {take.info.take_id} has no {name}: leave it out")
            return found, draw

        return camera
