"""The humanoid's console: its page, joined to the graph."""

import asyncio
import logging
import socket
from contextlib import closing

from wsp.ros.client import TakeClient
from wsp.ros.runtime import Runtime
from wsp.ros.serving import follow_humanoid, page_served, run_page_node
from wsp.workflows.take_store import DiskTakeStore
from wsp_console.operator.humanoid import HumanoidPageState, HumanoidRequestHandler
from wsp_console.server.routes import take_routes
from wsp_core import topics

_log = logging.getLogger(__name__)


async def _serve(runtime: Runtime, listener: socket.socket) -> None:
    with (
        closing(DiskTakeStore(runtime.settings, topics.HUMANOID_TAKE)) as store,
        closing(TakeClient(runtime, "tracker")) as client,
    ):
        handler = HumanoidRequestHandler(client, HumanoidPageState())
        async with page_served(runtime, listener, handler, take_routes(store)):
            follow_humanoid(client, handler.state)
            await client.connected()
            _log.info("ready")
            await asyncio.Event().wait()


def main() -> None:
    """Runs the node until it is stopped."""
    run_page_node("humanoid_console", _serve)


if __name__ == "__main__":
    main()
