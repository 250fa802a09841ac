"""Records takes of arms from their serialised messages, wherever those come from."""

import logging
import struct
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from sensor_msgs.msg import JointState
from wsp_msgs import msg

from wsp.recording import messages
from wsp.recording.recorder import Recorder
from wsp.recording.serializing import exact_cdr, from_cdr
from wsp_core import topics
from wsp_core.assets import put_in_bag
from wsp_core.errors import WspError
from wsp_core.io.words import counted
from wsp_core.records import CommandResult, RecorderStatus, Verdict
from wsp_core.streams import BOOKKEEPING, StreamSpec
from wsp_core.takes import EndState, TakeEnd, TakeInfo
from wsp_data.bags.arm_recording import ArmRecording
from wsp_data.bags.folders import replacing
from wsp_data.bags.take import load_take

_log = logging.getLogger(__name__)

# A CDR message that begins with a header: four bytes of encoding, then the stamp.
_STAMP = struct.Struct("<4xiI")
_NO_BAG = "the recorder has no open bag: start a new take"


class ArmRecorder(Recorder):
    """A full or failing disk ends the take. `status` then says so, and what was saved stays."""

    recording: ArmRecording | None = None
    status = RecorderStatus()
    _ended: tuple[Any, Path | None] | None = None  # What `close` will return.

    def open(
        self, opening: Any, urdf: str, streams: Iterable[StreamSpec], resumed: Path | None = None
    ) -> None:
        """Begins a bag with a `Take` message, or goes on with the bag of an interrupted take."""
        self.interrupt("the simulator restarted")
        info = TakeInfo.model_validate_json(opening.info_json)
        folder = self._new_folder(info.take_id)
        folder, streams = resumed or folder, [*BOOKKEEPING, *streams]
        try:
            with replacing(folder) if resumed else nullcontext() as previous:
                recording = ArmRecording(info, folder, self._make_writer)
                self._begin(recording, streams, opening, urdf)
                put_in_bag(info.assets, folder)
                if previous:
                    _go_on_from(previous, recording, streams)
                recording.writer.flush()
        except OSError as error:
            raise WspError(f"cannot write {folder} ({error}): check --bag-root") from error
        self.recording, self._ended = recording, None
        self._report(recording)

    def store(self, topic: str, cdr: bytes) -> None:
        """Stores a message of one of the take's streams. One from before the take is dropped."""
        seconds, nanoseconds = _STAMP.unpack_from(cdr)
        recording, stamp_ns = self.recording, seconds * 1_000_000_000 + nanoseconds
        if recording is None or stamp_ns < recording.info.start_stamp_ns:
            return
        try:
            self._write(recording, topic, stamp_ns, cdr)
            if not recording.save():
                return
        except OSError as error:
            self._abandon(recording, error)
            return
        cause = ""
        if problem := self.space_problem():
            self.interrupt(cause := f"{problem}, so the take was stopped")
        self._report(recording, cause)

    def _write(self, recording: ArmRecording, topic: str, stamp_ns: int, cdr: bytes) -> None:
        info = recording.info
        if topic == topics.RESULTS:
            # Taken from the result, so the bag has exactly what the session was given, and when.
            command = (result := from_cdr(cdr, msg.CommandResult)).command
            recording.write(topics.COMMANDS, messages.stamp_ns(command), exact_cdr(command))
            recording.note_result(CommandResult.model_validate(result))
        elif topic == topics.VERDICTS:
            recording.note_verdict(Verdict.model_validate(from_cdr(cdr, msg.Verdict)))
        elif topic == topics.JOINT_STATES and info.tick_at(stamp_ns) % info.frame_ticks == 0:
            state = from_cdr(cdr, JointState)
            positions = dict(zip(state.name, state.position, strict=True))
            self._send_transforms(recording, stamp_ns, positions)
        recording.write(topic, stamp_ns, cdr)

    def rewind(self, undo: Any) -> None:
        """Stores an `Undo` message. Raises `WspError` if it cannot."""
        if (recording := self.recording) is None:
            raise WspError(_NO_BAG)
        try:
            _write_undo(recording, undo)
        except OSError as error:
            self._abandon(recording, error)
            raise WspError(self.status.error) from error
        self._report(recording)

    def close(
        self, state: EndState, sent: Mapping[str, int], operator_name: str
    ) -> tuple[Any, Path | None]:
        """Returns the closing `Take` message, and the bag unless the take was empty.

        `sent` counts by topic what should have been stored. A take that ended unasked stays so.
        """
        if self.recording:
            self._end(self.recording, self.recording.ending(state, sent, operator_name, ""))
        ended, self._ended = self._ended, None
        if ended is None:
            raise WspError(_NO_BAG)
        return ended

    def interrupt(self, cause: str) -> None:
        """Ends the open take, if there is one, at its last saved command. It can be resumed."""
        if self.recording:
            self._end(self.recording, self.recording.ending("interrupted", {}, "", cause))

    def _end(self, recording: ArmRecording, end: TakeEnd) -> None:
        self.recording = None
        closing = messages.take_message(recording.info, end, recording.last_stamp_ns)
        try:
            recording.write(topics.TAKE, recording.last_stamp_ns, exact_cdr(closing))
            folder = recording.close(end)
        except OSError as error:
            self._abandon(recording, error)
            return
        if folder is not None:
            _log.info(f"{end.state} take of {counted(end.tally.commands, 'command')}: {folder}")
        if end.lost:
            _log.warning(f"messages were lost, so the take is not valid: {end.lost}")
        self._ended = (closing, folder)

    def _abandon(self, recording: ArmRecording, error: OSError) -> None:
        self.recording = None
        recording.writer.abandon()
        cause = f"writing to {self.root} failed ({error.strerror or error})"
        end = recording.ending("interrupted", {}, "", cause)
        closing = messages.take_message(recording.info, end, recording.last_stamp_ns)
        self._ended = (closing, recording.folder)
        self._report(recording, cause)

    def _report(self, recording: ArmRecording, stopped_by: str = "") -> None:
        error, warning = "", "" if stopped_by else self.space_problem(self._settings.low_space_mb)
        if stopped_by:
            kept = f"{recording.saved} commands are kept"
            _log.warning(error := f"{stopped_by}: {kept}. Make room, then continue the take")
        if recording.has_gaps:
            warning = "messages were lost, so this take will fail validation"
        if warning and not self.status.warning:
            _log.warning(warning)
        self.status = RecorderStatus(
            take_id=recording.info.take_id,
            bag=str(recording.folder),
            saved=recording.saved,
            undos=recording.undos,
            warning=warning,
            error=error,
        )
        self._publish(topics.RECORDER_STATUS, exact_cdr(messages.to_message(self.status)))


def _go_on_from(previous: Path, recording: ArmRecording, streams: list[StreamSpec]) -> None:
    take = load_take(previous)
    recording.adopt(take, {f"/{stream.topic}" for stream in streams})
    if take.undos:  # In a message, so that the count outlives another crash.
        at = messages.header(recording.last_stamp_ns)
        _write_undo(recording, msg.Undo(header=at, number=recording.saved, undos=take.undos))


def _write_undo(recording: ArmRecording, undo: Any) -> None:
    recording.rewind(messages.stamp_ns(undo), undo.number, undo.undos, exact_cdr(undo))
