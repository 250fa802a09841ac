"""The robot bridge: a `Session` on a real robot, in the simulator's place."""

import gc
import logging
import sys
from contextlib import closing

from wsp.policies import chosen_policy
from wsp.ros.graph_output import GraphOutput
from wsp.ros.hardware.connection import RobotConnection
from wsp.ros.hardware.live_robot import LiveRobot
from wsp.ros.hardware.world import RobotBackend, RobotWorld
from wsp.ros.runtime import Runtime, run_node
from wsp.ros.session_server import SessionServer
from wsp.session.session import Session, SessionParts
from wsp.session.take_setup import take_settings
from wsp.settings.configuration import read_robot_config, robot_choice
from wsp_core.errors import WspError
from wsp_core.robot_config import RobotConfig

_log = logging.getLogger(__name__)

_PREVIEW_S = 0.05
_THREAD_TURN_S = 0.0005  # With Python's 5 ms, a sample's few messages would outlast its period.
_MOCK_STALE_S = 3.0  # The mock shares a busy machine with everything else.


def _serve(
    runtime: Runtime, robot: RobotConnection, world: RobotWorld, config: RobotConfig
) -> None:
    settings = runtime.settings
    guarded = take_settings(settings).model_copy(
        update={"limits": config.limits, "guard_steps": True}
    )
    backend = RobotBackend(world, config, is_mock=robot.is_mock)
    output = GraphOutput(runtime, world.head, on_hardware=True)
    live = LiveRobot(world, output)
    policy = chosen_policy(settings)
    session = Session(
        parts=SessionParts(settings, guarded, backend, output, world.drives, live.begin, policy)
    )

    def show() -> None:
        """The robot is to be seen while the take's clock stands still, too."""
        live.tell_events(record=session.take is not None)
        if session.take:
            live.preview(session.take.timeline.tick)
            output.preview(session.take.timeline.read_telemetry(), {})

    SessionServer(runtime, session, output, robot.node)
    runtime.node.create_timer(_PREVIEW_S, show)
    gc.freeze()  # A collection that went through all that is loaded would pause for 0.1 s.
    _log.info(f"{config.name} is connected, and disarmed")
    runtime.spin()
    session.pacer.finish()


def _run(runtime: Runtime) -> None:
    sys.setswitchinterval(_THREAD_TURN_S)
    path, is_mock = robot_choice(runtime.settings.robot)
    config = read_robot_config(path)
    if is_mock:
        patient = {"stale_state_s": max(_MOCK_STALE_S, config.limits.stale_state_s)}
        config = config.model_copy(update={"limits": config.limits.model_copy(update=patient)})
    with closing(RobotConnection(runtime, is_mock=is_mock, is_ours=bool(config.lerobot))) as robot:
        try:
            world = RobotWorld(robot, config, path, runtime.settings.jpeg_quality)
        except WspError as error:
            if is_mock or not config.launch:
                raise
            raise WspError(f"{error} (this config expects: {config.launch})") from error
        try:
            _serve(runtime, robot, world, config)
        finally:
            world.drives.disarm("")


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("robot_bridge", _run)


if __name__ == "__main__":
    main()
