"""For colcon. pip builds from the workspace's pyproject.toml."""

from setuptools import find_packages, setup

setup(
    name="wsp_sim",
    version="0.1.0",
    packages=find_packages(),
    package_data={"wsp_sim": ["py.typed", "rendering/shaders/*/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/wsp_sim"]),
        ("share/wsp_sim", ["package.xml"]),
    ],
)
