"""What the packages declare, against what they do."""

import argparse
import ast
import json
import re
import sys
from importlib import metadata
from xml.etree import ElementTree as ET

import pytest
from packaging.requirements import Requirement

from support.product import ROOT
from wsp.cli.main import build_parser
from wsp.settings.parameters import PARAMETERS
from wsp_core import topics

ROSDEP = {"aiohttp": "aiohttp", "av": "av", "h5py": "h5py", "numpy": "numpy", "PIL": "pil"}
ROSDEP |= {"cv2": "opencv", "matplotlib": "matplotlib", "psutil": "psutil", "tqdm": "tqdm"}
ROSDEP |= {"pydantic": "pydantic", "yaml": "yaml", "yarl": "yarl", "zstandard": "zstandard"}
ONLY_ON_PYPI = {
    "lerobot",
    "ptlflow",
    "pyarrow",
    "torch",
    "fast_simplification",
    "mcap",
    "mcap_ros2",
    "rattler",
    "sapien",
}
EXTRAS = {"cryptography", "mink", "mujoco", "onnxruntime", "ray", "scipy", "segno"}
NOT_IMPORTED = {"ros2launch", "rosbag2_storage_mcap"}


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
    needed = {
        Requirement(r) for r in metadata.requires("wsp") if not re.search("^ros-|extra ==", r)
    }
    assert listed == needed | {Requirement("numpy<2"), Requirement("pyarrow<22")}


def test_the_docs_give_every_parameter_topic_and_interface_as_the_code_has_it():
    page = (ROOT / "docs" / "ros-interface.md").read_text()
    rows = [line.split(" | ") for line in page.partition("| Parameter |")[2].splitlines()[2:]]
    assert {name.strip("|` "): (default.strip("`"), nodes) for name, default, nodes, _ in rows} == {
        p.name: (json.dumps(p.default).strip('"'), ", ".join(p.nodes.split()))
        for p in PARAMETERS.values()
    }
    assert all(PARAMETERS[row[0].strip("|` ")].description in row[3] for row in rows)

    pages = page + "".join(
        (ROOT / "docs" / f"{n}.md").read_text() for n in ("continuous", "humanoid")
    )
    names = [path.stem for path in (*ROOT.glob("msg/*"), *ROOT.glob("srv/*"))]
    names += [v for k, v in vars(topics).items() if k.isupper() and isinstance(v, str)]
    assert [name for name in (*names, *topics.VIEWS.values()) if f"`{name}`" not in pages] == []


def test_every_command_and_flag_has_help_and_every_command_is_in_the_docs():
    page = (ROOT / "docs" / "command-line.md").read_text()

    def check(parser):
        assert parser.prog in page
        for action in parser._actions:
            if isinstance(action.choices, dict) and action.nargs == argparse.PARSER:
                for inner in action.choices.values():
                    check(inner)
            else:
                assert action.help, (parser.prog, action.dest)

    check(build_parser())


def test_links_in_the_docs_lead_somewhere():
    def anchors(path):
        titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}

    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / (name or page.name)
            assert target.exists() and (not anchor or anchor in anchors(target)), (
                page,
                name,
                anchor,
            )
