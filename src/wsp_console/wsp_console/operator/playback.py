"""The requests that a page may make while a bag is played."""

from collections.abc import Awaitable, Callable

from wsp_console.operator.page_state import PageState
from wsp_console.protocol import Request
from wsp_core.errors import WspError
from wsp_core.records import Playback

_PLAYING = "a bag is being played: use wsp teleop to record"


class PlaybackRequestHandler:
    """Passes on pause, rate and seek, and refuses everything else."""

    def __init__(
        self, state: PageState, set_playback: Callable[[Request], Awaitable[None]]
    ) -> None:
        self.state = state
        self._set_playback = set_playback
        state.notes = {"playback": Playback(paused=True).model_dump()}

    def command(self, request: Request) -> None:
        """Always raises `WspError`, as there is no robot to move."""
        raise WspError(_PLAYING)

    async def handle(self, request: Request) -> None:
        """Raises `WspError` for any request but `playback`."""
        if request.type != "playback":
            raise WspError(_PLAYING)
        await self._set_playback(request)
