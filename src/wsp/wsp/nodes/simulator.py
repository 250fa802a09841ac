"""The simulator: runs commands in a world, and owns the take."""

import time
from typing import Any

from std_msgs.msg import String
from wsp_msgs import msg, srv

from wsp.backends import Backend, open_backend
from wsp.ros import messages
from wsp.ros.runtime import LATCHED_QOS, STREAM_QOS, Runtime, run_node
from wsp.ros.streams import Streams
from wsp.staging import Stage, read_settings, stage_take
from wsp_core import topics
from wsp_core.clock import TICK_HZ
from wsp_core.errors import WspError
from wsp_core.records import Command
from wsp_core.stepper import Stepper
from wsp_core.takes import Settings

_RECORDER_DEADLINE_S = 60.0
_MATCH_DEADLINE_S = 5.0


class Simulator:
    """Its callbacks share one group, so a command or a change of take finishes before the next."""

    def __init__(self, runtime: Runtime, backend: Backend, settings: Settings) -> None:
        self._runtime = runtime
        self._backend = backend
        self._settings = settings
        self._stepper: Stepper | None = None
        self._last_stamp_ns = 0
        node = runtime.node
        self._streams = Streams(node, runtime.values["jpeg_quality"])
        self._take = node.create_publisher(msg.Take, topics.TAKE, LATCHED_QOS)
        self._description = node.create_publisher(String, topics.ROBOT_DESCRIPTION, LATCHED_QOS)
        self._open_bag, self._close_bag = (
            node.create_client(kind, name, callback_group=runtime.background)
            for kind, name in ((srv.OpenBag, topics.OPEN_BAG), (srv.CloseBag, topics.CLOSE_BAG))
        )
        node.create_subscription(msg.Command, topics.COMMANDS, self._on_command, STREAM_QOS)
        runtime.serve(srv.ListTasks, topics.LIST_TASKS, self._list_tasks)
        runtime.serve(srv.GetEpisode, topics.GET_EPISODE, self._get_episode)
        runtime.serve(srv.StartTake, topics.START_TAKE, self._start)
        runtime.serve(srv.EndTake, topics.FINISH_TAKE, self._finish)
        runtime.serve(srv.EndTake, topics.DISCARD_TAKE, self._discard)

    def _on_command(self, message: Any) -> None:
        command = Command.model_validate(message)
        if self._stepper is None:
            self._streams.refusal_outside_take(command, "no take is open: start one first")
            return
        result = self._stepper.execute(command, time.time())
        self._last_stamp_ns = self._stepper.info.stamp_ns(self._stepper.tick)
        self._streams.result(result)

    async def _list_tasks(self, request: Any, response: Any) -> None:
        listings = self._backend.tasks(details=request.details)
        response.tasks_json = f"[{','.join(task.model_dump_json() for task in listings)}]"

    async def _get_episode(self, request: Any, response: Any) -> None:
        source = self._backend.source(request.episode_id)
        response.episode_json = source.episode.model_dump_json()
        response.video_path = str(source.video)

    async def _start(self, request: Any, response: Any) -> None:
        # The new world comes first: if the request is bad, the open take goes on.
        stage = stage_take(
            self._backend,
            request.episode_id,
            request.frame_id,
            settings=self._settings,
            frame_ticks=TICK_HZ // self._runtime.values["camera_fps"],
            after_ns=self._last_stamp_ns,
        )
        try:
            if self._stepper is not None:
                await self._close("", discard=False)
            await self._open(stage)
        except WspError:
            stage.world.close()
            raise
        response.take_id = stage.info.take_id
        response.annotation = stage.annotation
        response.annotation_created = stage.annotation_created

    async def _open(self, stage: Stage) -> None:
        info, streams = stage.info, self._streams
        streams.begin(info)
        self._last_stamp_ns = info.start_stamp_ns
        take = messages.take_message(info, None, info.start_stamp_ns)
        await self._ask_recorder(
            self._open_bag,
            take=take,
            robot_description=stage.world.urdf,
            streams=streams.manifest(),
        )
        # If a listener never matches, go on: anything that the recorder misses is counted.
        await self._runtime.until(
            lambda: streams.heard_by("recorder") and streams.heard_by("validator", topics.RESULTS),
            _MATCH_DEADLINE_S,
        )
        self._description.publish(String(data=stage.world.urdf))
        self._take.publish(take)
        self._stepper = Stepper(stage.world, info, stage.targets, streams)

    async def _finish(self, request: Any, response: Any) -> None:
        closed = await self._close(request.operator_name, discard=False)
        response.take_id, response.bag = closed.take.take_id, closed.bag

    async def _discard(self, request: Any, response: Any) -> None:
        closed = await self._close(request.operator_name, discard=True)
        response.take_id, response.bag = closed.take.take_id, closed.bag

    async def _close(self, operator_name: str, *, discard: bool) -> Any:
        if self._stepper is None:
            raise WspError("no take is open: start one first")
        self._stepper.world.close()
        self._stepper = None
        closed = await self._ask_recorder(
            self._close_bag,
            discard=discard,
            operator_name=operator_name,
            streams=self._streams.manifest(),
        )
        self._take.publish(closed.take)
        return closed

    async def _ask_recorder(self, client: Any, **fields: object) -> Any:
        if await self._runtime.until(client.service_is_ready, _RECORDER_DEADLINE_S):
            future = client.call_async(client.srv_type.Request(**fields))
            if await self._runtime.until(future.done, _RECORDER_DEADLINE_S):
                if not future.result().success:
                    raise WspError(future.result().message)
                return future.result()
        raise WspError("the recorder does not answer: check that its node is running")


def _run(runtime: Runtime) -> None:
    settings = read_settings(runtime.values)
    backend = open_backend(runtime.values, runtime.say)
    runtime.say(f"rendering {backend.renderer}")
    Simulator(runtime, backend, settings)
    runtime.spin()


def main() -> None:
    run_node("simulator", _run)


if __name__ == "__main__":
    main()
