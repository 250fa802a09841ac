"""The humanoid's console: its page, joined to the graph."""

import asyncio
import logging
import socket
from contextlib import closing

from wsp.ros.client import HumanoidClient
from wsp.ros.runtime import Runtime
from wsp.ros.serving import follow_humanoid, lease_file, page_served, run_page_node
from wsp.workflows.take_store import DiskTakeStore
from wsp_console.operator.humanoid import HumanoidPageState, HumanoidRequestHandler
from wsp_console.server.routes import take_routes

_log = logging.getLogger(__name__)


async def _serve(runtime: Runtime, listener: socket.socket) -> None:
    with (
        closing(DiskTakeStore(runtime.settings, "humanoid_bag")) as store,
        closing(HumanoidClient(runtime)) as client,
    ):
        handler = HumanoidRequestHandler(client, store, state := HumanoidPageState())
        state.control.keep_in(lease_file(runtime.settings, listener))
        store.is_busy = lambda: state.is_running
        async with page_served(runtime, listener, handler, take_routes(store)):
            follow_humanoid(client, state)
            await client.connected()
            _log.info("ready")
            await asyncio.gather(store.follow(), handler.finish_when_left())


def main() -> None:
    """Runs the node until it is stopped."""
    run_page_node("humanoid_console", _serve)


if __name__ == "__main__":
    main()
