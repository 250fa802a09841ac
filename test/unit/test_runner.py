"""The runner's retries and its limits, mostly on an engine that has no workers."""

import os
import signal
import subprocess
import sys
from concurrent.futures import Future
from contextlib import suppress

import pytest

from wsp.jobs.runner import Runner, _run
from wsp_core.errors import WspError


class Flaky:
    """It loses the worker of each item in `losses`, as often as that is listed."""

    slots = 3

    def __init__(self, *losses):
        self.losses, self.started = list(losses), []

    def submit(self, function, item):
        self.started.append(item)
        future = Future()
        if item in self.losses:
            self.losses.remove(item)
            future.set_exception(ChildProcessError())
        elif item == "bad":
            future.set_exception(WspError("a bad job"))
        else:
            future.set_result(function(item))
        return future

    def was_lost(self, error):
        return isinstance(error, ChildProcessError)


def test_a_lost_job_runs_again_and_keeps_its_place():
    engine = Flaky("b", "b", "b")
    assert "".join(_run(engine, str.upper, "abcd")) == "ABCD"
    assert sorted(engine.started) == list("abbbbcd")


def test_a_job_that_fails_is_not_run_again_and_earlier_results_come_first():
    results = _run(engine := Flaky(), str.upper, ["a", "bad"])
    assert next(results) == "A"
    with pytest.raises(WspError, match="a bad job"):
        next(results)
    assert engine.started == ["a", "bad"]


def test_there_must_be_a_worker():
    with pytest.raises(WspError, match="workers cannot be 0"):
        Runner(0)


@pytest.mark.parametrize("address", ["local", "ray://127.0.0.1:1", "127.0.0.1:port"])
def test_an_address_that_names_no_head_is_refused(address):
    with pytest.raises(WspError, match="HOST:PORT"):
        Runner(ray=address)


KILLED_AT_ONCE = """
import os
from wsp.jobs.runner import _Processes

(engine := _Processes(1)).submit(abs, 1)
os.kill(os.getpid(), 9)
"""


def test_a_worker_ends_even_if_its_parent_is_killed_while_it_starts():
    line, pipes = [sys.executable, "-c", KILLED_AT_ONCE], {"stderr": subprocess.PIPE}
    with subprocess.Popen(line, start_new_session=True, **pipes) as parent:
        try:
            parent.communicate(timeout=60)  # The pipe stays open for as long as the worker lives.
        finally:
            with suppress(ProcessLookupError):
                os.killpg(parent.pid, signal.SIGKILL)
    assert parent.returncode == -signal.SIGKILL
