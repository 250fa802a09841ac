"""The robot bridge: the take's host for a real robot, in the simulator's place."""

import logging
from contextlib import closing

from wsp.ros.hardware.filming import LiveRobot
from wsp.ros.hardware.link import RobotConnection
from wsp.ros.hardware.world import RobotBackend, RobotWorld
from wsp.ros.host import SessionServer
from wsp.ros.runtime import Runtime, run_node
from wsp.ros.streams import Streams
from wsp.session.take_setup import take_settings
from wsp.settings.configuration import robot_choice
from wsp_core.io.documents import read_document
from wsp_core.robot_config import RobotConfig
from wsp_core.takes import TakeInfo

_log = logging.getLogger(__name__)


_PREVIEW_S = 0.05
_MOCK_STALE_S = 1.0  # The mock shares a busy machine with everything else.


class RobotSessionServer(SessionServer):
    def __init__(
        self, runtime: Runtime, link: RobotConnection, world: RobotWorld, config: RobotConfig
    ) -> None:
        guarded = {"limits": config.limits, "guard_steps": True}
        super().__init__(
            runtime,
            RobotBackend(world, config, is_mock=link.is_mock),
            take_settings(runtime.settings).model_copy(update=guarded),
            Streams(runtime.node, runtime.settings.jpeg_quality, on_hardware=True),
            world.drives,
            world.head,
        )
        self._link, self._world = link, world
        self._live: LiveRobot | None = None
        self._told = ""
        self.listen_for_stop(link.node)
        runtime.node.create_timer(_PREVIEW_S, self._show)

    def _hardware(self, info: TakeInfo) -> LiveRobot:
        self._live = LiveRobot(self._world, self._streams, info)
        return self._live

    def _show(self) -> None:
        """The robot is to be seen while the take's clock stands still, too."""
        if self._link.failure:
            raise self._link.failure
        if (cause := self._interlock.cause) and cause != self._told:
            _log.warning(f"the robot is held and disarmed: {cause}")
        self._told = cause
        if self._take and self._live:
            self._live.preview(self._take.timeline.tick)
            self._streams.preview(self._take.timeline.read_telemetry(), {})


def _run(runtime: Runtime) -> None:
    path, is_mock = robot_choice(runtime.settings.robot)
    config = read_document(path, RobotConfig, "name: my_robot")
    if is_mock:
        patient = {"stale_state_s": max(_MOCK_STALE_S, config.limits.stale_state_s)}
        config = config.model_copy(update={"limits": config.limits.model_copy(update=patient)})
    with closing(RobotConnection(runtime, is_mock=is_mock)) as link:
        world = RobotWorld(link, config, path, runtime.settings.jpeg_quality)
        try:
            host = RobotSessionServer(runtime, link, world, config)
            _log.info(f"{config.name} is connected, and disarmed")
            runtime.spin()
            host.real_time.finish()
        finally:
            world.drives.disarm("")


def main() -> None:
    run_node("robot_bridge", _run)


if __name__ == "__main__":
    main()
