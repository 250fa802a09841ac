"""Runs the graph's nodes as child processes, where there is no `ros2 launch`."""

import asyncio
import logging
import signal
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from wsp import graph
from wsp.namespaces import claim_namespace
from wsp.node_process import start_nodes
from wsp.settings.discovery import limit_discovery
from wsp.settings.installation import check_ros
from wsp.settings.models import Settings
from wsp_core.errors import NodeDied, WspError

_log = logging.getLogger(__name__)

T = TypeVar("T")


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
    namespace = claim_namespace(names, settings.discovery_range)
    if namespace.notice:
        _log.warning(namespace.notice)

    children, interrupted = start_nodes(specs, namespace.name), asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, interrupted.set)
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
