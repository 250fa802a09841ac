"""For colcon. pip builds from the workspace's pyproject.toml."""

from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="wsp",
    version="0.1.0",
    packages=find_packages(),
    package_data={"wsp": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/wsp"]),
        ("share/wsp", ["package.xml"]),
        ("share/wsp/launch", [str(p) for p in Path("../../launch").glob("*.launch.py")]),
        ("share/wsp/config", [str(p) for p in Path("../../config").glob("*.yaml")]),
    ],
    entry_points={
        "console_scripts": [
            "wsp = wsp.cli.main:main",
            "console = wsp.nodes.console:main",
            "monitor = wsp.nodes.monitor:main",
            "player = wsp.nodes.player:main",
            "recorder = wsp.nodes.recorder:main",
            "simulator = wsp.nodes.simulator:main",
            "validator = wsp.nodes.validator:main",
        ]
    },
)
