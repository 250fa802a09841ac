"""The monitor: the console's page for a bag that is being played."""

import asyncio
import logging
import socket
from contextlib import closing
from functools import partial
from pathlib import Path

from wsp_msgs import msg, srv

from wsp.ros.bridge import AsyncNode
from wsp.ros.runtime import LATCHED_QOS, Runtime, run_node
from wsp.ros.serving import follow_pictures, page_served, serve_until_stopped
from wsp.workflows.playback import playable_take
from wsp_console.operator.command_log import CommandLog
from wsp_console.operator.playback import PlaybackRequestHandler
from wsp_console.operator.state import ConsoleState
from wsp_console.protocol import Request
from wsp_core import topics
from wsp_core.records import Playback
from wsp_data.export.task3.live_keys import LiveKeys

_log = logging.getLogger(__name__)


async def _serve(runtime: Runtime, listener: socket.socket) -> None:
    take = playable_take(runtime.settings.bag)
    with closing(AsyncNode(runtime, "player", {topics.SET_PLAYBACK: srv.SetPlayback})) as bridge:

        async def steer(asked: Request) -> None:
            seek_s = -1.0 if asked.seek_s is None else asked.seek_s
            await bridge.call(
                topics.SET_PLAYBACK, paused=asked.paused, rate=asked.rate, seek_s=seek_s
            )

        board = ConsoleState(LiveKeys(Path()), {})
        board.activity = "Opening the bag"
        desk = PlaybackRequestHandler(board, CommandLog(take.results, take.verdicts), steer)
        async with page_served(runtime, listener, desk):
            follow_pictures(bridge, board)
            bridge.subscribe(
                msg.Playback,
                topics.PLAYBACK,
                lambda message: desk.on_playback(Playback.model_validate(message)),
                LATCHED_QOS,
            )
            await bridge.connected()
            await board.until(lambda: board.has_picture)
            board.activity = None
            board.announce()
            _log.info("ready")
            await asyncio.Event().wait()


def main() -> None:
    run_node("monitor", partial(serve_until_stopped, _serve))


if __name__ == "__main__":
    main()
