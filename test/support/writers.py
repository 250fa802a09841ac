"""Runs a test with each bag writer that is installed."""

from importlib.util import find_spec

import pytest

needs_rosbag2 = pytest.mark.skipif(
    not find_spec("rosbag2_py"), reason="rosbag2_py is not installed"
)
WRITERS = ["mcap", pytest.param("rosbag2_py", marks=needs_rosbag2)]
writers = pytest.mark.parametrize("writer", WRITERS)
