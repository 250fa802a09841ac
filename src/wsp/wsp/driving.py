"""Sends a script's commands through the graph, one at a time."""

import asyncio
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wsp_msgs import msg

from wsp.ros.client import GraphClient
from wsp.ros.runtime import LATCHED_QOS, Runtime
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.records import Command


async def drive(
    namespace: str,
    script: Sequence[tuple[int, Command]],
    *,
    episode_id: str,
    frame_id: int,
    operator_name: str,
) -> Path:
    """Returns the finished bag."""
    runtime = Runtime("script", namespace)
    client = GraphClient(runtime)
    statuses: asyncio.Queue[Any] = asyncio.Queue()
    try:
        client.subscribe(
            msg.RecorderStatus, topics.RECORDER_STATUS, statuses.put_nowait, LATCHED_QOS
        )
        client.subscribe(msg.Verdict, topics.VERDICTS, lambda verdict: _tell(verdict, script))
        await client.connected()
        take_id = (await client.start(episode_id, frame_id)).take_id
        status = await statuses.get()
        print(f"recording {status.bag}", file=sys.stderr, flush=True)
        for number, (_, command) in enumerate(script, start=1):
            client.send(
                command.model_copy(update={"take_id": take_id, "operator_name": operator_name})
            )
            while status.saved < number:
                status = await statuses.get()
                if status.error:
                    raise WspError(status.error)
            print(f"saved {number}", file=sys.stderr, flush=True)
        await client.end(operator_name)
        return Path(status.bag)
    finally:
        client.close()
        runtime.close()


def _tell(verdict: Any, script: Sequence[tuple[int, Command]]) -> None:
    if verdict.status != "pass" and 1 <= verdict.number <= len(script):
        line, command = script[verdict.number - 1]
        what = f"line {line}, {command.arm} {command.name}"
        print(f"{verdict.status}: {what}: {verdict.messages[0]}", file=sys.stderr, flush=True)
