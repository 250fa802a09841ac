"""Starts the worker under RoboTwin's Python, and turns its failures into advice."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import wsp_core
import wsp_sim
from wsp_core.errors import WspError

_BOOT = Path(__file__).parent / "worker" / "boot.py"
_GET_ASSETS = "download RoboTwin's assets, as its install guide says"


def find_python(text: str) -> Path:
    """The interpreter for a path, a name or an environment's folder. Empty is wsp's own."""
    path = Path(text or sys.executable).expanduser()
    found = shutil.which(path / "bin" / "python" if path.is_dir() else path)
    if found is None:
        raise WspError(
            f"{text} is not a Python interpreter: give --robotwin-python what "
            "`which python` prints in RoboTwin's environment"
        )
    return Path(found).absolute()  # Not resolved: a virtual environment's python is a link.


def _environment(python: Path) -> dict[str, str]:
    environment = dict(os.environ)
    if python.parent == Path(sys.executable).parent:
        return environment
    # ROS's libraries and packages are built for wsp's Python, and would shadow RoboTwin's.
    ours = [sys.prefix] if sys.prefix != sys.base_prefix else []
    ours += filter(None, environment.get("AMENT_PREFIX_PATH", "").split(":"))
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH"):
        parts = [Path(part) for part in environment.pop(name, "").split(":") if part]
        if kept := [str(p) for p in parts if not any(map(p.is_relative_to, ours))]:
            environment[name] = ":".join(kept)
    for name in ("_ROS_WHEELS_BOOTSTRAP_COMPLETE", "PYTHONHOME", "VIRTUAL_ENV"):
        environment.pop(name, None)
    return environment | {"PATH": f"{python.parent}:{environment.get('PATH', '')}"}


class Worker:
    """A process under RoboTwin's Python. It imports RoboTwin at once, and ends with this one."""

    def __init__(self, root: Path, python: Path) -> None:
        self._python = python
        self.opened = 0  # Scenes, which also numbers them.
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - RoboTwin prints a lot.
        ours, theirs = socket.socketpair()
        packages = [str(Path(str(package.__file__)).parent) for package in (wsp_core, wsp_sim)]
        try:
            self._process = subprocess.Popen(
                # -B leaves no bytecode in the checkout.
                [python, "-B", "-u", _BOOT, str(theirs.fileno()), *packages],
                cwd=root,
                env=_environment(python),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for its parent, which finishes a command.
            )
        except OSError as error:
            raise WspError(f"cannot run {python} ({error}): check --robotwin-python") from error
        finally:
            theirs.close()
        self._connection = Connection(ours.detach())

    @property
    def alive(self) -> bool:
        """False once the process has ended, for any reason."""
        return self._process.poll() is None

    def open_scene(self, arguments: dict[str, Any], preset: str) -> tuple[int, dict[str, Any]]:
        """Sets a task up. Returns the scene's number, and its `TaskScene.describe()`."""
        self.opened += 1
        return self.opened, self.call(self.opened, "open", arguments=arguments, preset=preset)

    def call(self, scene: int, method: str, **arguments: object) -> Any:
        """Runs a method of a `TaskScene` and waits. Any failure raises `WspError` with advice."""
        try:
            self._connection.send((scene, method, arguments))
            succeeded, value = self._connection.recv()
        except (EOFError, OSError):
            raise WspError(self._explain_exit()) from None
        if not succeeded:
            raise WspError(self._explain(*value))
        return value

    def _last_line(self) -> str:
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), 300, max(0, size - 300)).decode(errors="replace")
        return tail.strip().rpartition("\n")[2].strip()

    def _explain(self, kind: str, text: str, where: str) -> str:
        text = " ".join(text.split())[:300]
        if kind == "UnStableError":
            return f"RoboTwin finds this seed unstable here ({text}): choose another episode"
        if kind in ("ModuleNotFoundError", "ImportError"):
            return (
                f"{self._python} cannot load RoboTwin ({text}): "
                "give the Python of RoboTwin's environment with --robotwin-python"
            )
        if kind == "FileNotFoundError":
            return f"RoboTwin lacks a file ({text}): {_GET_ASSETS}"
        # For a model that it cannot find, RoboTwin prints a line and trips over None later.
        printed = f", after saying {last!r}" if "exist" in (last := self._last_line()) else ""
        return (
            f"RoboTwin failed with {kind} at {where} ({text}){printed}: "
            "check that its assets are downloaded, and that its own collector runs this task"
        )

    def _explain_exit(self) -> str:
        status = self._process.wait()
        if status == -signal.SIGALRM:
            return "rendering hung in RoboTwin: mend the Vulkan driver, or pass --software-render"
        how = signal.Signals(-status).name if status < 0 else f"status {status}"
        return (
            f"RoboTwin's process ended with {how} ({self._last_line() or 'it said nothing'}): "
            f"check that {self._python} runs RoboTwin's own collector"
        )

    def __del__(self) -> None:
        if process := getattr(self, "_process", None):
            process.kill()
            process.wait()
            self._log.close()


def why_no_ray_tracing(root: Path, python: Path) -> str:
    """Empty if it works. A GPU without it may crash, so a process of its own tries."""
    try:
        Worker(root, python).call(0, "try_ray_tracing")
    except WspError as error:
        return f"a ray-traced test frame failed ({str(error).rpartition('): ')[0] or error})"
    return ""
