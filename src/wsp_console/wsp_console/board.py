"""What is known of the take, kept from the graph's messages and shown to every viewer."""

import asyncio
import json
from collections.abc import Callable

from wsp_console.backend import Json
from wsp_console.viewer import Viewer
from wsp_core.records import CommandResult, Telemetry, Verdict
from wsp_core.takes import TakeEnd, TakeInfo, Tally

_LOG_ROWS = 200


class Board:
    def __init__(self) -> None:
        self.viewers: set[Viewer] = set()
        self.info: TakeInfo | None = None
        self.end: TakeEnd | None = None
        self.activity: str | None = "Starting the simulator"
        self.pending = 0  # Commands that this console has sent and that have not ended.
        self.tally = Tally()
        self._saved: tuple[str, int] = ("", 0)
        self._failed = 0
        self._log: dict[tuple[str, int], Json] = {}
        self._telemetry: str | None = None
        self._images: dict[str, bytes] = {}
        self._changed = asyncio.Event()

    @property
    def is_open(self) -> bool:
        return self.info is not None and self.end is None

    def status(self) -> Json:
        state = "idle" if self.info is None else "closed" if self.end else "ready"
        if self.activity:
            state = "initializing"
        elif self.pending:
            state = "running"
        take_id = self.info.take_id if self.info else None
        return {
            "type": "status",
            "state": state,
            "activity": self.activity,
            "take_id": take_id,
            "take_state": self.end.state if self.end else "recording" if self.info else None,
            "command_count": self.tally.commands,
            "received": self.tally.commands + self.tally.refused,
            "saved": self._saved[1] if self._saved[0] == take_id else 0,
            "failed": self._failed,
            "scripted": bool(self.tally.scripted),
        }

    def join(self, viewer: Viewer) -> None:
        self.viewers.add(viewer)
        if viewer.camera is None:
            viewer.put(json.dumps(self.status()))
            if self.info:
                viewer.put(self._take_message())
            if self._telemetry:
                viewer.put(self._telemetry)
        if jpeg := self._images.get(viewer.camera or self._main_camera):
            viewer.put(jpeg)

    def tell_all(self, text: str) -> None:
        for viewer in self.viewers:
            if viewer.camera is None:
                viewer.put(text)

    def announce(self) -> None:
        self._changed.set()
        self.tell_all(json.dumps(self.status()))

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    @property
    def _main_camera(self) -> str:
        return self.info.robot.cameras[0].name if self.info else ""

    def _take_message(self) -> str:
        assert self.info is not None
        log = [row for row in self._log.values() if row["take_id"] == self.info.take_id]
        return json.dumps({"type": "take", "info": self.info.model_dump(), "log": log})

    def on_take(self, info: TakeInfo, end: TakeEnd | None) -> None:
        is_new = self.info is None or info.take_id != self.info.take_id
        self.info, self.end = info, end
        if is_new:
            self.tally, self._failed = Tally(), 0
            self.tell_all(self._take_message())
        if end is not None:
            self.tally, self._failed = end.tally, end.failed
        self.announce()

    def on_telemetry(self, telemetry: Telemetry) -> None:
        self._telemetry = f'{{"type":"telemetry",{telemetry.model_dump_json()[1:]}'
        self.tell_all(self._telemetry)

    def on_image(self, camera: str, jpeg: bytes) -> None:
        self._images[camera] = jpeg
        for viewer in self.viewers:
            if camera == (viewer.camera or self._main_camera):
                viewer.put(jpeg)

    def on_result(self, result: CommandResult, *, ours: bool) -> None:
        self.pending -= ours
        if result.take_id:
            self.tally = self.tally.plus(result)
            command = result.command
            fields = {"arm": command.arm, "command": command.name, "scale": command.scale}
            self._update_row(result.take_id, result.number, fields)
        self.announce()

    def on_verdict(self, verdict: Verdict) -> None:
        if verdict.take_id:
            self._update_row(verdict.take_id, verdict.number, verdict.model_dump())
        if verdict.status == "fail" and self.end is None:
            self._failed += 1
            self.announce()

    def on_saved(self, take_id: str, number: int) -> None:
        self._saved = (take_id, number)
        self.announce()

    def _update_row(self, take_id: str, number: int, fields: Json) -> None:
        # A result and its verdict come on different topics, in either order.
        row = self._log.setdefault((take_id, number), {"take_id": take_id, "number": number})
        row |= fields
        if len(self._log) > _LOG_ROWS:
            del self._log[next(iter(self._log))]
        self.tell_all(json.dumps({"type": "log", "row": row}))
