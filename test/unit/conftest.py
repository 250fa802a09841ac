"""Keeps the unit tier free of ROS, SAPIEN and the browser.

A process never forgets an import, so the check works only when this tier runs by itself.
"""

import sys
from pathlib import Path

import pytest

# Every generated message module imports rosidl_parser.
FORBIDDEN = ("playwright", "sapien", "rclpy", "rosbag2_py", "launch_ros", "rosidl_parser")

_already_blamed = set()


def complaint(config):
    paths = (Path(config.invocation_params.dir, arg).resolve() for arg in config.args)
    if not all(path.is_relative_to(Path(__file__).resolve().parent) for path in paths):
        return ""
    loaded = [name for name in FORBIDDEN if name in sys.modules and name not in _already_blamed]
    _already_blamed.update(loaded)
    return f"this loads {', '.join(loaded)}: move it to test/sim or test/system" if loaded else ""


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if text := complaint(collector.config):
        report.outcome, report.longrepr = "failed", text
    return report


@pytest.fixture(autouse=True)
def _loads_nothing_forbidden(request):
    yield
    if text := complaint(request.config):
        pytest.fail(text, pytrace=False)
