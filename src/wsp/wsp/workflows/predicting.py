"""Has a world model predict the console's takes as they are recorded, and never holds one up."""

import asyncio
import json
import logging
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from pathlib import Path

from wsp.settings.models import Settings
from wsp.workflows.model_workers import ModelWorker, request_for
from wsp_console.operator.state import ConsoleState
from wsp_core.clock import TASK3_FPS
from wsp_core.errors import WspError, unknown_name
from wsp_core.io.json_text import Json
from wsp_core.records import CommandResult
from wsp_data.bags.predictions import MODELS, Segment, save_prediction, write_preview
from wsp_data.bags.take import RecordedTake, load_take
from wsp_data.media.video import probe_video

_log = logging.getLogger(__name__)

_VIDEO_ROUTE = "/api/task3/model-video/"
_KEPT_VIDEOS = 4  # The last two answers, each also beside the take.


@dataclass
class _Prediction:
    """One model's, of one take. A stage is a take's saved commands, its undos, and its state."""

    model: str
    bag: Path
    stage: tuple[int, int, bool] = (0, 0, True)
    predicted_stage: tuple[int, int, bool] = (0, 0, True)
    session_id: str = field(default_factory=lambda: secrets.token_hex(8))
    segments: list[Segment] = field(default_factory=list)
    inference_mode: str = ""

    @property
    def is_open(self) -> bool:
        return self.stage[2]


