"""One open socket. What it is too slow for is dropped here, so it slows nobody else."""

import asyncio
import json
import secrets
from collections import deque
from collections.abc import Mapping

from aiohttp import WSCloseCode, web

_MOST_FRAMES = 16
_MOST_MESSAGES = 1000


class Viewer:
    """A page or a program, and the queue of what is still to be sent to it."""

    def __init__(
        self, socket: web.WebSocketResponse, camera: str | None, query: Mapping[str, str]
    ) -> None:
        self.camera = camera  # None for the main socket: text, and the first camera's frames.
        self.detailed = "detail" in query and camera is None
        self.tab = query.get("tab", "")[:100]  # The same after a reload or a lost link.
        self.name = self.tab or secrets.token_hex(8)
        self.browser = query.get("browser", "")[:100]  # The same for all of one browser's tabs.
        self.is_new = "known" not in query  # It has never been told who has control.
        # `flat` or `stereo` for a page that reports when it shows each picture.
        self.view = query.get("view", "") if self.detailed else ""
        self._socket = socket
        self._queue: deque[str | bytes] = deque()
        self._frames = 0
        self._waiting = asyncio.Event()

    def put(self, item: str | bytes) -> None:
        """Queues a message or a picture. With too many pictures waiting, the oldest is dropped."""
        if len(self._queue) > _MOST_MESSAGES:
            return  # `pump` is about to close the socket.
        if isinstance(item, bytes):
            if self._frames < _MOST_FRAMES:
                self._frames += 1
            else:
                self._queue.remove(next(old for old in self._queue if isinstance(old, bytes)))
        self._queue.append(item)
        self._waiting.set()

    def put_error(self, message: str) -> None:
        """Queues an `error` message."""
        self.put(json.dumps({"type": "error", "message": message}))

    async def pump(self) -> None:
        """Sends what is queued until the socket fails, or closes it if the queue overflows."""
        try:
            while len(self._queue) <= _MOST_MESSAGES:
                if not self._queue:
                    self._waiting.clear()
                    await self._waiting.wait()
                elif isinstance(item := self._queue.popleft(), bytes):
                    self._frames -= 1
                    await self._socket.send_bytes(item)
                else:
                    await self._socket.send_str(item)
            # It gets the whole state again when it reconnects.
            await self.close(WSCloseCode.TRY_AGAIN_LATER)
        except ConnectionError:
            return

    async def close(self, code: int = WSCloseCode.GOING_AWAY) -> None:
        """Closes the socket, without waiting for a slow reader."""
        await self._socket.close(code=code, drain=False)
