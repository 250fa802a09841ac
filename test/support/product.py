"""Runs wsp as its users do."""

import hashlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

ROOT = Path(__file__).resolve().parents[2]
EPISODE = "stack_blocks_two__000000"
ALL_COMMANDS = [
    *("up", "down", "left", "right", "lift", "delift"),
    *("roll_neg", "roll_pos", "pitch_neg", "pitch_pos", "yaw_neg", "yaw_pos"),
    *("close", "open"),
]
# Quick to draw, for tests that do not look at the pictures.
SMALL = ("--cameras", "head_camera", "--head-camera-size", "160x120")
HALF_SIZE = ("--head-camera-size", "320x240", "--wrist-camera-size", "160x120")  # All the cameras.

fetch = build_opener(ProxyHandler({})).open


def shared(relative):
    path = ROOT.parent / "shared" / "data" / relative
    if not path.exists():
        pytest.skip(f"the public test files are not beside this checkout: {relative}")
    return path


def command_line(*arguments):
    return [sys.executable, "-m", "wsp", *map(str, arguments)]


def wsp(*arguments, env=None, cwd=None):
    done = subprocess.run(
        command_line(*arguments),
        capture_output=True,
        text=True,
        timeout=240,
        env=os.environ | (env or {}),
        cwd=cwd,
    )
    done.json = json.loads(done.stdout) if "--json" in arguments else None
    return done


def wait_until(condition, what, timeout_s=90):
    deadline_s = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"timed out waiting for {what}"
        time.sleep(0.02)
    return value


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.suspend()  # So that none sees another go.
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    wait_until(lambda: not any(map(is_running, processes)), "the processes to end")


def arguments_of(process):
    """None, if it has ended since it was listed."""
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


@contextmanager
def suspended(process):
    """It goes on afterwards even if the test fails, as later tests may share it."""
    process.suspend()
    try:
        yield
    finally:
        process.resume()


class Running:
    """A command that goes on in the background, with its output gathered."""

    def __init__(self, command, env=None):
        self.process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | (env or {}),
            start_new_session=True,
        )
        self.output = ""
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.output += line

    def expect(self, pattern):
        wait_until(lambda: re.search(pattern, self.output) or not self._reader.is_alive(), pattern)
        match = re.search(pattern, self.output)
        assert match, self.output
        return match

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def node(self, name):
        names = (f"wsp.nodes.{name}", f"__node:={name}")
        return next(p for p in self.descendants() if set(names) & set(arguments_of(p)))

    def wait(self):
        status = self.process.wait(90)
        self._reader.join(30)
        return status

    def kill_when(self, condition, what):
        """On a busy machine the moment can pass unseen, and the command then ends by itself."""
        wait_until(lambda: condition() or self.process.poll() is not None, what)
        self.process.kill()
        assert self.wait() in (0, -signal.SIGKILL), self.output

    def interrupt(self):
        """Ctrl-C, which a terminal sends to the whole process group."""
        os.killpg(self.process.pid, signal.SIGINT)
        return self.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            if self.process.poll() is None:
                self.interrupt()
        finally:
            self.process.kill()  # One that hangs would take the namespace of the next test's graph.


class Teleop(Running):
    def __init__(self, folder, episode_root, *flags, env=None, episode=EPISODE, program=None):
        self.bag_root, self.output_root = folder / "bags", folder / "out"
        flags = (
            *("--port", 0, "--episode-id", episode, "--episode-root", episode_root),
            *("--bag-root", self.bag_root, "--output-root", self.output_root, *flags),
        )
        super().__init__([*(program or command_line("teleop")), *map(str, flags)], env)

    def __enter__(self):
        try:
            self.url = self.expect(r"console is at (\S+)")[1]
            self.expect(r"\[console\] ready")
        except BaseException:
            self.__exit__()
            raise
        return self

    def get(self, route):
        with fetch(self.url + route) as response:
            return json.load(response)


def digest(folder):
    return {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in folder.iterdir()}