class Predictions:
    """The console's `WorldModels`. Commands that come while a model works share one request."""

    def __init__(self, settings: Settings, state: ConsoleState) -> None:
        endpoints = (settings.task3_lingbot_endpoint, settings.task3_ctrlworld_endpoint)
        self._workers = {
            model: ModelWorker(model, endpoint, settings.task3_model_timeout)
            for model, endpoint in zip(MODELS, endpoints, strict=True)
        }
        self._state = state
        self._scratch = Path(tempfile.mkdtemp(prefix="wsp-predictions-"))
        self._videos: dict[str, Path] = {}
        self._waiting: list[_Prediction] = []  # Oldest first. Each stays until it is saved.
        self._is_due = asyncio.Event()

    def close(self) -> None:
        """Deletes the videos that no take has kept."""
        shutil.rmtree(self._scratch, ignore_errors=True)

    async def listing(self) -> list[Json]:
        """Asks every worker at once."""
        states = await asyncio.gather(*(worker.state() for worker in self._workers.values()))
        return [
            {"id": model, "label": label, "available": state == "ready", "state": state}
            for (model, label), state in zip(MODELS.items(), states, strict=True)
        ]

    def choose(self, model: str) -> None:
        """It is kept for later takes."""
        if (model := model.strip().lower()) not in ("", *MODELS):
            raise WspError(unknown_name("model", model, MODELS))
        if model != self._state.model:
            self._state.model = model
            self._state.announce()

    def video(self, name: str) -> Path | None:
        """Only the latest are kept."""
        return self._videos.get(name)

    async def follow(self) -> None:
        """Keeps up with the takes. It never returns."""
        await asyncio.gather(self._watch(), self._work())

    def _now(self) -> tuple[str, str, tuple[int, int, bool]]:
        state, recorder = self._state, self._state.recorder
        return state.model, recorder.bag, (recorder.saved, recorder.undos, state.is_open)

    def _differs_from(self, seen: object) -> bool:
        return self._now() != seen

    async def _watch(self) -> None:
        seen = self._now()
        while True:
            await self._state.until(partial(self._differs_from, seen))
            model, bag, stage = seen = self._now()
            for prediction in self._waiting:
                if (prediction.model, prediction.bag) == (model, Path(bag)):
                    prediction.stage = stage
                elif prediction.bag != Path(bag) or not stage[2]:  # Its take has ended.
                    prediction.stage = (*prediction.stage[:2], False)
            is_known = any((p.model, p.bag) == (model, Path(bag)) for p in self._waiting)
            if model and bag and not is_known:
                self._waiting.append(_Prediction(model, Path(bag), stage))
            self._is_due.set()

    async def _work(self) -> None:
        while True:
            await self._is_due.wait()
            self._is_due.clear()
            for prediction in [p for p in self._waiting if p.stage != p.predicted_stage]:
                prediction.predicted_stage, is_last = prediction.stage, not prediction.is_open
                await self._update(prediction, is_last)
                if is_last:
                    self._waiting.remove(prediction)

    async def _update(self, prediction: _Prediction, is_last: bool) -> None:
        try:
            if not prediction.bag.is_dir():
                return  # It was empty, or has been discarded.
            start_s = time.monotonic()
            take = await asyncio.to_thread(load_take, prediction.bag)
            rest_s = 2 * (time.monotonic() - start_s)  # So that a long take leaves the page alone.
            try:
                await self._predict(prediction, take)
            finally:
                if is_last:
                    await asyncio.to_thread(self._save, prediction, take)
            await asyncio.sleep(rest_s)
        except (WspError, OSError) as error:
            prediction.session_id = secrets.token_hex(8)  # What the worker has kept is unknown.
            _log.warning(str(error))
            self._say(prediction, "model_status", state="error", message=str(error))

    async def _predict(self, prediction: _Prediction, take: RecordedTake) -> None:
        worker, commands = self._workers[prediction.model], take.executed
        if not commands or _predicted(prediction.segments) == commands:
            return
        if (state := await worker.state()) != "ready":
            raise WspError(
                f"{worker.label} is {state}, not ready: start its worker, or wait for it"
            )
        self._say(prediction, "model_status", state="running")
        session_id = f"{take.info.take_id}-{prediction.session_id}"
        reply, video = await worker.infer(await asyncio.to_thread(request_for, take, session_id))
        kept = prediction.segments if reply.continued else []
        done, name = len(_predicted(kept)), secrets.token_hex(8)
        (path := self._scratch / f"{name}.mp4").write_bytes(video)
        facts = await asyncio.to_thread(probe_video, path)
        if not (facts and facts.frames and reply.command_count == len(commands) >= done):
            raise WspError(f"{worker.label} gave no video of these commands: see its log")
        # A command that was undone and done again is the same one to the worker.
        prediction.segments = _of_commands(kept, commands)
        prediction.inference_mode = reply.inference_mode
        if commands[done:]:
            prediction.segments.append(
                segment := Segment(path, facts.frames, list(commands[done:]))
            )
            pair = path.with_stem(secrets.token_hex(8))
            await asyncio.to_thread(write_preview, pair, take, segment)
            self._videos |= {name: path, pair.stem: pair}
            self._videos = dict(list(self._videos.items())[-_KEPT_VIDEOS:])
            urls = {"video_url": _VIDEO_ROUTE + name, "paired_url": _VIDEO_ROUTE + pair.stem}
            where = {"take_id": take.info.take_id, "start_s": segment.first_frame / TASK3_FPS}
            self._say(prediction, "model_result", **urls, **where, **reply.model_dump())
        totals = reply.model_dump(include={"elapsed_sec", "command_count"})
        self._say(prediction, "model_status", state="ready", **totals)

    def _save(self, prediction: _Prediction, take: RecordedTake) -> None:
        """Only what is still a prediction of this take, whatever has been undone since."""
        standing, done = [], 0
        for segment in prediction.segments:
            if (
                list(segment.commands)
                != take.executed[done : (done := done + len(segment.commands))]
            ):
                break
            standing.append(segment)
        if standing:
            facts = {"take_id": take.info.take_id, "inference_mode": prediction.inference_mode}
            save_prediction(prediction.bag, prediction.model, standing, facts)
        for path in set(self._scratch.iterdir()) - {
            *self._videos.values(),
            *self._in_use(prediction),
        }:
            path.unlink()

    def _in_use(self, ending: _Prediction) -> list[Path]:
        return [s.video for p in list(self._waiting) if p is not ending for s in p.segments]

    def _say(self, prediction: _Prediction, kind: str, **fields: object) -> None:
        named = {"type": kind, "model": prediction.model, "model_label": MODELS[prediction.model]}
        self._state.clients.send_to_all(json.dumps(named | fields))


def _predicted(segments: list[Segment]) -> list[CommandResult]:
    return [command for segment in segments for command in segment.commands]


def _of_commands(segments: list[Segment], commands: Iterable[CommandResult]) -> list[Segment]:
    rest = iter(commands)
    return [replace(s, commands=list(islice(rest, len(s.commands)))) for s in segments]
