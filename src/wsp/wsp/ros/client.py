"""The graph as seen by something that gives commands, for asyncio programs."""

import json
import time
import uuid
from pathlib import Path
from typing import Any

from std_msgs.msg import Bool
from wsp_msgs import msg, srv

from wsp.recording import messages
from wsp.ros.bridge import AsyncNode
from wsp.ros.runtime import QUIET_PUBLISHER, STREAM_QOS, Runtime
from wsp_core import topics
from wsp_core.episodes import Episode, TaskListing
from wsp_core.inputs.operator_link import LinkReport
from wsp_core.inputs.tracking import Tracking
from wsp_core.records import Command, Drive, Record
from wsp_core.takes import Started

_SERVICES = {
    topics.START_TAKE: srv.StartTake,
    topics.SET_SAFETY: srv.SetSafety,
    topics.UNDO: srv.UndoCommand,
    topics.FINISH_TAKE: srv.EndTake,
    topics.DISCARD_TAKE: srv.EndTake,
    topics.GET_EPISODE: srv.GetEpisode,
    topics.LIST_TASKS: srv.ListTasks,
}


def _stamped(record: Record, sampled_ns: int) -> Any:
    return messages.to_message(record, messages.header(sampled_ns or time.time_ns()))


class GraphClient(AsyncNode):
    def __init__(self, runtime: Runtime) -> None:
        self.sender = f"{runtime.node.get_name()}-{uuid.uuid4().hex[:8]}"
        self._sequence = self._stop_count = 0
        self._commands = runtime.node.create_publisher(msg.Command, topics.COMMANDS, STREAM_QOS)
        self._drives = runtime.node.create_publisher(msg.Drive, topics.DRIVE, 4)
        self._trackings = runtime.node.create_publisher(msg.Tracking, topics.HEADSET, 4)
        self._reports = runtime.node.create_publisher(
            msg.LinkReport, topics.LINK_REPORTS, STREAM_QOS
        )
        self._stops = runtime.node.create_publisher(  # One listener wants a latch.
            Bool, topics.ESTOP, STREAM_QOS, event_callbacks=QUIET_PUBLISHER
        )
        super().__init__(runtime, "simulator or robot bridge", _SERVICES)

    def _is_connected(self) -> bool:
        publishers = (self._commands, self._drives, self._trackings, self._reports, self._stops)
        return super()._is_connected() and all(p.get_subscription_count() for p in publishers)

    def drive(self, drive: Drive, sampled_ns: int = 0) -> None:
        self._drives.publish(_stamped(drive, sampled_ns))

    def track(self, tracking: Tracking, sampled_ns: int) -> None:
        self._trackings.publish(_stamped(tracking, sampled_ns))

    def report(self, report: LinkReport) -> None:
        self._reports.publish(messages.to_message(report))

    def stop(self) -> None:
        """By the topic, which a robot hears even in the middle of a command."""
        self._stop_count += 1
        self._stops.publish(Bool(data=True))

    async def set_safety(self, action: str) -> None:
        stop_count = self._stop_count
        await self.call(topics.SET_SAFETY, action=action)
        if self._stop_count != stop_count:
            self.stop()  # A later stop may have overtaken this call, and been undone by it.

    def send(self, command: Command, sampled_ns: int = 0) -> Command:
        """Returns it as it was sent, with its sender and number."""
        self._sequence += 1
        numbered = command.model_copy(update={"sender": self.sender, "sequence": self._sequence})
        self._commands.publish(_stamped(numbered, sampled_ns))
        return numbered

    async def tasks(self, *, details: bool = False) -> list[TaskListing]:
        response = await self.call(topics.LIST_TASKS, details=details)
        return [TaskListing.model_validate(item) for item in json.loads(response.tasks_json)]

    async def episode(self, episode_id: str) -> tuple[Episode, Path]:
        response = await self.call(topics.GET_EPISODE, episode_id=episode_id)
        return Episode.model_validate_json(response.episode_json), Path(response.video_path)

    async def start(self, episode_id: str, frame_id: int, mode: str = "") -> Started:
        response = await self.call(
            topics.START_TAKE, episode_id=episode_id, frame_id=frame_id, mode=mode
        )
        return Started.model_validate(response)

    async def resume(self, bag: Path) -> Started:
        return Started.model_validate(await self.call(topics.START_TAKE, resume_bag=str(bag)))

    async def undo(self) -> int:
        return int((await self.call(topics.UNDO)).undo.undos)

    async def end(self, operator_name: str, *, discard: bool = False) -> Path | None:
        """Returns the bag, or None if the take was empty."""
        service = topics.DISCARD_TAKE if discard else topics.FINISH_TAKE
        response = await self.call(service, operator_name=operator_name)
        return Path(response.bag) if response.bag else None
