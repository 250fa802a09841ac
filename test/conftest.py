"""What every tier shares. It imports no ROS, SAPIEN or Playwright, as the unit tier has none."""

import os
import signal
import socket

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

# A worker takes a whole file at a time. These start first, so that neither is left with one last.
LONGEST_FILES = (
    "test_robot_bridge.py",
    "test_release.py",  # It draws nothing at first, while the other worker fetches a driver.
    "test_vr.py",
    "test_console_page.py",
    "test_crashes.py",
    "test_humanoid_takes.py",
)


def claim_ros_domain():
    """A domain that no other test run or graph on this machine has, and the socket that holds it.

    The shell's own domain is never used, as a robot may be in it.
    """
    for domain in range(101, 19, -1):  # Higher domains reach into the ephemeral ports.
        claim = socket.socket(socket.AF_UNIX)
        try:
            claim.bind(f"\0wsp-tests-{domain}")
            with socket.socket(socket.AF_UNIX) as first_graph:
                first_graph.bind(f"\0wsp-graph-{domain}-1")
        except OSError:
            claim.close()
        else:
            if str(domain) != os.environ.get("ROS_DOMAIN_ID"):
                return domain, claim
    raise RuntimeError("every ROS domain is in use")


# Before anything starts DDS.
DOMAIN, _CLAIM = claim_ros_domain()
os.environ.update(ROS_AUTOMATIC_DISCOVERY_RANGE="LOCALHOST", ROS_DOMAIN_ID=str(DOMAIN))
for name in ("ROBOTWIN_ROOT", "ROBOTWIN_PYTHON", "WORLDSIMPROBE_TASK3_ANNOTATION_ROOT"):
    os.environ.pop(name, None)

# Each of the hundreds of processes would start BLAS threads and search for pydantic's plug-ins.
os.environ.update(OPENBLAS_NUM_THREADS="1", PYDANTIC_DISABLE_PLUGINS="__all__")

# A background job ignores SIGINT, and the programs that tests stop with it would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

settings.register_profile(
    "wsp",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("wsp")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: a long test in test/sim, left out of make test-fast")


def pytest_collection_modifyitems(items):
    def place(item):
        order = (*LONGEST_FILES, item.path.name)
        return item.path.parent.name != "system", order.index(item.path.name)

    items.sort(key=place)


@pytest.fixture(scope="session")
def run_folder(tmp_path_factory):
    """One for the whole run, where the workers keep what is slow to make."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if "PYTEST_XDIST_WORKER" in os.environ else own


@pytest.fixture(scope="session")
def episode_root(run_folder):
    """Empty at first, so episodes are made as they would be for a newcomer."""
    (run_folder / "episodes").mkdir(exist_ok=True)
    return run_folder / "episodes"


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """Shared, so tests that change it work on a copy."""
    from support.robotwin import build_checkout

    return build_checkout(tmp_path_factory.mktemp("checkout") / "机器人 Twin")


@pytest.fixture(scope="session")
def numbered_episodes(tmp_path_factory):
    from support.datasets import write_numbered_episodes
    from support.lerobot_exports import LENGTHS

    return write_numbered_episodes(tmp_path_factory.mktemp("numbered") / "count/clean", LENGTHS)
