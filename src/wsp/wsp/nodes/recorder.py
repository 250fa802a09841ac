"""The recorder: one bag for each take, stamped in physics time."""

import struct
import time
from functools import partial
from pathlib import Path
from typing import Any

from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import String
from wsp_msgs import msg, srv

from wsp.ros import messages
from wsp.ros.bag_writers import choose_writer
from wsp.ros.interfaces import bag_topic, message_class, type_name
from wsp.ros.runtime import LATCHED_QOS, STREAM_QOS, Runtime, run_node
from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.files import writable_folder
from wsp_core.records import CommandResult, Verdict
from wsp_core.takes import EndState, TakeInfo
from wsp_data.bags.recording import Recording

_MATCH_DEADLINE_S = 20.0
_STRAGGLER_DEADLINE_S = 10.0
_QUIET_S = 0.3

# A CDR message that begins with a header: four bytes of encoding, then the stamp.
_STAMP = struct.Struct("<4xiI")


class Recorder:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._root = Path(runtime.values["bag_root"]).expanduser().absolute()
        writable_folder(self._root, "--bag-root")
        writer_name, self._make_writer = choose_writer(runtime.values["bag_writer"])
        runtime.say(f"recording to {self._root} through {writer_name}")
        self._recording: Recording | None = None
        self._subscriptions: dict[str, Any] = {}
        self._heard_s = 0.0
        node = runtime.node
        self._status = node.create_publisher(
            msg.RecorderStatus, topics.RECORDER_STATUS, LATCHED_QOS
        )
        runtime.serve(srv.OpenBag, topics.OPEN_BAG, self._open)
        runtime.serve(srv.CloseBag, topics.CLOSE_BAG, self._close)

    async def _open(self, request: Any, _response: Any) -> None:
        if self._recording is not None:  # Left open by a simulator that has since restarted.
            self._end(self._recording, "interrupted", {}, "")
        for stream in request.streams:
            if stream.topic not in self._subscriptions:
                self._subscriptions[stream.topic] = self._runtime.node.create_subscription(
                    message_class(stream.type),
                    stream.topic,
                    partial(self._on_message, stream.topic),
                    STREAM_QOS,
                    callback_group=self._runtime.background,
                    raw=True,
                )

        def unpublished() -> list[str]:
            return [t for t, s in self._subscriptions.items() if not s.get_publisher_count()]

        if not await self._runtime.until(lambda: not unpublished(), _MATCH_DEADLINE_S):
            raise WspError(
                f"nothing publishes {unpublished()[0]}: check that every node is running"
            )

        info = TakeInfo.model_validate_json(request.take.info_json)
        folder = writable_folder(self._root, "--bag-root") / info.take_id
        try:
            writer = self._make_writer(folder)
        except OSError as error:
            raise WspError(f"cannot make {folder} ({error}): choose another --bag-root") from error
        writer.add_topic(bag_topic(topics.TAKE, type_name(msg.Take), latched=True))
        writer.add_topic(bag_topic(topics.ROBOT_DESCRIPTION, type_name(String), latched=True))
        writer.add_topic(bag_topic(topics.COMMANDS, type_name(msg.Command)))
        for stream in request.streams:
            writer.add_topic(bag_topic(stream.topic, stream.type))

        recording = self._recording = Recording(info, folder, writer)
        description = String(data=request.robot_description)
        recording.write(topics.TAKE, info.start_stamp_ns, serialize_message(request.take))
        recording.write(
            topics.ROBOT_DESCRIPTION, info.start_stamp_ns, serialize_message(description)
        )
        writer.flush()
        self._report(recording)

    def _on_message(self, topic: str, cdr: bytes) -> None:
        self._heard_s = time.monotonic()
        recording = self._recording
        seconds, nanoseconds = _STAMP.unpack_from(cdr)
        stamp_ns = seconds * 1_000_000_000 + nanoseconds
        if recording is None or stamp_ns < recording.info.start_stamp_ns:
            return  # Not of this take.
        if topic == topics.RESULTS:
            # Taken from the result, so the bag has exactly what the simulator heard, and when.
            result = deserialize_message(cdr, msg.CommandResult)
            command = result.command
            recording.write(topics.COMMANDS, messages.stamp_ns(command), serialize_message(command))
            recording.note_result(CommandResult.model_validate(result))
        elif topic == topics.VERDICTS:
            recording.note_verdict(Verdict.model_validate(deserialize_message(cdr, msg.Verdict)))
        recording.write(topic, stamp_ns, cdr)
        if recording.save():
            self._report(recording)

    def _report(self, recording: Recording) -> None:
        self._status.publish(
            msg.RecorderStatus(
                take_id=recording.info.take_id, bag=str(recording.folder), saved=recording.saved
            )
        )

    async def _close(self, request: Any, response: Any) -> None:
        recording = self._recording
        if recording is None:
            raise WspError("the recorder has no open bag: start a new take")
        sent = {stream.topic: stream.sent for stream in request.streams}
        await self._runtime.until(lambda: recording.has_all(sent), _STRAGGLER_DEADLINE_S)
        state: EndState = "discarded" if request.discard else "finished"
        response.take, response.bag = self._end(recording, state, sent, request.operator_name)

    def _end(
        self, recording: Recording, state: EndState, sent: dict[str, int], operator_name: str
    ) -> tuple[Any, str]:
        self._recording = None
        end = recording.ending(state, sent, operator_name)
        take = messages.take_message(recording.info, end, recording.last_stamp_ns)
        recording.write(topics.TAKE, recording.last_stamp_ns, serialize_message(take))
        folder = recording.close(end)
        if folder is not None:
            self._runtime.say(f"{state} take of {end.tally.commands} commands: {folder}")
        if end.lost:
            self._runtime.warn(f"messages were lost, so the take is not valid: {end.lost}")
        return take, str(folder or "")

    def shut_down(self) -> None:
        """Stores what is still on its way, and closes the bag."""
        give_up_s = time.monotonic() + _STRAGGLER_DEADLINE_S / 3
        self._heard_s = time.monotonic()
        while self._recording and time.monotonic() < min(give_up_s, self._heard_s + _QUIET_S):
            self._runtime.executor.spin_once(timeout_sec=_QUIET_S)
        if self._recording is not None:
            self._end(self._recording, "interrupted", {}, "")


def _run(runtime: Runtime) -> None:
    recorder = Recorder(runtime)
    runtime.spin()
    recorder.shut_down()


def main() -> None:
    run_node("recorder", _run)


if __name__ == "__main__":
    main()
