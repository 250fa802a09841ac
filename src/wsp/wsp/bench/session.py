"""A whole `wsp teleop` in a scratch folder, worked through its WebSocket."""

import asyncio
import json
import re
import sys
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import aiohttp

from wsp_core.errors import WspError

EPISODE_ID = "stack_blocks_two__000000"


class Session:
    def __init__(self, pid: int, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._pid = pid
        self._socket = socket

    async def ask(
        self, message: dict[str, Any], done: Callable[[dict[str, Any]], object]
    ) -> dict[str, Any]:
        await self._socket.send_json(message)
        async for received in self._socket:
            reply = (
                json.loads(received.data) if isinstance(received.data, str) else {"type": "image"}
            )
            if reply["type"] == "error":
                raise WspError(f"the benchmark was refused: {reply['message']}")
            if done(reply):
                return reply
        raise WspError("the benchmark's graph stopped: run wsp doctor")

    async def command(self, name: str, scale: float = 1.0) -> float:
        """Seconds until it is judged and on disk."""
        start_s = time.perf_counter()
        message = {"type": "command", "arm": "left", "command": name, "scale": scale}
        await self.ask(message, lambda reply: reply["type"] == "trace_update")
        return time.perf_counter() - start_s

    def memory_mb(self) -> dict[str, float]:
        """Resident, by node."""
        found = {}
        for status in Path("/proc").glob("[0-9]*/status"):
            try:
                text, line = status.read_text(), status.with_name("cmdline").read_text()
            except OSError:
                continue
            node, resident = (
                re.search(r"wsp\.nodes\.(\w+)", line),
                re.search(r"VmRSS:\s*(\d+)", text),
            )
            if node and resident and re.search(rf"PPid:\s*{self._pid}\n", text):
                found[node[1]] = round(int(resident[1]) / 1024, 1)
        return found


@asynccontextmanager
async def teleop(folder: Path, *flags: str) -> AsyncIterator[Session]:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "wsp", "teleop", "--port", "0", "--episode-id", EPISODE_ID),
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
        page, _, query = re.findall(r"console is at (\S+)", output)[0].partition("?")
        async with aiohttp.ClientSession() as http, http.ws_connect(f"{page}ws?{query}") as socket:
            yield Session(process.pid, socket)
    finally:
        if process.returncode is None:
            process.terminate()
        await process.communicate()


def scripted_bag(folder: Path, commands: int) -> Path:
    """A take with the usual three cameras."""

    async def record() -> Path:
        async with teleop(folder) as session:
            for number in range(commands):
                await session.command(("up", "right", "down", "left")[number % 4])
            return Path(
                (await session.ask({"type": "finish"}, lambda r: r["type"] == "ended"))["bag"]
            )

    return asyncio.run(record())
