"""The monitor: the console's page for a bag that is being played."""

import asyncio
import logging
import socket
from contextlib import closing
from pathlib import Path

from wsp_msgs import srv

from wsp.ros.bridge import AsyncNode
from wsp.ros.runtime import LATCHED_QOS, Runtime
from wsp.ros.serving import follow_arms, follow_humanoid, page_served, run_page_node
from wsp.workflows.playback import PlayableTake, playable_take
from wsp_console.operator.command_log import CommandLog
from wsp_console.operator.humanoid import HumanoidPageState
from wsp_console.operator.page_state import PageState
from wsp_console.operator.playback import PlaybackRequestHandler
from wsp_console.operator.state import ConsoleState
from wsp_console.protocol import Request
from wsp_core import topics
from wsp_core.records import Playback
from wsp_data.bags.take import RecordedTake
from wsp_data.export.task3.live_keys import LiveKeys

_log = logging.getLogger(__name__)


def _follow(bridge: AsyncNode, take: PlayableTake) -> PageState:
    if isinstance(take, RecordedTake):
        arms = ConsoleState(LiveKeys(Path()), {})
        arms.played_log = CommandLog(take.results, take.verdicts)
        arms.activity = "Opening the bag"
        follow_arms(bridge, arms)
        return arms
    follow_humanoid(bridge, humanoid := HumanoidPageState())
    return humanoid


async def _serve(runtime: Runtime, listener: socket.socket) -> None:
    take = playable_take(runtime.settings.bag)
    with closing(AsyncNode(runtime, "player", {topics.SET_PLAYBACK: srv.SetPlayback})) as bridge:

        async def set_playback(asked: Request) -> None:
            seek_s = -1.0 if asked.seek_s is None else asked.seek_s
            await bridge.call(
                topics.SET_PLAYBACK, paused=asked.paused, rate=asked.rate, seek_s=seek_s
            )

        state = _follow(bridge, take)
        handler = PlaybackRequestHandler(state, set_playback)
        async with page_served(runtime, listener, handler):
            bridge.follow(Playback, topics.PLAYBACK, state.on_playback, LATCHED_QOS)
            await bridge.connected()
            await state.until(lambda: state.has_picture)
            state.activity = None
            state.announce()
            _log.info("ready")
            if not runtime.settings.paused:
                await handler.play_for_first_viewer()
            await asyncio.Event().wait()


def main() -> None:
    """Runs the node until it is stopped."""
    run_page_node("monitor", _serve)


if __name__ == "__main__":
    main()
