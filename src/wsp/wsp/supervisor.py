"""Runs the graph's nodes as child processes, where there is no `ros2 launch`."""

import asyncio
import contextlib
import json
import logging
import os
import signal
import sys
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from wsp import graph
from wsp.namespaces import claim_namespace
from wsp.settings.discovery import limit_discovery
from wsp.settings.installation import check_ros
from wsp.settings.models import Settings
from wsp_core.errors import NodeDied, WspError

_log = logging.getLogger(__name__)

T = TypeVar("T")

SUPERVISOR_VARIABLE = "WSP_SUPERVISOR_PID"
ERROR_PREFIX = "error: "

_STOP_DEADLINE_S = 15.0


class _Child:
    def __init__(self, name: str, process: asyncio.subprocess.Process) -> None:
        self.name = name
        self.process = process
        self.last_words = ""
        self.ended = asyncio.create_task(self._relay())

    @classmethod
    async def start(cls, spec: graph.NodeSpec, namespace: str) -> "_Child":
        arguments = ["--ros-args", "-r", f"__ns:={namespace}"]
        for name, value in spec.parameters.items():
            arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-u", "-m", "wsp.nodes", f"wsp.nodes.{spec.name}", *arguments),
            env={"RCUTILS_CONSOLE_OUTPUT_FORMAT": "{message}", **os.environ}
            | {SUPERVISOR_VARIABLE: str(os.getpid())},
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C reaches only us, and we stop the nodes in order.
            limit=1 << 24,
        )
        return cls(spec.name, process)

    async def _relay(self) -> int:
        assert self.process.stdout is not None
        async for raw in self.process.stdout:
            line = raw.decode(errors="replace").rstrip()
            self.last_words = line.removeprefix(ERROR_PREFIX) or self.last_words
            if not line.startswith(ERROR_PREFIX):
                with contextlib.suppress(OSError):  # The terminal may be gone.
                    print(f"[{self.name}] {line}", file=sys.stderr, flush=True)
        return await self.process.wait()

    async def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            self.process.terminate()
        await asyncio.wait([self.ended], timeout=_STOP_DEADLINE_S)
        if not self.ended.done():
            _log.warning(f"the {self.name} node did not stop, so it was killed")
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            await self.ended


def run_graph(nodes: Sequence[str], settings: Settings) -> None:
    """Runs the nodes until the user stops them. Raises `NodeDied` or `WspError` if one ends."""
    asyncio.run(supervise(nodes, settings, lambda _: asyncio.Event().wait()))


async def supervise(
    nodes: Sequence[str], settings: Settings, work: Callable[[str], Awaitable[T]]
) -> T | None:
    """Runs `work(namespace)` beside the nodes. Returns None if the user stops it first."""
    specs = graph.describe(nodes, settings)
    check_ros()
    limit_discovery(settings)
    names = [spec.name for spec in specs]
    namespace = await asyncio.to_thread(claim_namespace, names, settings.discovery_range)
    if namespace.notice:
        _log.warning(namespace.notice)

    interrupted = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, interrupted.set)
    children = [await _Child.start(spec, namespace.name) for spec in specs]
    working = asyncio.ensure_future(work(namespace.name))
    waiting = asyncio.create_task(interrupted.wait())
    try:
        watched = [working, waiting, *(child.ended for child in children)]
        await asyncio.wait(watched, return_when=asyncio.FIRST_COMPLETED)
        if working.done():
            return working.result()
        for child in children:
            if child.ended.done() and not interrupted.is_set():
                status = child.ended.result()
                reason = graph.explain_exit(child.name, status, child.last_words)
                raise WspError(reason) if status == 2 else NodeDied(reason)
        return None
    finally:
        working.cancel()
        waiting.cancel()
        for child in children:
            await child.stop()
