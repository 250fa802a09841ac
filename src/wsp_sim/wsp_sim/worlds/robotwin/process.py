"""Starts the worker under RoboTwin's Python, and turns its failures into advice."""

import signal
from pathlib import Path
from typing import Any

import wsp_core
import wsp_sim
from wsp_core.errors import WspError
from wsp_core.io.other_python import OtherPython

_BOOT = Path(__file__).parent / "worker" / "boot.py"
_GET_ASSETS = "download RoboTwin's assets, as its install guide says"


class Worker(OtherPython):
    """A process under RoboTwin's Python. It imports RoboTwin at once, and ends with this one."""

    def __init__(self, root: Path, python: Path) -> None:
        packages = [str(Path(str(package.__file__)).parent) for package in (wsp_core, wsp_sim)]
        super().__init__(python, _BOOT, packages, "RoboTwin", cwd=root)
        self.opened = 0  # Scenes, which also numbers them.

    def open_scene(self, arguments: dict[str, Any], preset: str) -> tuple[int, dict[str, Any]]:
        """Sets a task up. Returns the scene's number, and its `TaskScene.describe()`."""
        self.opened += 1
        return self.opened, self.call(self.opened, "open", arguments=arguments, preset=preset)

    def call(self, scene: int, method: str, **arguments: object) -> Any:
        """Runs a method of a `TaskScene` and waits. Any failure raises `WspError` with advice."""
        try:
            self.connection.send((scene, method, arguments))
            succeeded, value = self.connection.recv()
        except (EOFError, OSError):
            raise WspError(self._explain_exit()) from None
        if not succeeded:
            raise WspError(self._explain(*value))
        return value

    def _explain(self, kind: str, text: str, where: str) -> str:
        text = " ".join(text.split())[:300]
        if kind == "UnStableError":
            return f"RoboTwin finds this seed unstable here ({text}): choose another episode"
        if kind in ("ModuleNotFoundError", "ImportError"):
            return (
                f"{self.python} cannot load RoboTwin ({text}): "
                "give the Python of RoboTwin's environment with --robotwin-python"
            )
        if kind == "FileNotFoundError":
            return f"RoboTwin lacks a file ({text}): {_GET_ASSETS}"
        # For a model that it cannot find, RoboTwin prints a line and trips over None later.
        printed = f", after saying {last!r}" if "exist" in (last := self.last_line()) else ""
        return (
            f"RoboTwin failed with {kind} at {where} ({text}){printed}: "
            "check that its assets are downloaded, and that its own collector runs this task"
        )

    def _explain_exit(self) -> str:
        if self.process.wait() == -signal.SIGALRM:
            return "rendering hung in RoboTwin: mend the Vulkan driver, or pass --software-render"
        fix = f"check that {self.python} runs RoboTwin's own collector"
        return f"RoboTwin's process {self.ending()}: {fix}"


def why_no_ray_tracing(root: Path, python: Path) -> str:
    """Empty if it works. A GPU without it may crash, so a process of its own tries."""
    try:
        Worker(root, python).call(0, "try_ray_tracing")
    except WspError as error:
        return f"a ray-traced test frame failed ({str(error).rpartition('): ')[0] or error})"
    return ""
