"""Controls as an `.npz` file that carries its own hash."""

import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, staged
from wsp_core.retiming.controls import ARRAY_TYPES, Controls
from wsp_core.retiming.records import CONTROLS_FORMAT_VERSION, About


class Altered(WspError):
    """The file can be read, but is not what was hashed."""


def save_controls(controls: Controls, path: Path) -> None:
    """Writes the file whole or not at all, even if another process writes the same one."""
    texts = {"about": controls.about.model_dump_json(), "sha256": controls.sha256()}
    with claimed(path), staged(path) as partial, partial.open("wb") as file:
        arrays = controls.arrays() | {key: np.array(text) for key, text in texts.items()}
        np.savez_compressed(file, **arrays)  # type: ignore[arg-type]


def load_controls(path: Path, sha256: str = "") -> Controls:
    """Raises `Altered` unless it fits its own hash and any `sha256`, and `WspError` if damaged."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            about = json.loads(str(stored["about"]))
            if about["format_version"] > CONTROLS_FORMAT_VERSION:
                raise WspError(f"{path} has a newer format: upgrade wsp to read it")
            arrays = {name: stored[name].astype(kind) for name, kind in ARRAY_TYPES.items()}
            controls = Controls(About.model_validate(about), **arrays)
            stated = str(stored["sha256"])
    except OSError as error:
        raise WspError(f"cannot read {path} ({error.strerror}): check the path") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise WspError(f"{path} holds no whole controls: give a file from wsp retime") from error
    if not _is_well_formed(controls):
        raise WspError(f"{path} has arrays that do not fit together: retime its source again")
    if not controls.sha256() == stated == (sha256 or stated):
        raise Altered(f"{path} has changed since it was hashed: retime its source again")
    return controls


def _is_well_formed(controls: Controls) -> bool:
    ticks, width = controls.activity.size // 2, sum(controls.about.origin.widths)
    shapes = [(ticks + 1, width), (ticks, width), (ticks + 1, 2), (ticks, 2)]
    arrays = controls.arrays().values()
    return (
        [array.shape for array in arrays] == shapes
        and ticks % EPISODE_ROW_TICKS == 0
        and all(np.isfinite(array).all() for array in arrays)
    )
