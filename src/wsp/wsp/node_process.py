"""One node as a child process, forked after the imports that every node needs."""

import asyncio
import contextlib
import gc
import importlib
import json
import logging
import os
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Sequence
from typing import NoReturn

from setproctitle import setproctitle

from wsp.graph import ERROR_PREFIX, SUPERVISOR_VARIABLE, NodeSpec

_log = logging.getLogger(__name__)

_SHARED_MODULES = ("wsp.ros.runtime", "wsp.recording.messages", "rosidl_generator_py")
_STOP_DEADLINE_S = 15.0
_LONGEST_LINE = 1 << 24


class NodeProcess:
    """A running node, whose output is shown under its name. `ended` gives its exit status."""

    def __init__(self, name: str, pid: int, output_fd: int) -> None:
        self.name = name
        self.last_words = ""
        self._pid = pid
        self.ended = asyncio.create_task(self._relay(output_fd))

    async def _relay(self, output_fd: int) -> int:
        lines = asyncio.StreamReader(limit=_LONGEST_LINE)
        with open(output_fd, "rb", buffering=0) as output:
            await asyncio.get_running_loop().connect_read_pipe(
                lambda: asyncio.StreamReaderProtocol(lines), output
            )
            async for raw in lines:
                line = raw.decode(errors="replace").rstrip()
                self.last_words = line.removeprefix(ERROR_PREFIX) or self.last_words
                if not line.startswith(ERROR_PREFIX):
                    with contextlib.suppress(OSError):  # The terminal may be gone.
                        print(f"[{self.name}] {line}", file=sys.stderr, flush=True)
        _, status = await asyncio.to_thread(os.waitpid, self._pid, 0)
        return os.waitstatus_to_exitcode(status)

    async def stop(self) -> None:
        """Asks the node to stop, and kills it if it does not."""
        if self.ended.done():
            return
        with contextlib.suppress(ProcessLookupError):
            os.kill(self._pid, signal.SIGTERM)
        await asyncio.wait([self.ended], timeout=_STOP_DEADLINE_S)
        if not self.ended.done():
            _log.warning(f"the {self.name} node did not stop, so it was killed")
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._pid, signal.SIGKILL)
            await self.ended


def start_nodes(specs: Sequence[NodeSpec], namespace: str) -> list[NodeProcess]:
    """Starts the nodes, each in a session of its own, so that Ctrl-C reaches only this process."""
    # A copy of a program that has used ROS or threads could inherit a lock that nobody will free.
    is_fresh = "rclpy" not in sys.modules and threading.active_count() == 1
    gc.disable()  # What is loaded lasts as long as the nodes do, so it holds no garbage.
    try:
        for module in _SHARED_MODULES:
            importlib.import_module(module)
        return [_start(spec, namespace, is_fresh) for spec in specs]
    finally:
        gc.enable()


def _start(spec: NodeSpec, namespace: str, is_fresh: bool) -> NodeProcess:
    arguments = ["--ros-args", "-r", f"__ns:={namespace}"]
    for name, value in spec.parameters.items():
        arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    supervisor, (ours, theirs) = os.getpid(), os.pipe()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # Of NumPy's threads, which are safe.
        pid = os.fork()
    if not pid:
        os.environ[SUPERVISOR_VARIABLE] = str(supervisor)
        os.environ.setdefault("RCUTILS_CONSOLE_OUTPUT_FORMAT", "{message}")
        _become(f"wsp.nodes.{spec.name}", arguments, theirs, is_fresh)
    os.close(theirs)
    return NodeProcess(spec.name, pid, ours)


def _become(module: str, arguments: list[str], output_fd: int, is_fresh: bool) -> NoReturn:
    try:
        os.setsid()
        for standard, fd in enumerate((os.open(os.devnull, os.O_RDONLY), output_fd, output_fd)):
            os.dup2(fd, standard)
        os.closerange(3, os.sysconf("SC_OPEN_MAX"))
        if not is_fresh:
            os.execv(sys.executable, [sys.executable, "-u", "-m", module, *arguments])
        setproctitle(module)
        sys.argv = [module, *arguments]
        sys.stdout = sys.stderr = open(2, "w", buffering=1, errors="backslashreplace")  # noqa: SIM115
        node = importlib.import_module(module)
        gc.freeze()
        gc.enable()
        node.main()
    except Exception:  # noqa: BLE001 - the copy must never go on as the supervisor.
        traceback.print_exc()
    finally:
        os._exit(1)
