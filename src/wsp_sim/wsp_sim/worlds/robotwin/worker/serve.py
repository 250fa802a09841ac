"""Answers wsp's calls, one at a time, until the socket closes."""

import contextlib
import gc
import os
import platform
import traceback
from multiprocessing.connection import Connection
from typing import Any

from wsp_core.io.processes import end_with_parent


def serve(descriptor: int) -> None:
    """Never returns. `descriptor` is the worker's end of the socket."""
    end_with_parent()
    connection = Connection(descriptor)
    scenes: dict[int, Any] = {}
    with contextlib.suppress(Exception):  # Slow, so done early. A failure recurs when it matters.
        _versions()
    while True:
        try:
            number, method, arguments = connection.recv()
        except (EOFError, OSError):
            os._exit(0)  # SAPIEN can crash while the interpreter shuts down.
        try:
            connection.send((True, _call(scenes, number, method, arguments)))
        except (Exception, SystemExit) as error:  # noqa: BLE001 - RoboTwin may raise anything.
            frame = traceback.extract_tb(error.__traceback__)[-1]
            where = f"{os.path.relpath(frame.filename)}:{frame.lineno}"
            connection.send((False, (type(error).__name__, str(error), where)))


def _call(scenes: dict[int, Any], number: int, method: str, arguments: dict[str, Any]) -> Any:
    if method == "versions":
        return _versions()
    if method == "try_ray_tracing":
        from wsp_sim.rendering.vulkan_probe import draw_test_frame

        return draw_test_frame("rt")
    if method == "open":
        from wsp_sim.worlds.robotwin.worker.scene import TaskScene

        scene = TaskScene(**arguments)
        description = scene.describe()
        scenes[number] = scene
        return description
    if method == "close":
        scenes.pop(number).close()
        gc.collect()
        return None
    return getattr(scenes[number], method)(**arguments)


def _versions() -> dict[str, str]:
    import numpy
    import sapien

    from wsp_sim.worlds.robotwin.worker.loading import import_robotwin

    import_robotwin()
    return {
        "robotwin_python": platform.python_version(),
        "robotwin_sapien": sapien.__version__,
        "robotwin_numpy": numpy.__version__,
    }
