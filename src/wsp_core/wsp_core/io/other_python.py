"""Runs a script under another Python than wsp's, such as RoboTwin's or LeRobot's."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from multiprocessing.connection import Connection
from pathlib import Path

from wsp_core.errors import WspError


def find_python(text: str, owner: str) -> Path:
    """The interpreter for a path, a name or an environment's folder. Empty is wsp's own.

    `owner` is the program whose environment it is, which also names the flag.
    """
    path = Path(text or sys.executable).expanduser()
    found = shutil.which(path / "bin" / "python" if path.is_dir() else path)
    if found is None:
        raise WspError(
            f"{text} is not a Python interpreter: give --{owner.lower()}-python what "
            f"`which python` prints in {owner}'s environment"
        )
    return Path(found).absolute()  # Not resolved: a virtual environment's python is a link.


class OtherPython:
    """A child whose first argument is its end of `connection`. What it prints is kept aside."""

    def __init__(
        self, python: Path, script: Path, arguments: Sequence[str], owner: str, cwd: Path | None
    ) -> None:
        self.python = python
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the child.
        ours, theirs = socket.socketpair()
        try:
            self.process = subprocess.Popen(
                # -B leaves no bytecode in someone else's folders.
                [python, "-B", "-u", script, str(theirs.fileno()), *arguments],
                cwd=cwd,
                env=_environment(python),
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is for its parent, which ends it in good order.
            )
        except OSError as error:
            flag = f"--{owner.lower()}-python"
            raise WspError(f"cannot run {python} ({error}): check {flag}") from error
        finally:
            theirs.close()
        self.connection = Connection(ours.detach())

    @property
    def alive(self) -> bool:
        """False once the process has ended, for any reason."""
        return self.process.poll() is None

    def last_line(self) -> str:
        """Of what it has printed."""
        size = os.fstat(self._log.fileno()).st_size
        tail = os.pread(self._log.fileno(), 300, max(0, size - 300)).decode(errors="replace")
        return tail.strip().rpartition("\n")[2].strip()

    def ending(self) -> str:
        """Waits for it to end, and says how, as in `ended with SIGSEGV (its last line)`."""
        status = self.process.wait()
        how = signal.Signals(-status).name if status < 0 else f"status {status}"
        return f"ended with {how} ({self.last_line() or 'it said nothing'})"

    def __del__(self) -> None:
        if process := getattr(self, "process", None):
            process.kill()
            process.wait()
            self._log.close()


def _environment(python: Path) -> dict[str, str]:
    environment = dict(os.environ)
    if python.parent == Path(sys.executable).parent:
        return environment
    # ROS's libraries and packages are built for wsp's Python, and would shadow the other's.
    ours = [sys.prefix] if sys.prefix != sys.base_prefix else []
    ours += filter(None, environment.get("AMENT_PREFIX_PATH", "").split(":"))
    for name in ("PYTHONPATH", "LD_LIBRARY_PATH"):
        parts = [Path(part) for part in environment.pop(name, "").split(":") if part]
        if kept := [str(p) for p in parts if not any(map(p.is_relative_to, ours))]:
            environment[name] = ":".join(kept)
    for name in ("_ROS_WHEELS_BOOTSTRAP_COMPLETE", "PYTHONHOME", "VIRTUAL_ENV"):
        environment.pop(name, None)
    return environment | {"PATH": f"{python.parent}:{environment.get('PATH', '')}"}
