"""The optional parts of wsp, and the line that installs each."""

import shlex
import sys
from importlib.util import find_spec

from wsp_core.errors import WspError

_MESHES = ("coacd", "pycollada", "scipy", "trimesh")
_MODELS = "example-robot-data==6.0.0"

# As in pyproject.toml. The line names these and not wsp, which pip cannot see in a colcon build.
PACKAGES = {
    "arms": (*_MESHES, _MODELS),
    "dpflow": ("ptlflow==0.4.1",),
    "gym": ("gymnasium",),
    "headset": ("cryptography", "segno"),
    "humanoid": (_MODELS, "matplotlib", "mink", "onnxruntime", "scipy"),
    "meshes": _MESHES,
    "plots": ("matplotlib",),
    "ray": ("ray",),
    "train": ("matplotlib", "onnx", "torch"),
}


def missing(extra: str, what: str) -> WspError:
    """The error for `what`, an absent part of an extra."""
    line = shlex.join([sys.executable, "-m", "pip", "install", *PACKAGES[extra]])
    return WspError(f"this needs {what}, from the {extra} extra: run {line}")


def require(extra: str, *modules: str) -> None:
    """Raises that error for the first of these modules that is not installed."""
    for module in modules:
        if find_spec(module) is None:
            raise missing(extra, module)
