"""The graph as seen by something that gives commands, for asyncio programs."""

import asyncio
import json
import threading
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wsp_msgs import msg, srv

from wsp.ros import messages
from wsp.ros.runtime import STREAM_QOS, Runtime
from wsp_core import topics
from wsp_core.episodes import Episode, TaskListing
from wsp_core.errors import WspError
from wsp_core.records import Command
from wsp_core.takes import Started

_POLL_S = 0.02
_GONE_AFTER_S = 10.0


class GraphClient:
    """Spins the node in a thread, and calls subscribers back on the event loop."""

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._loop = asyncio.get_running_loop()
        node = runtime.node
        self.sender = f"{node.get_name()}-{uuid.uuid4().hex[:8]}"
        self._sequence = 0
        self._commands = node.create_publisher(msg.Command, topics.COMMANDS, STREAM_QOS)
        self._subscriptions: list[Any] = []
        self._clients = {
            name: node.create_client(kind, name)
            for name, kind in (
                (topics.START_TAKE, srv.StartTake),
                (topics.FINISH_TAKE, srv.EndTake),
                (topics.DISCARD_TAKE, srv.EndTake),
                (topics.GET_EPISODE, srv.GetEpisode),
                (topics.LIST_TASKS, srv.ListTasks),
            )
        }
        self._thread = threading.Thread(target=self._spin, daemon=True)
        self._thread.start()

    def _spin(self) -> None:
        while not self._runtime.stopping:
            self._runtime.executor.spin_once(timeout_sec=1.0)

    def close(self) -> None:
        self._runtime.stopping = True
        self._runtime.executor.wake()
        self._thread.join()

    def subscribe(
        self, kind: Any, topic: str, callback: Callable[[Any], None], qos: Any = STREAM_QOS
    ) -> None:
        def relay(message: Any) -> None:
            self._loop.call_soon_threadsafe(callback, message)

        self._subscriptions.append(self._runtime.node.create_subscription(kind, topic, relay, qos))

    async def connected(self) -> None:
        """Waits as long as it takes: a first start may be fetching a Vulkan driver."""
        while not (
            all(client.service_is_ready() for client in self._clients.values())
            and all(subscription.get_publisher_count() for subscription in self._subscriptions)
            and self._commands.get_subscription_count()
        ):
            await asyncio.sleep(_POLL_S)

    def send(self, command: Command) -> int:
        """Returns the command's place in this sender's sequence."""
        self._sequence += 1
        numbered = command.model_copy(update={"sender": self.sender, "sequence": self._sequence})
        self._commands.publish(messages.to_message(numbered, messages.header(time.time_ns())))
        return self._sequence

    async def _call(self, service: str, **fields: object) -> Any:
        client, answered = self._clients[service], asyncio.Event()
        if not client.service_is_ready():
            raise WspError("the simulator is not ready: wait a moment, or look at its terminal")
        future = client.call_async(client.srv_type.Request(**fields))
        future.add_done_callback(lambda _: self._loop.call_soon_threadsafe(answered.set))
        while not answered.is_set():
            try:
                await asyncio.wait_for(answered.wait(), _GONE_AFTER_S)
            except asyncio.TimeoutError:
                if not client.service_is_ready():
                    raise WspError("the simulator has gone: look at its terminal") from None
        response = future.result()
        if not response.success:
            raise WspError(response.message)
        return response

    async def tasks(self, *, details: bool = False) -> list[TaskListing]:
        response = await self._call(topics.LIST_TASKS, details=details)
        return [TaskListing.model_validate(item) for item in json.loads(response.tasks_json)]

    async def episode(self, episode_id: str) -> tuple[Episode, Path]:
        response = await self._call(topics.GET_EPISODE, episode_id=episode_id)
        return Episode.model_validate_json(response.episode_json), Path(response.video_path)

    async def start(self, episode_id: str, frame_id: int) -> Started:
        response = await self._call(topics.START_TAKE, episode_id=episode_id, frame_id=frame_id)
        return Started.model_validate(response)

    async def end(self, operator_name: str, *, discard: bool = False) -> Path | None:
        """Returns the bag, or None if the take was empty."""
        service = topics.DISCARD_TAKE if discard else topics.FINISH_TAKE
        response = await self._call(service, operator_name=operator_name)
        return Path(response.bag) if response.bag else None
