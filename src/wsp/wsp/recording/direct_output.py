"""A session's takes, judged and recorded in this process with no DDS."""

from pathlib import Path
from typing import Any

from typing_extensions import override

from wsp.recording import messages
from wsp.recording.arm_recorder import ArmRecorder
from wsp.recording.output import TakeOutput
from wsp.recording.serializing import exact_cdr
from wsp.settings.models import Settings
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.records import CommandResult
from wsp_core.streams import VERDICTS, session_streams
from wsp_core.takes import EndState, TakeInfo
from wsp_core.validation.judge import LiveJudge
from wsp_core.validation.thresholds import Thresholds


class DirectOutput(TakeOutput):
    """Calls the code that the validator and recorder nodes run, so it writes the same bag."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings.jpeg_quality)
        self._recorder = ArmRecorder(settings)
        self._judge = LiveJudge(Thresholds.for_screen_step(settings.screen_step_px))

    @override
    def open(self, info: TakeInfo, urdf: str, resumed: Path | None) -> None:
        super().open(info, urdf, resumed)
        opening = messages.take_message(info, None, info.start_stamp_ns)
        self._recorder.open(opening, urdf, [*session_streams(info), VERDICTS], resumed)

    @override
    def rewind(self, tick: int, number: int, undos: int) -> None:
        self._recorder.rewind(self._undo_message(tick, number, undos))

    @override
    def close(self, state: EndState, operator_name: str) -> Path | None:
        if state == "interrupted":
            self._recorder.interrupt("wsp was stopped")
        return self._recorder.close(state, self._sent, operator_name)[1]

    @override
    def result(self, result: CommandResult) -> None:
        super().result(result)
        verdict = self._judge.verdict(result)
        self._send(topics.VERDICTS, messages.to_message(verdict, self._header(result.after.tick)))
        if error := self._recorder.status.error:
            raise WspError(error)

    def _deliver(self, topic: str, message: Any) -> None:
        self._recorder.store(topic, exact_cdr(message))
