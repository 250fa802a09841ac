"""What the arms' page shows of the take, kept up to date from the graph's messages."""

import json
from collections import deque

from wsp_console.operator.command_log import CommandLog
from wsp_console.operator.page_state import PageState
from wsp_console.services import Task3Keys
from wsp_console.video.viewer import Viewer
from wsp_core.clock import TASK3_FRAME_TICKS
from wsp_core.control.commands import COMMANDS
from wsp_core.io.json_text import Json
from wsp_core.policies.records import Driver
from wsp_core.records import (
    Command,
    CommandResult,
    Playback,
    RecorderStatus,
    Safety,
    Telemetry,
    Verdict,
)
from wsp_core.takes import TakeEnd, TakeInfo


class ConsoleState(PageState):
    """The take, its command log, and the state of the recorder and the emergency stop."""

    page_file, headset_file = "index.html", "vr/index.html"

    def __init__(self, keys: Task3Keys, idle: Json) -> None:
        """`idle` is what the status says before the first take."""
        super().__init__()
        self.info: TakeInfo | None = None
        self.end: TakeEnd | None = None
        self.pending: deque[Command] = deque()  # Sent by this console, and not yet shown as done.
        self.extras: Json = {}  # Status keys from the request that started the take.
        self.log = CommandLog()
        self.played_log = CommandLog()  # While a bag is played, all of its commands.
        self.undos = 0
        self.undone: list[Json] = []  # The rows that can be redone, the next one last.
        self.safety = Safety()
        self.model = ""  # The world model that predicts the takes, if one does.
        self._driver = Driver()
        self._keys = keys
        self._take_keys = idle
        self._recorder = RecorderStatus()
        self._telemetry: Telemetry | None = None
        self._last: CommandResult | None = None
        self._unshown: deque[tuple[CommandResult, bool]] = deque()
        self._frame_stamp_ns = 0

    @property
    def is_open(self) -> bool:
        """Whether a take is being recorded."""
        return self.info is not None and self.end is None

    @property
    def has_picture(self) -> bool:
        """Whether a picture of this take has arrived, and not only of the one before."""
        info, telemetry = self.info, self._telemetry
        return bool(info and telemetry and self._frame_stamp_ns >= info.start_stamp_ns)

    @property
    def has_moved(self) -> bool:
        """Whether the take's clock has run, even if no command has finished yet."""
        return bool(self._telemetry and self._telemetry.tick)

    def status(self) -> Json:
        """Task 3's status message, with wsp's own keys added."""
        info, recorder = self.info, self.recorder
        state = "idle" if info is None else "closed" if self.end else "ready"
        if self.activity:
            state = "initializing"
        elif self.pending:
            state = "running"
        last = self._last.command if self._last and not self._last.is_window else None
        command = self.pending[0] if self.pending else last
        status = {
            **self._take_keys,
            **self.extras,
            **self.notes,
            "type": "status",
            "server": "task3_operator",
            "supported_commands": list(COMMANDS),
            "state": state,
            "activity": self.activity,
            "take_id": info.take_id if info else None,
            "take_state": self.end.state if self.end else "recording" if info else None,
            "active_arm": command.arm if command else "left",
            "active_command": f"{command.arm} {command.name}" if command else None,
            "active_mode": "action" if self.pending else "hold",
            "command_count": self.log.commands,
            "received": self.log.received,
            "saved": recorder.saved,
            "failed": self.log.failed,
            "scripted": bool(self.log.scripted),
            "undos": self.undos,
            "redos": len(self.undone),
            "origin": info.origin if info else None,
            "ended_because": self.ended_because if self.end else "",
            "safety": self.safety.model_dump(),
            "warning": recorder.warning,
            "error": recorder.error,
        }
        if self.model:
            status["model"] = self.model
        if info and info.policy:
            driver = self._driver if self._driver.take_id == info.take_id else Driver()
            status["policy"] = info.policy.name
            status["driver"] = driver.model_dump(include={"name", "cause", "failed"})
        if info and (telemetry := self._last.after if self._last else self._telemetry):
            status["frames"] = telemetry.tick // TASK3_FRAME_TICKS + 1
            status["telemetry"] = self._keys.of_telemetry(telemetry, info, command)
        return status

    @property
    def recorder(self) -> RecorderStatus:
        """The recorder's status, or a blank one if its latest is about another take."""
        is_current = self.info and self._recorder.take_id == self.info.take_id
        return self._recorder if is_current else RecorderStatus()

    def _catch_up(self, viewer: Viewer) -> None:
        if viewer.detailed and self.info:
            viewer.put(self._take_message())
        if viewer.detailed and self._telemetry:
            viewer.put(_telemetry_message(self._telemetry))
        if viewer.detailed or viewer.camera:  # Task 3's own clients expect no picture yet.
            self.clients.send_newest_picture(viewer)

    def _send_status(self) -> None:
        self.clients.send_status(self.status())

    def _take_message(self) -> str:
        assert self.info is not None
        info = self.info.model_dump(exclude={"prefix_actions", "scene"})
        return json.dumps({"type": "take", "info": info, "log": self.log.last_rows()})

    def on_take(self, info: TakeInfo, end: TakeEnd | None) -> None:
        """A take has opened or closed. A new one starts with an empty log."""
        if self.info is None or info.take_id != self.info.take_id:
            self.info, self.log, self.undos, self._last = info, CommandLog(), 0, None
            self.undone, self.ended_because = [], ""
            self._take_keys = self._keys.of_take(info)
            self.clients.main_camera = info.robot.cameras[0].name
            self.clients.send_to_pages(self._take_message())
            for result, _ in self._unshown:  # A quick sender's may come before the take does.
                self._log_result(result)
        self.end = end
        self._show_finished()
        self.announce()

    def show_log(self, log: CommandLog, undos: int) -> None:
        """Replaces the log after an undo, a seek, or resuming an earlier take."""
        self.log, self.undos, self._last = log, undos, None
        self.clients.send_to_pages(json.dumps({"type": "log_reset", "rows": log.last_rows()}))
        self.announce()

    def on_playback(self, playback: Playback) -> None:
        """Also shows the log as it stood at that moment of the bag."""
        if playback.number != self.log.received:
            self.show_log(self.played_log.up_to(playback.number), 0)
        super().on_playback(playback)

    def on_telemetry(self, telemetry: Telemetry) -> None:
        """Shows the arms' and objects' newest state."""
        self._telemetry = telemetry
        self._changed.set()
        self.clients.show_telemetry(_telemetry_message(telemetry))

    def on_image(self, camera: str, stamp_ns: int, jpeg: bytes) -> None:
        """Shows a camera's frame. The main camera's may complete a command."""
        self.clients.show(camera, jpeg)
        if camera == self.clients.main_camera:
            self._frame_stamp_ns = stamp_ns
            self._changed.set()
            self._show_finished()

    def on_result(self, result: CommandResult) -> None:
        """Logs a command's result. It is shown as done once it is saved and drawn."""
        ours = any(_identity(sent) == _identity(result.command) for sent in self.pending)
        self._unshown.append((result, ours))
        if result.before.action != result.after.action:
            self.idle.note_motion()
        if not ours:
            self.undone.clear()
        self._log_result(result)
        self._show_finished()

    def _log_result(self, result: CommandResult) -> None:
        if self.info and result.take_id == self.info.take_id:
            self._send_row(self.log.add_result(result))

    def _send_row(self, row: Json) -> None:
        self.clients.send_to_pages(json.dumps({"type": "log", "row": row}))

    def on_verdict(self, verdict: Verdict) -> None:
        """Adds the validator's verdict to its command's row."""
        if self.info and verdict.take_id == self.info.take_id:
            self._send_row(self.log.add_verdict(verdict))
            if verdict.status == "fail":
                self.announce()

    def on_safety(self, safety: Safety) -> None:
        """Shows whether the robot is stopped or armed."""
        self.safety = safety
        self.announce()

    def on_driver(self, driver: Driver) -> None:
        """Shows whether the policy drives, or the operator, or nobody."""
        self._driver = driver
        self.announce()

    def on_recorder(self, status: RecorderStatus) -> None:
        """Shows the recorder's warning or error, and the commands that it has now saved."""
        before, self._recorder = self._recorder, status
        if status.error and status != before:
            self.clients.send_to_all(json.dumps({"type": "error", "message": status.error}))
        self._show_finished()
        self._changed.set()
        if (status.warning, status.error) != (before.warning, before.error) or not self.pending:
            self.announce()

    def _show_finished(self) -> None:
        """A command is done once its last frame has been shown and it is safe on disk."""
        while self._unshown:
            (result, ours), info = self._unshown[0], self.info
            current = info is not None and result.take_id == info.take_id
            if done := current and self.recorder.saved >= result.number:
                assert info is not None
                if (
                    self.end is None
                    and not info.on_hardware
                    and self._frame_stamp_ns < info.stamp_ns(result.after.tick)
                ):
                    return
                self.log.count(result.number)
                self._last = result
            elif current and self.end is None:
                return
            self._unshown.popleft()
            if ours:
                self.pending.popleft()
            if result.refusal:
                refusal = {"type": "error", "message": result.refusal, "refused": result.number}
                self.clients.send_to_all(json.dumps(refusal))
            elif info and done:
                update = {"type": "trace_update", **self._keys.of_result(result, info)}
                self.clients.send_to_all(json.dumps(update))
            self.announce()


def _telemetry_message(telemetry: Telemetry) -> str:
    return f'{{"type":"telemetry",{telemetry.model_dump_json()[1:]}'


def _identity(command: Command) -> tuple[str, int]:
    return command.sender, command.sequence
