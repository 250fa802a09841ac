"""`wsp humanoid sweep`: the delay study, written to a folder."""

from collections.abc import Sequence
from pathlib import Path

from wsp.settings.models import Settings
from wsp.workflows.humanoid import setup
from wsp_core.errors import WspError
from wsp_core.io.copies import listed
from wsp_core.io.files import locked, staged, writable_folder
from wsp_humanoid.control.policy import Network
from wsp_humanoid.sweep import Study, run_study, write_study


def sweep(
    paths: Sequence[Path], settings: Settings, *, delays_s: Sequence[float], seeds: int, out: Path
) -> Study:
    """Tracks each motion at each delay and seed. Raises `WspError` if `out` is not empty."""
    base, network = setup.conditions_of(settings), Network(settings.policy)
    motions = [
        setup.open_motion(file, settings) for path in paths for file in setup.motion_files(path)
    ]
    writable_folder(out.parent, "--out")
    if out.is_file() or (out.is_dir() and listed(out)):
        raise WspError(f"{out} is not empty: choose another --out")
    study = run_study(motions, network, base, delays_s, seeds, setup.versions())
    with locked(out.parent), staged(out) as folder:
        write_study(study, folder)
    return study
