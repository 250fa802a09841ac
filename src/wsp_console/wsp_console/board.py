"""What is known of the take, kept from the graph's messages and shown to every viewer."""

import asyncio
import json
from collections import deque
from collections.abc import Callable

from wsp_console.audience import Audience
from wsp_console.backend import Json, Task3Keys
from wsp_console.viewer import Viewer
from wsp_core.commands import MOTIONS
from wsp_core.records import Command, CommandResult, Telemetry, Verdict
from wsp_core.takes import TakeEnd, TakeInfo, Tally

_LOG_ROWS = 200


class Board:
    def __init__(self, keys: Task3Keys, idle: Json) -> None:
        """`idle` is what the status says before the first take."""
        self.audience = Audience()
        self.info: TakeInfo | None = None
        self.end: TakeEnd | None = None
        self.activity: str | None = "Starting the simulator"
        self.pending: deque[Command] = deque()  # Sent by this console, and not yet shown as done.
        self.extras: Json = {}  # For the status, from the request that started the take.
        self.tally = Tally()
        self._keys = keys
        self._take_keys = idle
        self._saved: tuple[str, int] = ("", 0)
        self._failed = 0
        self._log: dict[tuple[str, int], Json] = {}
        self._telemetry: Telemetry | None = None
        self._last: CommandResult | None = None
        self._unshown: deque[tuple[CommandResult, bool]] = deque()
        self._frame_stamp_ns = 0
        self._changed = asyncio.Event()

    @property
    def is_open(self) -> bool:
        return self.info is not None and self.end is None

    @property
    def has_picture(self) -> bool:
        """Of this take, and not of the one before."""
        info, telemetry = self.info, self._telemetry
        return bool(info and telemetry and self._frame_stamp_ns >= info.start_stamp_ns)

    def status(self) -> Json:
        info = self.info
        state = "idle" if info is None else "closed" if self.end else "ready"
        if self.activity:
            state = "initializing"
        elif self.pending:
            state = "running"
        command = self.pending[0] if self.pending else self._last.command if self._last else None
        status = {
            **self._take_keys,
            **self.extras,
            "type": "status",
            "server": "task3_operator",
            "supported_commands": list(MOTIONS),
            "state": state,
            "activity": self.activity,
            "take_id": info.take_id if info else None,
            "take_state": self.end.state if self.end else "recording" if info else None,
            "active_arm": command.arm if command else "left",
            "active_command": f"{command.arm} {command.name}" if command else None,
            "active_mode": "action" if self.pending else "hold",
            "command_count": self.tally.commands,
            "received": self.tally.commands + self.tally.refused,
            "saved": self._saved_number,
            "failed": self._failed,
            "scripted": bool(self.tally.scripted),
        }
        if info and (telemetry := self._last.after if self._last else self._telemetry):
            status["frames"] = telemetry.tick // info.frame_ticks + 1
            status["telemetry"] = self._keys.of_telemetry(telemetry, info, command)
        return status

    @property
    def _saved_number(self) -> int:
        return self._saved[1] if self.info and self._saved[0] == self.info.take_id else 0

    def join(self, viewer: Viewer) -> None:
        if viewer.camera is None:
            viewer.put(json.dumps(self.status()))
        if viewer.detailed:
            if self.info:
                viewer.put(self._take_message())
            if self._telemetry:
                viewer.put(_telemetry_message(self._telemetry))
        self.audience.join(viewer)

    def announce(self) -> None:
        self._changed.set()
        self.audience.tell_status(self.status())

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._changed.clear()
            await self._changed.wait()

    def _take_message(self) -> str:
        assert self.info is not None
        log = [row for row in self._log.values() if row["take_id"] == self.info.take_id]
        info = self.info.model_dump(exclude={"prefix_actions"})
        return json.dumps({"type": "take", "info": info, "log": log})

    def on_take(self, info: TakeInfo, end: TakeEnd | None) -> None:
        if self.info is None or info.take_id != self.info.take_id:
            self.info, self.end = info, end
            self.tally, self._failed, self._last = Tally(), 0, None
            self._take_keys = self._keys.of_take(info)
            self.audience.main_camera = info.robot.cameras[0].name
            self.audience.tell_detail(self._take_message())
        self.end = end
        self._show_finished()
        if end is not None:
            self.tally, self._failed = end.tally, end.failed
        self.announce()

    def on_telemetry(self, telemetry: Telemetry) -> None:
        self._telemetry = telemetry
        self._changed.set()
        self.audience.tell_detail(_telemetry_message(telemetry))

    def on_image(self, camera: str, stamp_ns: int, jpeg: bytes) -> None:
        self.audience.show(camera, jpeg)
        if camera == self.audience.main_camera:
            self._frame_stamp_ns = stamp_ns
            self._changed.set()
            self._show_finished()

    def on_result(self, result: CommandResult, *, ours: bool) -> None:
        self._unshown.append((result, ours))
        if result.take_id:
            command = result.command
            fields = {"arm": command.arm, "command": command.name, "scale": command.scale}
            self._update_row(result.take_id, result.number, fields)
        self._show_finished()

    def on_verdict(self, verdict: Verdict) -> None:
        if verdict.take_id:
            self._update_row(verdict.take_id, verdict.number, verdict.model_dump())
        if verdict.status == "fail" and self.end is None:
            self._failed += 1
            self.announce()

    def on_saved(self, take_id: str, number: int) -> None:
        self._saved = (take_id, number)
        self._show_finished()

    def _show_finished(self) -> None:
        """A command is done once its last frame has been shown and it is safe on disk."""
        while self._unshown:
            (result, ours), info = self._unshown[0], self.info
            current = info is not None and result.take_id == info.take_id and self.end is None
            if info and current:
                if self._frame_stamp_ns < info.stamp_ns(result.after.tick):
                    return
                if self._saved_number < result.number:
                    return
                self.tally, self._last = self.tally.plus(result), result
            self._unshown.popleft()
            if ours:
                self.pending.popleft()
            if result.refusal:
                refusal = {"type": "error", "message": result.refusal, "refused": result.number}
                self.audience.tell_all(json.dumps(refusal))
            elif info and current:
                update = {"type": "trace_update", **self._keys.of_result(result, info)}
                self.audience.tell_all(json.dumps(update))
            self.announce()

    def _update_row(self, take_id: str, number: int, fields: Json) -> None:
        # A result and its verdict come on different topics, in either order.
        row = self._log.setdefault((take_id, number), {"take_id": take_id, "number": number})
        row |= fields
        if len(self._log) > _LOG_ROWS:
            del self._log[next(iter(self._log))]
        self.audience.tell_detail(json.dumps({"type": "log", "row": row}))


def _telemetry_message(telemetry: Telemetry) -> str:
    return f'{{"type":"telemetry",{telemetry.model_dump_json()[1:]}'
