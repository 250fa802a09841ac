"""The simulator: the take's host for a SAPIEN world."""

import logging

from wsp.backends import open_backend
from wsp.ros.host import SessionServer
from wsp.ros.runtime import Runtime, run_node
from wsp.ros.simulated_head import SimulatedHead
from wsp.ros.streams import Streams
from wsp.session.take_setup import take_settings
from wsp_core.safety.interlock import Interlock

_log = logging.getLogger(__name__)


def _run(runtime: Runtime) -> None:
    settings = take_settings(runtime.settings)
    head = SimulatedHead(runtime.settings)
    backend = open_backend(runtime.settings)
    _log.info(f"rendering {backend.renderer}")
    streams = Streams(runtime.node, runtime.settings.jpeg_quality)
    host = SessionServer(runtime, backend, settings, streams, Interlock(), head)
    host.listen_for_stop(runtime.node)
    runtime.spin()
    host.real_time.finish()


def main() -> None:
    run_node("simulator", _run)


if __name__ == "__main__":
    main()
