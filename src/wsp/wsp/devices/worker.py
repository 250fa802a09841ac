"""Run as a script under LeRobot's Python: worker.py SOCKET_DESCRIPTOR. It imports nothing of wsp's.

Each request and answer is a JSON object. An answer's pictures follow it, as raw bytes.
"""

import contextlib
import importlib
import json
import os
import pkgutil
import sys
import time
import traceback
from multiprocessing.connection import Connection
from typing import Any

_REPEAT_PICTURE_S = 0.1  # A still picture is sent again this often, to show that it is alive.


class _Refusal(Exception):
    """Its arguments are the key of the file that is at fault, and the cause and the fix."""


def _register(package: str) -> Any:
    """LeRobot knows a type only once its module is imported."""
    module = importlib.import_module(package)
    for found in pkgutil.iter_modules(module.__path__):
        if found.ispkg:
            with contextlib.suppress(Exception):  # Most need a driver that is not installed.
                importlib.import_module(f"{package}.{found.name}")
    return module


def _make(role: str, kind: str, options: dict[str, Any]) -> Any:
    import draccus
    from lerobot.utils.import_utils import register_third_party_plugins

    _register("lerobot.cameras")
    package = _register(f"lerobot.{role}s")
    register_third_party_plugins()
    base = getattr(package, f"{role.capitalize()}Config")
    if kind not in (known := sorted(base.get_known_choices())):
        raise _Refusal("type", f"LeRobot has no {role} {kind}: use one of {', '.join(known)}")
    try:
        config = draccus.decode(base.get_choice_class(kind), options)
    except Exception as error:
        cause = error.__cause__ or error
        raise _Refusal("options", f"LeRobot refuses them ({cause}): mend them") from error
    return getattr(package, f"make_{role}_from_config")(config)


class _Device:
    def __init__(self, role: str, kind: str, options: dict[str, Any]) -> None:
        self._is_robot, self.device = role == "robot", _make(role, kind, options)
        self._sent: dict[str, tuple[float, bytes]] = {}

    def connect(self) -> dict[str, Any]:
        import lerobot

        self.device.connect(calibrate=False)  # Calibrating would wait on a terminal.
        if not self.device.is_calibrated:
            raise _Refusal("options", "it is not calibrated under that id: run lerobot-calibrate")
        return {"version": lerobot.__version__, "takes": list(self.device.action_features)}

    def step(self, action: dict[str, float] | None) -> tuple[dict[str, Any], list[bytes]]:
        import numpy as np

        if action:
            self.device.send_action(action)
        found = self.device.get_observation() if self._is_robot else self.device.get_action()
        stamp_ns, now_s = time.time_ns(), time.monotonic()
        values, shapes, pictures = {}, {}, []
        for key, value in found.items():
            array = np.asarray(value)
            if array.size == 1 and array.dtype.kind in "biuf":
                values[key] = float(array.item())
            elif array.ndim == 3 and array.shape[2] == 3 and array.dtype == np.uint8:
                sent_s, before = self._sent.get(key, (0.0, b""))
                if (data := array.tobytes()) != before or now_s - sent_s > _REPEAT_PICTURE_S:
                    self._sent[key], shapes[key] = (now_s, data), array.shape
                    pictures.append(data)
        return {"stamp_ns": stamp_ns, "values": values, "shapes": shapes}, pictures


def _serve(connection: Connection) -> None:
    opened = None
    try:
        while True:
            request, pictures = json.loads(connection.recv_bytes()), list[bytes]()
            try:
                if opened is None:
                    opened = _Device(**request)
                    answer = opened.connect()
                else:
                    answer, pictures = opened.step(request["action"])
            except _Refusal as refusal:
                answer = {"key": refusal.args[0], "error": refusal.args[1]}
            except Exception as error:  # noqa: BLE001 - a driver may raise anything.
                answer = {"kind": type(error).__name__, "error": str(error)}
            for part in (json.dumps(answer).encode(), *pictures):
                connection.send_bytes(part)
    except (EOFError, OSError):  # wsp has closed its end, or has died.
        if opened and opened.device.is_connected:
            opened.device.disconnect()


if __name__ == "__main__":
    del sys.path[0]  # This file's folder.
    try:
        _serve(Connection(int(sys.argv[1])))
    except BaseException:  # noqa: BLE001 - a failed disconnect may leave the torque on.
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # A camera's thread could keep it alive.
