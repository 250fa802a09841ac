"""Notices a continuous take that its operator has left, which would record without end."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from wsp_core.errors import WspError

_log = logging.getLogger(__name__)

ABSENT_S = 15.0  # Long enough for a reload, or for a link to come back.
IDLE_S = 300.0


class IdleWatch:
    """It watches only takes that were driven through the console."""

    def __init__(self) -> None:
        self._take_id = ""
        self._active_s = self._attended_s = 0.0

    def note_input(self, take_id: str) -> None:
        """A page or a program has sent a continuous input for this take."""
        self._take_id = take_id
        self.note_motion()

    def note_motion(self) -> None:
        """Something has moved the robot, perhaps a device that does not go through the console."""
        self._active_s = time.monotonic()

    def reason_to_end(self, running_take_id: str | None, *, attended: bool, now_s: float) -> str:
        """Empty unless the take whose clock is running should now be finished."""
        if attended:
            self._attended_s = now_s
        if running_take_id != self._take_id:
            return ""
        if now_s - max(self._active_s, self._attended_s) > ABSENT_S:
            return f"its operator had been gone for {ABSENT_S:.0f} s"
        return f"nothing had moved for {IDLE_S:.0f} s" if now_s - self._active_s > IDLE_S else ""

    async def run(
        self,
        running_take_id: Callable[[], str | None],
        attended: Callable[[], bool],
        finish: Callable[[str], Awaitable[object]],
    ) -> None:
        """Calls `finish` with the reason, each time that there is one. It never returns."""
        while True:
            await asyncio.sleep(min(1.0, ABSENT_S / 4))
            now_s = time.monotonic()
            if why := self.reason_to_end(running_take_id(), attended=attended(), now_s=now_s):
                _log.warning(f"finishing the take, as {why}")
                self._take_id = ""
                with suppress(WspError):  # It has just ended in another way.
                    await finish(why)
