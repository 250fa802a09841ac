"""One LeRobot robot or teleoperator, as values to read and to send."""

import json
import logging
import subprocess
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from wsp_core.errors import Mistake, WspError
from wsp_core.io.other_python import OtherPython, find_python
from wsp_core.lerobot_config import LeRobotConfig
from wsp_core.world import RgbImage

_log = logging.getLogger(__name__)

_WORKER = Path(__file__).with_name("worker.py")
_CONNECT_S = 120.0  # Importing torch can take a good part of it.
_ANSWER_S = 5.0


class ReadFailed(WspError):
    """The device raised an error, and may answer the next time."""


@dataclass(frozen=True)
class DeviceReading:
    """What a device gave at one moment, by LeRobot's keys and in its units."""

    stamp_ns: int  # When the read ended.
    values: dict[str, float]
    pictures: dict[str, RgbImage]  # Only those that are new.


class LeRobotDevice:
    """Connects to a device, and reads it once to see that it has all the file's keys.

    Raises `Mistake`, with its place in the device's section, or `WspError`.
    """

    def __init__(
        self, role: Literal["robot", "teleoperator"], config: LeRobotConfig, python: str
    ) -> None:
        self._type = config.type
        self._child = OtherPython(find_python(python, "LeRobot"), _WORKER, (), "LeRobot", None)
        _log.info(f"connecting to {config.type} through LeRobot")
        try:
            request = {"role": role, "kind": config.type, "options": config.options}
            opened = self._ask(request, _CONNECT_S)
            self.version: str = opened["version"]
            self.first = self.step()
            _check_keys(config, self.first.values, "gives")
            if role == "robot":
                _check_keys(config, opened["takes"], "takes")
        except BaseException:
            self.close()
            raise

    def step(self, action: Mapping[str, float] | None = None) -> DeviceReading:
        """Sends a robot the action, if any, and reads. Raises `ReadFailed` or `WspError`."""
        answer, connection = self._ask({"action": action}, _ANSWER_S), self._child.connection
        pictures = {
            key: np.frombuffer(connection.recv_bytes(), np.uint8).reshape(shape)
            for key, shape in answer["shapes"].items()
        }
        return DeviceReading(answer["stamp_ns"], answer["values"], pictures)

    def close(self) -> None:
        """Disconnects it, which leaves some arms limp."""
        self._child.connection.close()
        try:
            self._child.process.wait(_ANSWER_S)
        except subprocess.TimeoutExpired:
            self._child.process.kill()

    def _ask(self, request: Mapping[str, object], most_s: float) -> dict[str, Any]:
        connection = self._child.connection
        try:
            connection.send_bytes(json.dumps(request).encode())
            if not connection.poll(most_s):
                raise WspError(f"{self._type} has not answered for {most_s:g} s: check its cable")
            answer: dict[str, Any] = json.loads(connection.recv_bytes())
        except (EOFError, OSError):
            raise WspError(f"LeRobot's process {self._child.ending()}: start again") from None
        if "error" not in answer:
            return answer
        cause = " ".join(answer["error"].split())
        if "key" in answer:
            raise Mistake(cause, answer["key"])
        if answer["kind"] in ("ModuleNotFoundError", "ImportError"):
            raise WspError(
                f"{self._child.python} cannot load {self._type} ({cause:.300}): install that "
                "there, or give the Python of LeRobot's environment with --lerobot-python"
            )
        fix = "check its power, its cable and its options"
        raise ReadFailed(f"{self._type} failed ({answer['kind']}: {cause:.300}): {fix}")


def _check_keys(config: LeRobotConfig, keys: Collection[str], verb: str) -> None:
    for key in config.joints:
        if key not in keys:
            raise Mistake(
                f"{config.type} {verb} no such value: use {', '.join(keys)}", "joints", key
            )
