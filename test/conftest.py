"""What every tier shares. It imports no ROS, SAPIEN or Playwright, as the unit tier has none."""

import fcntl
import os
import pickle
import shutil
import signal
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from support import commands, product  # noqa: E402

# A worker takes a whole file at a time. These start first, so that neither is left with one last.
LONGEST_FILES = ("test_crashes.py", "test_robot_bridge.py", "test_release.py")
TIERS_SLOWEST_FIRST = ("system", "test", "sim", "unit")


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


def pytest_collection_modifyitems(items):
    def place(item):
        tier, name = TIERS_SLOWEST_FIRST.index(item.path.parent.name), item.path.name
        return tier, LONGEST_FILES.index(name) if name in LONGEST_FILES else len(LONGEST_FILES)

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
def driven(run_folder, episode_root):
    """All 14 commands on each arm, one refusal and one quarter step, through `wsp drive`."""
    script, outcome = run_folder / "driven.txt", run_folder / "driven.pickle"
    with script.open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The first worker to ask records it.
        if not outcome.exists():
            lines = [f"{arm} {name}" for arm in ("left", "right") for name in product.ALL_COMMANDS]
            script.write_text("\n".join([*lines, "left lift quarter", "right up 2", "right up 4"]))
            done = product.wsp(
                *("drive", script, "--episode-id", product.EPISODE, "--json"),
                *("--bag-root", run_folder / "driven", "--episode-root", episode_root),
                *("--operator-name", "Zoë: 007"),
            )
            outcome.write_bytes(pickle.dumps(done))
    done = pickle.loads(outcome.read_bytes())
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="session")
def bag(driven, tmp_path_factory):
    """That take's bag, in a copy for this worker."""
    recorded = Path(driven.json["bag"])
    return shutil.copytree(recorded, tmp_path_factory.mktemp("bags") / recorded.name)


@pytest.fixture(scope="session")
def exported(bag, tmp_path_factory):
    out = tmp_path_factory.mktemp("exported")
    done = commands.wsp("export", "task3", bag, "--out", out, "--allow-scripted", "--json")
    assert done.returncode == 0, done.stderr
    return Path(done.json["takes"][0])


@pytest.fixture(scope="session")
def checkout(tmp_path_factory):
    """Shared, so tests that change it work on a copy."""
    from support.robotwin import build_checkout

    return build_checkout(tmp_path_factory.mktemp("checkout") / "机器人 Twin")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    found = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    quiet = "--disable-background-networking --disable-component-update --disable-sync"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=next(path for path in found if path),
            args=[*quiet.split(), "--no-first-run", "--enable-unsafe-swiftshader"],
        )
