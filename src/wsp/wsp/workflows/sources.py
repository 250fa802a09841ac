"""Opens a path for a command, with what `wsp_data` cannot give it: settings and a simulator."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol, TypedDict, TypeVar, cast, runtime_checkable

from wsp.settings.models import Settings
from wsp_core.errors import WspError
from wsp_data.bags.folders import latest
from wsp_data.sources.arm_bag import ArmBag
from wsp_data.sources.finished_export import FinishedExport
from wsp_data.sources.protocols import Auditable, EpisodeSource, Reviewable, Validatable
from wsp_data.sources.registry import SOURCES, require_kind
from wsp_sim.rendering.states import RecordedScene

_log = logging.getLogger(__name__)

Ability = TypeVar("Ability")


class ReplayReport(TypedDict):
    """How a replay compared with its take. Errors are in metres or radians, or those a second."""

    identical: bool
    max_error: float
    first_divergent_tick: int | None
    first_error: float | None
    first_divergent: str | None  # The joint or object that was furthest out at that tick.
    ticks: int
    version_differences: list[str]


@runtime_checkable
class Configurable(Protocol):
    """For a source that may start a simulator, to replay or to draw frames that it lacks."""

    def configure(self, settings: Settings) -> None:
        """Called as it is opened, by each command that may need a simulator."""


@runtime_checkable
class Replayable(Protocol):
    """For `wsp replay`."""

    def replay(self) -> ReplayReport:
        """Runs the recorded actions in a fresh scene, and compares each sample."""


@runtime_checkable
class Renderable(Protocol):
    """For `wsp render`."""

    def scene(self, cameras: Sequence[str], size: str) -> RecordedScene[Any]:
        """Its world, with those of these cameras that it has. `size` is WxH in pixels, or empty."""


_COMMANDS: dict[Any, str] = {
    Validatable: "validate",
    Reviewable: "view",
    Auditable: "audit",
    Replayable: "replay",
    Renderable: "render",
    ArmBag: "export task3",
}


def open_path(path: Path, settings: Settings | None = None) -> EpisodeSource:
    """The source at a path. Raises `WspError` if it is of no known kind."""
    path = _newest(path)
    return _open(path, require_kind(path), settings)


def open_for(
    path: Path, ability: Callable[..., Ability], settings: Settings | None = None
) -> Ability:
    """The source at a path, if it is an instance of `ability`, which is a protocol or `ArmBag`.

    Otherwise the `WspError` says what the path is, and which commands accept it.
    """
    kind = require_kind(path := _newest(path))
    # Another recorder's bag may hold a take's topics among others. Reading it will tell.
    source = _open(path, "arm_bag" if kind == "foreign_bag" else kind, settings)
    if isinstance(source, cast(type, ability)):
        return cast(Ability, source)
    others = [command for able, command in _COMMANDS.items() if isinstance(source, able)]
    others.append("verify" if isinstance(source, FinishedExport) else "export lerobot")
    raise WspError(
        f"{_COMMANDS[ability]} does not accept {path}, which is of the kind {kind}: "
        f"use wsp inspect, {', '.join(others)}"
    )


def _newest(path: Path) -> Path:
    """A crashed bag gives way to its recovered copy, in which the take may have gone on."""
    if (copy := latest(path.resolve())) == path.resolve():
        return path
    _log.warning(f"{path} was left by a crash, so {copy.name} is read: it holds the take")
    return copy


def _open(path: Path, kind: str, settings: Settings | None) -> EpisodeSource:
    source = SOURCES.load(kind)(path)
    if settings and isinstance(source, Configurable):
        source.configure(settings)
    return source
