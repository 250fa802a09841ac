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
        *(
            (f"share/wsp/{folder}", [str(p) for p in Path("../..", folder).glob("*.*")])
            for folder in (
                "config",
                "config/devices",
                "config/joy",
                "config/robots",
                "config/skeletons",
                "config/tasks",
                "config/view",
            )
        ),
    ],
    extras_require={"test": ["pytest"]},
    entry_points={
        "console_scripts": [
            "wsp = wsp.cli.main:main",
            "console = wsp.nodes.console:main",
            "humanoid_console = wsp.nodes.humanoid_console:main",
            "motion_player = wsp.nodes.motion_player:main",
            "retargeter = wsp.nodes.retargeter:main",
            "tracker = wsp.nodes.tracker:main",
            "lerobot_robot = wsp.nodes.lerobot_robot:main",
            "lerobot_teleoperator = wsp.nodes.lerobot_teleoperator:main",
            "mock_robot = wsp.nodes.mock_robot:main",
            "robot_bridge = wsp.nodes.robot_bridge:main",
            "monitor = wsp.nodes.monitor:main",
            "player = wsp.nodes.player:main",
            "recorder = wsp.nodes.recorder:main",
            "simulator = wsp.nodes.simulator:main",
            "validator = wsp.nodes.validator:main",
        ]
    },
)
