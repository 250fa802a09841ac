"""The recorder: one bag for each take, stamped in physics time."""

import logging
import shutil
import struct
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import String
from wsp_msgs import msg, srv

from wsp.recording import messages
from wsp.recording.bag_writers import choose_writer
from wsp.recording.interfaces import bag_topic, message_class, type_name
from wsp.ros.frames import Frames
from wsp.ros.runtime import LATCHED_QOS, QUIET_SUBSCRIPTION, STREAM_QOS, Runtime, drain, run_node
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.io.files import writable_folder
from wsp_core.records import CommandResult, Verdict
from wsp_core.takes import EndState, TakeInfo
from wsp_data.bags.cdr import tf_topic
from wsp_data.bags.folders import replacing
from wsp_data.bags.recording import Recording
from wsp_data.bags.recovery import recover_all
from wsp_data.bags.take import load_take

_log = logging.getLogger(__name__)


_MATCH_DEADLINE_S = 20.0
_STRAGGLER_DEADLINE_S = 10.0
_QUIET_S = 0.3
_LOOK_S, _LULL_S, _BURST_S = 0.004, 0.025, 0.05

# A CDR message that begins with a header: four bytes of encoding, then the stamp.
_STAMP = struct.Struct("<4xiI")


class Recorder:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._root = Path(runtime.settings.bag_root).expanduser().absolute()
        writable_folder(self._root, "--bag-root")
        writer_name, self._make_writer = choose_writer(runtime.settings.bag_writer)
        _log.info(f"recording to {self._root} through {writer_name}")
        recover_all(self._root)
        self._recording: Recording | None = None
        self._stopped: tuple[Any, str] | None = None  # A take that ended unasked, and its bag.
        self._warning = ""
        self._frames = Frames(runtime.node)
        self._subscriptions: dict[str, Any] = {}
        self._heard_s = 0.0
        node = runtime.node
        self._status = node.create_publisher(
            msg.RecorderStatus, topics.RECORDER_STATUS, LATCHED_QOS
        )
        runtime.serve(srv.OpenBag, topics.OPEN_BAG, self._open)
        runtime.serve(srv.RewindBag, topics.REWIND_BAG, self._rewind)
        runtime.serve(srv.CloseBag, topics.CLOSE_BAG, self._close)

    async def _open(self, request: Any, _response: Any) -> None:
        if self._recording is not None:  # Left open by a simulator that has since restarted.
            self._end(self._recording, "interrupted", cause="the simulator restarted")
        for stream in request.streams:
            if stream.topic not in self._subscriptions:
                self._subscriptions[stream.topic] = self._runtime.node.create_subscription(
                    message_class(stream.type),
                    stream.source,
                    partial(self._on_message, stream.topic),
                    STREAM_QOS,
                    callback_group=self._runtime.background,
                    event_callbacks=QUIET_SUBSCRIPTION,
                    raw=True,
                )

        def unpublished() -> list[str]:
            return [t for t, s in self._subscriptions.items() if not s.get_publisher_count()]

        if not await self._runtime.until(lambda: not unpublished(), _MATCH_DEADLINE_S):
            raise WspError(
                f"nothing publishes {unpublished()[0]}: check that every node is running"
            )

        if problem := self._space_problem(self._runtime.settings.least_space_mb):
            raise WspError(f"{problem}: make room, or choose another --bag-root")
        info = TakeInfo.model_validate_json(request.take.info_json)
        folder = Path(
            request.resume_bag or writable_folder(self._root, "--bag-root") / info.take_id
        )
        try:
            with replacing(folder) if request.resume_bag else nullcontext() as previous:
                recording = Recording(info, folder, self._make_writer)
                self._begin(recording, request, previous)
        except OSError as error:
            raise WspError(f"cannot write {folder} ({error}): check --bag-root") from error
        self._recording, self._stopped = recording, None
        self._report(recording)

    def _begin(self, recording: Recording, request: Any, previous: Path | None) -> None:
        described = [
            bag_topic(topics.TAKE, type_name(msg.Take), latched=True),
            bag_topic(topics.ROBOT_DESCRIPTION, type_name(String), latched=True),
            bag_topic(topics.COMMANDS, type_name(msg.Command)),
            bag_topic(topics.UNDOS, type_name(msg.Undo)),
            tf_topic(topics.TF_STATIC, latched=True),
            tf_topic(topics.TF),
            *(bag_topic(stream.topic, stream.type) for stream in request.streams),
        ]
        for topic in described:
            recording.writer.add_topic(topic)
        urdf, start_ns = request.robot_description, recording.info.start_stamp_ns
        recording.write(topics.TAKE, start_ns, serialize_message(request.take))
        recording.write(topics.ROBOT_DESCRIPTION, start_ns, serialize_message(String(data=urdf)))
        recording.write(topics.TF_STATIC, start_ns, self._frames.begin(urdf, recording.info))
        if previous is not None:
            take = load_take(previous)
            recording.adopt(take, {topic.name for topic in described})
            if take.undos:  # In a message, so that the count outlives another crash.
                at = messages.header(recording.last_stamp_ns)
                self._mark(recording, msg.Undo(header=at, number=recording.saved, undos=take.undos))
        recording.writer.flush()

    def store_waiting(self) -> None:
        """While messages flow, it looks now and then, and is not woken for each."""
        until_s = time.monotonic() + _BURST_S
        while self._recording and self._heard_s + _LULL_S > time.monotonic() < until_s:
            if not drain(*self._subscriptions.values()):
                time.sleep(_LOOK_S)

    def _on_message(self, topic: str, cdr: bytes, _delivery: Any) -> None:
        self._heard_s = time.monotonic()
        recording = self._recording
        seconds, nanoseconds = _STAMP.unpack_from(cdr)
        stamp_ns = seconds * 1_000_000_000 + nanoseconds
        if recording is None or stamp_ns < recording.info.start_stamp_ns:
            return  # Not of this take.
        try:
            self._store(recording, topic, stamp_ns, cdr)
            if not recording.save():
                return
        except OSError as error:
            self._abandon(recording, error)
            return
        if problem := self._space_problem(self._runtime.settings.least_space_mb):
            self._stop(recording, f"{problem}, so the take was stopped")
        else:
            self._report(recording)

    def _store(self, recording: Recording, topic: str, stamp_ns: int, cdr: bytes) -> None:
        info = recording.info
        if topic == topics.RESULTS:
            # Taken from the result, so the bag has exactly what the simulator heard, and when.
            result = deserialize_message(cdr, msg.CommandResult)
            command = result.command
            recording.write(topics.COMMANDS, messages.stamp_ns(command), serialize_message(command))
            recording.note_result(CommandResult.model_validate(result))
        elif topic == topics.VERDICTS:
            recording.note_verdict(Verdict.model_validate(deserialize_message(cdr, msg.Verdict)))
        elif topic == topics.JOINT_STATES and info.tick_at(stamp_ns) % info.frame_ticks == 0:
            recording.write(topics.TF, stamp_ns, self._frames.follow(cdr, stamp_ns))
        recording.write(topic, stamp_ns, cdr)

    def _space_problem(self, least_mb: int) -> str:
        nearest = next(path for path in (self._root, *self._root.parents) if path.exists())
        free_mb = shutil.disk_usage(nearest).free >> 20
        is_low = free_mb < least_mb
        return f"only {free_mb} MB are free in {self._root}" if is_low else ""

    def _report(self, recording: Recording, error: str = "") -> None:
        warning = "" if error else self._space_problem(self._runtime.settings.low_space_mb)
        if recording.has_gaps:
            warning = "messages were lost, so this take will fail validation"
        if warning and not self._warning:
            _log.warning(warning)
        self._warning = warning
        self._status.publish(
            msg.RecorderStatus(
                take_id=recording.info.take_id,
                bag=str(recording.folder),
                saved=recording.saved,
                undos=recording.undos,
                warning=warning,
                error=error,
            )
        )

    async def _catch_up(self, request: Any) -> dict[str, int]:
        sent = {stream.topic: stream.sent for stream in request.streams}
        await self._runtime.until(
            lambda: not self._recording or self._recording.has_all(sent), _STRAGGLER_DEADLINE_S
        )
        return sent

    async def _rewind(self, request: Any, _response: Any) -> None:
        await self._catch_up(request)
        if (recording := self._recording) is None:
            raise WspError("the recorder has no open bag: start a new take")
        try:
            self._mark(recording, request.undo)
        except OSError as error:
            raise WspError(self._abandon(recording, error)) from error
        self._report(recording)

    def _mark(self, recording: Recording, undo: Any) -> None:
        recording.rewind(messages.stamp_ns(undo), undo.number, undo.undos, serialize_message(undo))

    async def _close(self, request: Any, response: Any) -> None:
        sent = await self._catch_up(request)
        if self._recording is not None:
            state: EndState = "discarded" if request.discard else "finished"
            self._end(self._recording, state, sent, request.operator_name)
        if self._stopped is None:
            raise WspError("the recorder has no open bag: start a new take")
        (response.take, response.bag), self._stopped = self._stopped, None

    def _end(
        self,
        recording: Recording,
        state: EndState,
        sent: dict[str, int] | None = None,
        operator_name: str = "",
        cause: str = "",
    ) -> None:
        self._recording = None
        end = recording.ending(state, sent or {}, operator_name, cause)
        take = messages.take_message(recording.info, end, recording.last_stamp_ns)
        try:
            recording.write(topics.TAKE, recording.last_stamp_ns, serialize_message(take))
            folder = recording.close(end)
        except OSError as error:
            self._abandon(recording, error)
            return
        if folder is not None:
            _log.info(f"{state} take of {end.tally.commands} commands: {folder}")
        if end.lost:
            _log.warning(f"messages were lost, so the take is not valid: {end.lost}")
        self._stopped = (take, str(folder or ""))

    def _stop(self, recording: Recording, cause: str) -> None:
        self._end(recording, "interrupted", cause=cause)
        self._tell_stopped(recording, cause)

    def _abandon(self, recording: Recording, error: OSError) -> str:
        """What was flushed stays, as after a crash."""
        self._recording = None
        recording.writer.abandon()
        cause = f"writing to {self._root} failed ({error.strerror or error})"
        end = recording.ending("interrupted", {}, "", cause)
        take = messages.take_message(recording.info, end, recording.last_stamp_ns)
        self._stopped = (take, str(recording.folder))
        return self._tell_stopped(recording, cause)

    def _tell_stopped(self, recording: Recording, cause: str) -> str:
        text = f"{cause}: {recording.saved} commands are kept. Make room, then continue the take"
        _log.warning(text)
        self._report(recording, text)
        return text

    def shut_down(self) -> None:
        """Stores what is still on its way, and closes the bag."""
        give_up_s = time.monotonic() + _STRAGGLER_DEADLINE_S / 3
        self._heard_s = time.monotonic()
        while self._recording and time.monotonic() < min(give_up_s, self._heard_s + _QUIET_S):
            self._runtime.executor.spin_once(timeout_sec=_QUIET_S)
        if self._recording is not None:
            self._end(self._recording, "interrupted", cause="wsp was stopped")


def _run(runtime: Runtime) -> None:
    recorder = Recorder(runtime)
    runtime.spin(recorder.store_waiting)
    recorder.shut_down()


def main() -> None:
    run_node("recorder", _run)


if __name__ == "__main__":
    main()
