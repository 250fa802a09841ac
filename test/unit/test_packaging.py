"""What the packages declare, against what they do."""

import ast
import re
import shlex
import sys
from xml.etree import ElementTree as ET

import pytest
from packaging.requirements import Requirement

from support.product import ROOT
from wsp_core import extras
from wsp_core.errors import WspError

# Each is a key in rosdep/python.yaml of ros/rosdistro. One unknown key stops `rosdep install`.
ROSDEP = {"aiohttp": "aiohttp", "h5py": "h5py", "numpy": "numpy", "PIL": "pil"}
ROSDEP |= {"cv2": "opencv", "matplotlib": "matplotlib", "psutil": "psutil", "tqdm": "tqdm"}
ROSDEP |= {"msgpack": "msgpack", "pydantic": "pydantic", "yaml": "yaml"}
ROSDEP |= {"setproctitle": "setproctitle"}
ONLY_ON_PYPI = {
    "av",
    "websockets",  # rosdep has 10, which has no client for threads.
    "yarl",  # It comes with aiohttp.
    "zstandard",
    "draccus",  # It comes with LeRobot.
    "lerobot",
    "ptlflow",
    "pyarrow",
    "torch",
    "fast_simplification",
    "mcap",
    "mcap_ros2",
    "rattler",
    "ruamel",  # rosdep has 0.17, which sets no limit on nesting.
    "sapien",
    "typing_extensions",
}
EXTRAS = {"cryptography", "mink", "mujoco", "onnxruntime", "ray", "scipy", "segno"}
EXTRAS |= {"coacd", "onnx", "trimesh"}
NOT_IMPORTED = {"controller_manager_msgs", "ros2launch", "rosbag2_storage_mcap", "tf2_msgs"}


@pytest.mark.parametrize(
    "package", ["wsp", "wsp_console", "wsp_core", "wsp_data", "wsp_humanoid", "wsp_sim"]
)
def test_package_xml_lists_exactly_what_the_code_imports(package):
    imported = set()
    for path in (ROOT / "src" / package / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.partition(".")[0])
    imported -= {package, *sys.stdlib_module_names, *ONLY_ON_PYPI, *EXTRAS}
    manifest = ET.parse(ROOT / "src" / package / "package.xml")
    declared = {element.text for element in manifest.iter("exec_depend")} - NOT_IMPORTED
    assert declared == {f"python3-{ROSDEP[n]}" if n in ROSDEP else n for n in imported}


def test_jazzy_users_get_every_dependency_but_the_ros_wheels():
    lines = (ROOT / "requirements-jazzy.txt").read_text().splitlines()
    listed = {Requirement(line) for line in lines if line and not line.startswith("#")}
    needed = [r for r in (*listed_as("dependencies"), *listed_as("plots")) if r[:4] != "ros-"]
    model = [r for r in listed_as("requires") if r.startswith("trossen")]
    assert listed == set(map(Requirement, [*needed, *model, "numpy<2", "pyarrow<22"]))


def listed_as(key):
    """A list of pyproject.toml, with those of the extras that it names."""
    text = (ROOT / "pyproject.toml").read_text()
    items = ast.literal_eval(re.search(rf"(?ms)^{key} = (\[.*?\])(  #|$)", text)[1])
    return [r for item in items for r in (listed_as(item[4:-1]) if "wsp[" in item else [item])]


@pytest.mark.parametrize("extra", extras.PACKAGES)
def test_a_missing_extra_names_the_line_that_installs_all_of_it(extra):
    with pytest.raises(WspError, match=f"needs no_such_module, from the {extra} extra") as error:
        extras.require(extra, "json", "no_such_module")
    words = shlex.split(str(error.value).partition(": run ")[2])
    assert words[:4] == [sys.executable, "-m", "pip", "install"]
    assert sorted(words[4:]) == sorted(r.partition(">=")[0] for r in listed_as(extra))
