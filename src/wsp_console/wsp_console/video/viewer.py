"""One open page. What it is too slow for is dropped here, so it slows nobody else."""

import asyncio
import json
from collections import deque
from collections.abc import Mapping

from aiohttp import WSCloseCode, web

_MOST_FRAMES = 16
_MOST_MESSAGES = 1000


class Viewer:
    def __init__(
        self, socket: web.WebSocketResponse, camera: str | None, query: Mapping[str, str]
    ) -> None:
        self.camera = camera  # None for the main socket: text, and the first camera's frames.
        self.detailed = "detail" in query and camera is None
        self.tab = query.get("tab", "")
        self.view = (
            query.get("view", "") if self.detailed else ""
        )  # flat or stereo, if it times them.
        self._socket = socket
        self._queue: deque[str | bytes] = deque()
        self._frames = 0
        self._waiting = asyncio.Event()

    def put(self, item: str | bytes) -> None:
        if isinstance(item, bytes):
            if self._frames < _MOST_FRAMES:
                self._frames += 1
            else:
                self._queue.remove(next(old for old in self._queue if isinstance(old, bytes)))
        if len(self._queue) <= _MOST_MESSAGES:
            self._queue.append(item)
        self._waiting.set()

    def put_error(self, message: str) -> None:
        self.put(json.dumps({"type": "error", "message": message}))

    async def pump(self) -> None:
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
        await self._socket.close(code=code, drain=False)
