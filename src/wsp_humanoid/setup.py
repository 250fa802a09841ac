"""For colcon. pip builds from the workspace's pyproject.toml."""

from setuptools import find_packages, setup

setup(
    name="wsp_humanoid",
    version="0.1.0",
    packages=find_packages(),
    package_data={"wsp_humanoid": ["py.typed"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/wsp_humanoid"]),
        ("share/wsp_humanoid", ["package.xml"]),
    ],
)
