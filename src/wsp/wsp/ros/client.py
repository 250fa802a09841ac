"""The graph as seen by something that gives commands, for asyncio programs."""

import json
import time
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from std_msgs.msg import Bool, String
from wsp_msgs import msg, srv

from wsp.recording import messages
from wsp.ros.bridge import AsyncNode
from wsp.ros.runtime import LATCHED_QOS, QUIET_PUBLISHER, STREAM_QOS, Runtime
from wsp_core import topics
from wsp_core.episodes import Episode, TaskListing
from wsp_core.inputs.operator_link import LinkReport
from wsp_core.inputs.tracking import Tracking
from wsp_core.records import Command, Drive, Record
from wsp_core.takes import Started

_TAKE_SERVICES = {
    topics.START_TAKE: srv.StartTake,
    topics.FINISH_TAKE: srv.EndTake,
    topics.DISCARD_TAKE: srv.EndTake,
}
_ARM_SERVICES = _TAKE_SERVICES | {
    topics.SET_SAFETY: srv.SetSafety,
    topics.SET_DRIVER: srv.SetDriver,
    topics.UNDO: srv.UndoCommand,
    topics.UNDO_ONE: srv.UndoCommand,
    topics.GET_EPISODE: srv.GetEpisode,
    topics.LIST_TASKS: srv.ListTasks,
}


def _stamped(record: Record, sampled_ns: int) -> Any:
    return messages.to_message(record, messages.header(sampled_ns or time.time_ns()))


class TakeClient(AsyncNode):
    """The console's `TakeControl`, over ROS. `peer` is the node that has the services."""

    def __init__(
        self, runtime: Runtime, peer: str, services: Mapping[str, Any] = _TAKE_SERVICES
    ) -> None:
        self._trackings = runtime.node.create_publisher(msg.Tracking, topics.HEADSET, 4)
        super().__init__(runtime, peer, services)

    def track(self, tracking: Tracking, sampled_ns: int) -> None:
        """Publishes a headset's sample. A `sampled_ns` of 0 stands for now."""
        self._trackings.publish(_stamped(tracking, sampled_ns))

    async def start(self, episode_id: str, frame_id: int, mode: str = "") -> Started:
        """Opens a take at a frame of an episode."""
        response = await self.call(
            topics.START_TAKE, episode_id=episode_id, frame_id=frame_id, mode=mode
        )
        return Started.model_validate(response)

    async def end(self, operator_name: str, *, discard: bool = False) -> Path | None:
        """Closes the take, and returns its bag, or None if the take was empty."""
        service = topics.DISCARD_TAKE if discard else topics.FINISH_TAKE
        response = await self.call(service, operator_name=operator_name)
        return Path(response.bag) if response.bag else None


class HumanoidClient(TakeClient):
    """The console's `HumanoidGraph`, over ROS."""

    def __init__(self, runtime: Runtime) -> None:
        self._names = runtime.node.create_publisher(String, topics.OPERATOR_NAME, LATCHED_QOS)
        super().__init__(runtime, "tracker")

    def name_operator(self, name: str) -> None:
        """Publishes the name for the takes that end from now on."""
        self._names.publish(String(data=name))


class GraphClient(TakeClient):
    """The console's `Graph`, over ROS. `wsp drive` uses it too."""

    def __init__(self, runtime: Runtime) -> None:
        self.sender = f"{runtime.node.get_name()}-{uuid.uuid4().hex[:8]}"
        self._sequence = self._stop_count = 0
        self._commands = runtime.node.create_publisher(msg.Command, topics.COMMANDS, STREAM_QOS)
        self._drives = runtime.node.create_publisher(msg.Drive, topics.DRIVE, 4)
        self._reports = runtime.node.create_publisher(
            msg.LinkReport, topics.LINK_REPORTS, STREAM_QOS
        )
        self._stops = runtime.node.create_publisher(  # One listener wants a latch.
            Bool, topics.ESTOP, STREAM_QOS, event_callbacks=QUIET_PUBLISHER
        )
        super().__init__(runtime, "simulator or robot bridge", _ARM_SERVICES)

    def _is_connected(self) -> bool:
        publishers = (self._commands, self._drives, self._trackings, self._reports, self._stops)
        return super()._is_connected() and all(p.get_subscription_count() for p in publishers)

    async def connected(self) -> None:
        """Also repeats a stop that was sent before anything listened."""
        await super().connected()
        if self._stop_count:
            self.stop()

    def drive(self, drive: Drive, sampled_ns: int = 0) -> None:
        """Publishes a continuous input. A `sampled_ns` of 0 stands for now."""
        self._drives.publish(_stamped(drive, sampled_ns))

    def report(self, report: LinkReport) -> None:
        """Publishes what the operator saw, for the bag."""
        self._reports.publish(messages.to_message(report))

    def stop(self) -> None:
        """Stops by the topic, which reaches a robot even in the middle of a command."""
        self._stop_count += 1
        self._stops.publish(Bool(data=True))

    async def set_safety(self, action: str) -> None:
        """Resets the stop, arms or disarms. A stop that was sent meanwhile still holds."""
        stop_count = self._stop_count
        await self.call(topics.SET_SAFETY, action=action)
        if self._stop_count != stop_count:
            self.stop()  # A later stop may have overtaken this call, and been undone by it.

    async def set_driver(self, action: str) -> None:
        """Pauses the policy, or hands the arms back to it."""
        await self.call(topics.SET_DRIVER, action=action)

    def send(self, command: Command, sampled_ns: int = 0) -> Command:
        """Publishes a step command, and returns it with its sender and sequence number."""
        self._sequence += 1
        numbered = command.model_copy(update={"sender": self.sender, "sequence": self._sequence})
        self._commands.publish(_stamped(numbered, sampled_ns))
        return numbered

    async def tasks(self, *, details: bool = False) -> list[TaskListing]:
        """Every task with its episodes."""
        response = await self.call(topics.LIST_TASKS, details=details)
        return [TaskListing.model_validate(item) for item in json.loads(response.tasks_json)]

    async def episode(self, episode_id: str) -> tuple[Episode, Path]:
        """An episode and the path of its video."""
        response = await self.call(topics.GET_EPISODE, episode_id=episode_id)
        return Episode.model_validate_json(response.episode_json), Path(response.video_path)

    async def resume(self, bag: Path) -> Started:
        """Opens an interrupted take where it stopped."""
        return Started.model_validate(await self.call(topics.START_TAKE, resume_bag=str(bag)))

    async def undo(self, *, only_one: bool) -> int:
        """Takes the last command back, and returns the number of undos in the take."""
        return int((await self.call(topics.UNDO_ONE if only_one else topics.UNDO)).undo.undos)
