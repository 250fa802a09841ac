"""Fixtures that need the graph or the browser."""

import fcntl
import pickle
import shutil
from pathlib import Path

import pytest

from support import commands, product
from support.chromium import launch_chromium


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
                *("--operator-name", "Zoë: 007", *product.HALF_SIZE),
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
def browser():
    # Imported here, as the launch tests run on ROS installs that have no Playwright.
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield launch_chromium(playwright)
