"""Controls as an `.npz` file that carries its own hash."""

import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from wsp_core.assets import put_in_folder, take_from_bag
from wsp_core.clock import EPISODE_ROW_TICKS
from wsp_core.errors import WspError
from wsp_core.io.files import claimed, staged
from wsp_core.retiming.controls import ARRAY_TYPES, Controls
from wsp_core.retiming.records import CONTROLS_FORMAT_VERSION, About, StoredScene


class Altered(WspError):
    """The file can be read, but is not what was hashed."""


def save_controls(controls: Controls, path: Path) -> None:
    """Writes the file whole or not at all, even if another process writes the same one.

    The meshes and textures of its scene go in `assets`, beside it.
    """
    texts = {"about": controls.about.model_dump_json(), "sha256": controls.sha256()}
    if controls.stored:
        texts["scene"] = controls.stored.model_dump_json()
        put_in_folder(controls.stored.assets, path.parent)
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
            scene = (
                StoredScene.model_validate_json(str(stored["scene"])) if "scene" in stored else None
            )
            controls = Controls(About.model_validate(about), **arrays, stored=scene)
            stated = str(stored["sha256"])
    except OSError as error:
        raise WspError(f"cannot read {path} ({error.strerror}): check the path") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise WspError(f"{path} holds no whole controls: give a file from wsp retime") from error
    if not _is_well_formed(controls):
        raise WspError(f"{path} has arrays that do not fit together: retime its source again")
    has_its_scene = (scene and scene.sha256()) == controls.about.origin.scene_sha256
    if not (has_its_scene and controls.sha256() == stated == (sha256 or stated)):
        raise Altered(f"{path} has changed since it was hashed: retime its source again")
    take_from_bag(scene.assets if scene else (), path.parent)
    return controls


def _is_well_formed(controls: Controls) -> bool:
    widths = controls.about.origin.widths
    width, arms = sum(widths), 0 if controls.about.placement else len(widths)
    ticks = controls.velocities.size // max(1, width)
    shapes = [(ticks + 1, width), (ticks, width), (ticks + 1, arms), (ticks, arms)]
    arrays = controls.arrays().values()
    return (
        [array.shape for array in arrays] == shapes
        and ticks % EPISODE_ROW_TICKS == 0
        and all(np.isfinite(array).all() for array in arrays)
    )
