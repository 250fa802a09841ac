"""Reads the arguments that Python programs give. Each function raises `WspError` for a bad one."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from wsp.settings.parameters import PARAMETERS
from wsp_core.errors import WspError
from wsp_data.sources.episode_data import Sampling, export_rate

AnyPath = str | os.PathLike[str]


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[Path]:
    """One path, or several."""
    listed = paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    return [as_path(path) for path in listed]


def as_path(path: AnyPath) -> Path:
    """With `~` expanded."""
    if not isinstance(path, str | os.PathLike):
        raise WspError(f"{path!r} is not a path: give a str or a Path")
    return Path(path).expanduser()


def as_sampling(
    fps: object, cameras: Sequence[str] | None, size: tuple[int, int] | None
) -> Sampling:
    """What is None is left to the source."""
    asked: dict[str, object] = {}
    if fps is not None:
        asked["fps"] = export_rate(fps)
    if cameras is not None:
        if not isinstance(cameras, list | tuple) or not all(isinstance(c, str) for c in cameras):
            raise WspError(f"cameras cannot be {cameras!r}: give a list of names")
        asked["cameras"] = tuple(dict.fromkeys(cameras))
    if size is not None:
        text = "x".join(map(str, size)) if isinstance(size, list | tuple) else size
        asked["size"] = PARAMETERS["head_camera_size"].check(text)
    return Sampling.model_validate(asked)
