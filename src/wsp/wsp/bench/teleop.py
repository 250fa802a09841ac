"""A whole `wsp teleop` in a scratch folder, worked through its WebSocket."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import aiohttp
import psutil
from yarl import URL

from wsp.bench.timing import WSP
from wsp_console.operator.steps import MOST_PENDING
from wsp_core.errors import WspError

EPISODE_ID = "stack_blocks_two__000000"
# Small pictures keep the cost of rendering from hiding what grows with a take.
TINY = ("--cameras", "head_camera", "--head-camera-size", "64x48")

_ROUND = ("lift", "right", "roll_pos", "close", "open", "roll_neg", "left", "delift")


class RunningTeleop:
    """A client of the console, which commands the left arm."""

    def __init__(
        self,
        pid: int,
        launched_s: float,
        http: aiohttp.ClientSession,
        socket: aiohttp.ClientWebSocketResponse,
    ) -> None:
        self.ready_s = time.perf_counter()
        self.start_s = self.ready_s - launched_s  # How long it took to be ready.
        self._http = http
        self._process = psutil.Process(pid)
        self._socket = socket

    async def until(self, kind: str) -> dict[str, Any]:
        """Waits for a reply of this type (`image` for a picture). An error raises `WspError`."""
        async for received in self._socket:
            is_text = isinstance(received.data, str)
            reply: dict[str, Any] = json.loads(received.data) if is_text else {"type": "image"}
            if reply["type"] == "error":
                raise WspError(f"the benchmark was refused: {reply['message']}")
            if reply["type"] == kind:
                return reply
        raise WspError("the benchmark's graph stopped: run wsp doctor")

    async def get(self, route: str) -> Any:
        """A route's JSON."""
        async with self._http.get(f"/{route}", raise_for_status=True) as response:
            return await response.json()

    async def picture(self) -> None:
        """Connects as a page does, and waits for the live frame."""
        async with self._http.ws_connect("/ws?detail") as socket:
            while isinstance((await socket.receive()).data, str):
                pass

    async def send(self, name: str, scale: float = 1.0) -> None:
        """Sends a command, without waiting for it."""
        message = {"type": "command", "arm": "left", "command": name, "scale": scale}
        await self._socket.send_json(message)

    async def command(self, name: str, scale: float = 1.0) -> float:
        """Runs a command, and gives the seconds until it was validated and on disk."""
        start_s = time.perf_counter()
        await self.send(name, scale)
        await self.until("trace_update")
        return time.perf_counter() - start_s

    async def type_ahead(self, names: Sequence[str], scale: float = 1.0) -> None:
        """Runs the commands as fast as the console accepts them."""
        for number in range(len(names) + MOST_PENDING):
            if number >= MOST_PENDING:
                await self.until("trace_update")
            if number < len(names):
                await self.send(names[number], scale)

    async def undo(self) -> None:
        """Takes the last command back, and waits for the answer."""
        await self._socket.send_json({"type": "undo"})
        await self.until("undone")

    async def finish(self) -> Path:
        """Ends the take, and gives its bag."""
        await self._socket.send_json({"type": "finish"})
        return Path((await self.until("ended"))["bag"])

    def nodes(self) -> dict[str, psutil.Process]:
        """The graph's processes, by node name."""
        lines = ((child, " ".join(child.cmdline())) for child in self._process.children())
        return {
            m[1]: child for child, line in lines if (m := re.search(r"wsp\.nodes\.(\w+)", line))
        }

    def memory_mb(self, field: str) -> dict[str, int]:
        """By node. `VmRSS` is what is resident now, and `VmHWM` the most that has been."""
        found = {}
        for name, node in self.nodes().items():
            status = Path(f"/proc/{node.pid}/status").read_text()
            found[name] = round(int(re.findall(rf"{field}:\s*(\d+)", status)[0]) / 1024)
        return found


def there_and_back(count: int) -> list[str]:
    """Commands of each kind, which leave the arm where it was."""
    return list(islice(cycle(_ROUND), count))


@asynccontextmanager
async def teleop(folder: Path, *flags: str) -> AsyncIterator[RunningTeleop]:
    """Starts `wsp teleop` with these flags, and stops it when the block ends."""
    launched_s = time.perf_counter()
    process = await asyncio.create_subprocess_exec(
        *(*WSP, "teleop", "--port", "0", "--episode-id", EPISODE_ID),
        *("--bag-root", folder / "bags", "--output-root", folder / "out", "--robotwin-root", ""),
        *flags,
        stderr=asyncio.subprocess.PIPE,
    )
    assert process.stderr is not None
    try:
        output = ""
        while "[console] ready" not in output:
            if not (line := await process.stderr.readline()):
                raise WspError(output.strip().rpartition("\n")[2])
            output += line.decode()
        url = URL(re.findall(r"console is at (\S+)", output)[0])
        headers = {"Authorization": f"Bearer {url.query.get('token', '')}"}
        async with (
            aiohttp.ClientSession(url.origin(), headers=headers) as http,
            http.ws_connect("/ws") as socket,
        ):
            yield RunningTeleop(process.pid, launched_s, http, socket)
    finally:
        if process.returncode is None:
            process.terminate()
        await process.communicate()


def scripted_bag(folder: Path, commands: int, *flags: str) -> Path:
    """Records a take of that many commands through the whole graph, and gives its bag."""

    async def record() -> Path:
        async with teleop(folder, *flags) as graph:
            await graph.type_ahead(there_and_back(commands))
            return await graph.finish()

    return asyncio.run(record())
