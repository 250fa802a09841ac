"""Where the files that come with wsp lie: in a checkout, a pip install or a colcon workspace."""

import os
import sys
from importlib import metadata
from pathlib import Path

from wsp_core.errors import WspError


def ament_prefixes() -> list[Path]:
    """The ROS installs and workspaces that the shell has sourced."""
    return [Path(part) for part in os.environ.get("AMENT_PREFIX_PATH", "").split(":") if part]


def share_file(package: str, relative: str) -> Path:
    """A file that a ROS package installed. Raises `WspError` if it is absent."""
    for prefix in (*ament_prefixes(), Path(sys.prefix)):
        if (path := prefix / "share" / package / relative).is_file():
            return path
    raise WspError(f"share/{package}/{relative} is not installed: install or build wsp again")


def distribution(name: str) -> metadata.Distribution | None:
    """An installed package, or one whose models wsp's wheel carries without its dependencies."""
    path = [*sys.path, str(Path(sys.prefix, "share", "wsp", "models"))]
    return next(iter(metadata.distributions(name=name, path=path)), None)


def _is_checkout(folder: Path) -> bool:
    return (folder / "colcon.meta").is_file()


def is_sample_take(path: Path) -> bool:
    """Whether an absolute path is a checkout's `bags/sample`."""
    return path.parts[-2:] == ("bags", "sample") and _is_checkout(path.parents[1])


def shipped_config() -> Path:
    """The default parameter file. The other shipped config files lie beside it."""
    checkout = Path(__file__).resolve().parents[4]
    if _is_checkout(checkout):  # An editable install sees edits at once.
        return checkout / "config" / "teleop.yaml"
    return share_file("wsp", "config/teleop.yaml")


def shipped_files(kind: str) -> dict[str, Path]:
    """The YAML files in `config/<kind>/`, by name."""
    return {path.stem: path for path in sorted((shipped_config().parent / kind).glob("*.yaml"))}
