"""Carries out requests while a bag is played: pause, rate and seek, and nothing else."""

from collections.abc import Awaitable, Callable

from wsp_console.operator.command_log import CommandLog
from wsp_console.operator.state import ConsoleState
from wsp_console.protocol import Request
from wsp_console.services import Json
from wsp_core.errors import WspError
from wsp_core.records import Playback

_PLAYING = "a bag is being played: use wsp teleop to record"


class PlaybackRequestHandler:
    def __init__(
        self, board: ConsoleState, log: CommandLog, steer: Callable[[Request], Awaitable[None]]
    ) -> None:
        self.board = board
        self._log = log
        self._steer = steer
        board.notes = {"playback": Playback(paused=True).model_dump()}

    def command(self, request: Request) -> None:
        raise WspError(_PLAYING)

    async def carry_out(self, request: Request) -> Json | None:
        if request.type != "playback":
            raise WspError(_PLAYING)
        await self._steer(request)
        return None

    def on_playback(self, playback: Playback) -> None:
        self.board.notes = {"playback": playback.model_dump()}
        if playback.number != self.board.log.received:
            self.board.show_log(self._log.up_to(playback.number), 0)
        self.board.announce()
