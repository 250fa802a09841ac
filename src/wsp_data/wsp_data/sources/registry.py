"""The one place that decides what kind of thing a path is."""

import logging
from collections.abc import Iterable
from functools import cache
from itertools import chain
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.copies import begins_with, is_sidecar, listed, refuse_lfs_pointer
from wsp_core.plugins import Registry
from wsp_data.bags.folders import latest
from wsp_data.bags.reader import is_bag, separate_recordings
from wsp_data.sources.finished_export import FinishedExport
from wsp_data.sources.protocols import EpisodeSource

_log = logging.getLogger(__name__)

_MOST_LOOKED_AT = 20

# Each is imported when it is first asked. Those in `wsp` add what needs a simulator or ROS's files.
_TAKE_BAGS = {
    "arm_bag": "wsp.workflows.simulated_take:SimulatedTake",
    "humanoid_bag": "wsp.workflows.humanoid.source:HumanoidBag",
}
_OWN = {"take_folder": "wsp_data.sources.take_folder:TakeFolder"}
# Other people write files of these names too, so a plug-in is asked before them.
_GENERAL = {
    "trace_file": "wsp_data.sources.take_folder:TraceFile",
    "hdf5_episode": "wsp_data.sources.hdf5_episode:Hdf5Episode",
    "release": "wsp_data.sources.lerobot_dataset:ReleaseFolder",
    "lerobot_dataset": "wsp_data.sources.lerobot_dataset:LeRobotDataset",
    "foreign_bag": "wsp.workflows.foreign_source:InstalledForeignBag",
    "published_site": "wsp_data.sources.published_site:PublishedSite",
}
SOURCES: Registry[type[EpisodeSource]] = Registry("source", _TAKE_BAGS | _OWN | _GENERAL)


@cache
def _load(name: str) -> type[EpisodeSource] | None:
    try:
        return SOURCES.load(name)
    except WspError as error:  # A broken plug-in must not stop the other kinds.
        _log.warning(str(error))
        return None


def kind_of(path: Path) -> str | None:
    """Its name in `SOURCES`, or None. Raises `WspError` if the path does not exist."""
    if not path.exists():
        raise WspError(f"{path} does not exist: check the path")
    # Lazily, so that a take is known without a search for installed packages.
    others = (name for name in SOURCES if name not in _TAKE_BAGS | _GENERAL)
    for name in chain(_TAKE_BAGS if is_bag(path) else (), others, _GENERAL):
        if (source_class := _load(name)) and source_class.matches(path):
            return name
    return None


def require_kind(path: Path) -> str:
    """As `kind_of`, but raises `WspError` if it is of no known kind."""
    if (kind := kind_of(path)) is None:
        _refuse_other_kinds(path)
        raise WspError(
            f"{path} is not a bag, an episode or an export: give one's own folder or file"
        )
    return kind


def _refuse_other_kinds(path: Path) -> None:
    """Names what people often take for a source, whether it is the path or lies in it."""
    for file in listed(path)[:_MOST_LOOKED_AT] if path.is_dir() else [path]:
        refuse_lfs_pointer(file)
        if begins_with(file, b"#ROSBAG V"):
            raise WspError(
                f"{file} is a ROS 1 bag: convert it with rosbags-convert --src FILE --dst FOLDER, "
                "which pip install rosbags provides"
            )


def is_stored_recording(path: Path) -> bool:
    """Whether it is a bag or an episode file, going by names, so that nothing is opened."""
    is_episode = path.suffix.lower() in (".hdf5", ".h5") and path.is_file()
    return is_episode or (path.exists() and is_bag(path))


def is_recording(path: Path) -> bool:
    """Whether it is a source of episodes, as opposed to an export or something unknown."""
    if is_sidecar(path.name):
        return False
    try:
        if is_stored_recording(path):
            return True
        kind = kind_of(path)
    except (WspError, OSError):
        return path.exists()  # It is a damaged one, and opening it will say how.
    return kind is not None and not issubclass(SOURCES.load(kind), FinishedExport)


def members(path: Path) -> list[Path]:
    """The recordings in a folder of them, in order of name, or else the path itself."""
    if is_stored_recording(path) or (kind_of if path.is_dir() else require_kind)(path):
        return separate_recordings(path) or [path]
    inside = list(filter(is_recording, (*path.glob("[!.]*"), *listed(path, "data/*.hdf5"))))
    if not inside:
        _refuse_other_kinds(path)
        raise WspError(f"{path} has no bag and no episode: give a bag's folder or an HDF5 file")
    inside.sort(key=lambda item: (len(item.name) if item.is_file() else 0, item.name))
    return list(dict.fromkeys(map(latest, inside)))


def expand(paths: Iterable[Path]) -> list[Path]:
    """The absolute path of each source, once. A crashed bag gives way to its recovered copy."""
    return list(dict.fromkeys(latest(item.resolve()) for path in paths for item in members(path)))
