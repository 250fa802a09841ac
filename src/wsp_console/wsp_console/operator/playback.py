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
        self._was_steered = False
        state.notes = {"playback": Playback(paused=True).model_dump()}

    def needs_control(self, request: Request) -> bool:
        """Anyone may steer, as no robot is moved."""
        return False

    def command(self, request: Request) -> None:
        """Always raises `WspError`, as there is no robot to move."""
        raise WspError(_PLAYING)

    async def handle(self, request: Request) -> None:
        """Raises `WspError` for any request but `playback`."""
        if request.type != "playback":
            raise WspError(_PLAYING)
        self._was_steered = True
        await self._set_playback(request)

    async def play_for_first_viewer(self) -> None:
        """Starts the playback when a page opens, or a short take would be over by then."""
        state = self.state
        await state.until(lambda: state.clients.viewers and state.notes["playback"]["duration_s"])
        playback = Playback.model_validate(state.notes["playback"])
        is_at_an_end = playback.position_s in (0, playback.duration_s)
        if playback.paused and is_at_an_end and not self._was_steered:
            await self._set_playback(Request(type="playback", rate=playback.rate))
