"""The simulator: a `Session` in a SAPIEN world, on the graph."""

import logging
from contextlib import closing

from wsp.backends import open_backend
from wsp.policies import chosen_policy
from wsp.ros.graph_output import GraphOutput
from wsp.ros.node_thread import NodeThread
from wsp.ros.runtime import Runtime, run_node
from wsp.ros.session_server import SessionServer
from wsp.ros.simulated_head import SimulatedHead
from wsp.session.session import Session, SessionParts
from wsp.session.take_setup import take_settings

_log = logging.getLogger(__name__)


def _run(runtime: Runtime) -> None:
    settings = runtime.settings
    policy = chosen_policy(settings)
    head, backend = SimulatedHead(settings), open_backend(settings)
    of_takes = take_settings(settings, backend.embodiment)
    _log.info(f"rendering {backend.renderer}")
    output = GraphOutput(runtime, head)
    session = Session(parts=SessionParts(settings, of_takes, backend, output, policy=policy))
    with closing(NodeThread(runtime, "stop")) as stop_thread:
        SessionServer(runtime, session, output, stop_thread.node)
        runtime.spin()
    session.pacer.finish()


def main() -> None:
    """Runs the node until it is stopped."""
    run_node("simulator", _run)


if __name__ == "__main__":
    main()
