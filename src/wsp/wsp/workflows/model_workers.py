"""Talks to one of WorldSimProbe's world-model workers."""

import asyncio
import json
from base64 import b64decode, b64encode
from io import BytesIO
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from pydantic import BaseModel, NonNegativeInt

from wsp_core.clock import TASK3_FRAME_TICKS
from wsp_core.errors import WspError
from wsp_data.bags.predictions import MODELS
from wsp_data.bags.take import RecordedTake
from wsp_data.export.task3.trace import build_trace

_MOST_REQUEST_BYTES = 16 << 20  # The worker's limit.
_MOST_REPLY_BYTES = 256 << 20
_HEALTH_S = 1.5
_UNREACHED = (aiohttp.ClientError, asyncio.TimeoutError, OSError, ValueError)


class Inferred(BaseModel):
    """A worker's reply, but for its video. `command_count` and `frame_count` are the take's."""

    command_count: NonNegativeInt
    frame_count: NonNegativeInt = 0
    segment_frame_count: NonNegativeInt = 0
    continued: bool = False  # Whether it kept what it had predicted of this take.
    elapsed_sec: float = 0.0
    inference_mode: str = "incremental"


def request_for(take: RecordedTake, session_id: str) -> bytes:
    """The whole take so far, as the worker finds for itself which commands are new."""
    first = next(take.jpegs(take.info.robot.cameras[0].name, TASK3_FRAME_TICKS))
    body = {
        "session_id": session_id,
        "episode_id": take.info.episode.episode_id,
        "instruction": take.info.episode.instruction,
        "initial_frame_jpeg": b64encode(first).decode(),
        "trace": build_trace(take),
    }
    if len(request := json.dumps(body).encode()) > _MOST_REQUEST_BYTES:
        raise WspError("the take is too long for a worker, which reads 16 MiB: start a new one")
    return request


class ModelWorker:
    """With an empty `endpoint` it is `unconfigured`. Raises `WspError` if that is no address."""

    def __init__(self, model: str, endpoint: str, timeout_s: float) -> None:
        self.label, self._timeout_s = MODELS[model], timeout_s
        self._url = endpoint.strip().rstrip("/")
        try:
            url = urlsplit(self._url)
            is_address = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            is_address = False
        if self._url and not is_address:
            raise WspError(f"{endpoint} is no address for {self.label}: write http://HOST:PORT")

    async def state(self) -> str:
        """`unconfigured`, `offline`, or the worker's own: `loading`, `ready` or `error`."""
        if not self._url:
            return "unconfigured"
        try:
            return f"{(await self._call('GET', 'health', None, _HEALTH_S))['state']:.20}"
        except (*_UNREACHED, KeyError, TypeError):
            return "offline"

    async def infer(self, request: bytes) -> tuple[Inferred, bytes]:
        """Its reply, and the MP4 of the commands that were new to it. Raises `WspError`."""
        try:
            reply = await self._call("POST", "infer", request, self._timeout_s)
            return Inferred.model_validate(reply), b64decode(reply["video_base64"], validate=True)
        except asyncio.TimeoutError as error:
            raise WspError(
                f"{self.label} has not answered in {self._timeout_s:g} s: "
                "raise --task3-model-timeout"
            ) from error
        except (*_UNREACHED, KeyError, TypeError) as error:
            cause = getattr(error, "status", None) or type(error).__name__
            raise WspError(f"{self.label} gave no prediction ({cause}): see its log") from error

    async def _call(self, method: str, route: str, body: bytes | None, most_s: float) -> Any:
        async with aiohttp.request(
            method,
            f"{self._url}/{route}",
            data=BytesIO(body) if body else None,
            headers={"Content-Type": "application/json"},
            timeout=aiohttp.ClientTimeout(most_s),
            allow_redirects=False,
            raise_for_status=True,
        ) as response:
            data = bytearray()
            async for piece in response.content.iter_any():
                data += piece
                if len(data) > _MOST_REPLY_BYTES:
                    raise ValueError("the reply is too long")
            return json.loads(data)
