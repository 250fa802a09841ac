"""Run as a script: boot.py SOCKET_DESCRIPTOR PACKAGE_FOLDER..."""

import importlib
import importlib.util
import sys
from pathlib import Path


def _load_package(folder: Path) -> None:
    """By its own folder. The one above may hold another NumPy, which must stay out of reach."""
    spec = importlib.util.spec_from_file_location(
        folder.name, folder / "__init__.py", submodule_search_locations=[str(folder)]
    )
    assert spec is not None
    sys.modules[folder.name] = importlib.util.module_from_spec(spec)


if __name__ == "__main__":
    sys.path[0] = str(Path.cwd())  # The checkout, in place of this file's folder.
    for argument in sys.argv[2:]:
        _load_package(Path(argument))
    importlib.import_module("wsp_sim.worlds.robotwin.worker.serve").serve(int(sys.argv[1]))
