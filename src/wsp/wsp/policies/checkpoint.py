"""A LeRobot checkpoint, which runs in a child process under LeRobot's own Python."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np

from wsp_core.errors import WspError
from wsp_core.io.other_python import OtherPython, find_python
from wsp_core.policies.records import PolicyError, PolicyUnusable

_log = logging.getLogger(__name__)

CONFIG_FILE, WEIGHTS_FILE = "config.json", "model.safetensors"

_WORKER = Path(__file__).with_name("checkpoint_worker.py")
# From a checkpoint's own folder, and from the folders that lerobot-train puts it in.
_WAYS_IN = (".", "pretrained_model", "last/pretrained_model", "checkpoints/last/pretrained_model")


def find_checkpoint(folder: Path) -> Path:
    """The folder that has the weights. Raises `WspError` if there is none."""
    for way in _WAYS_IN:
        if all((folder / way / name).is_file() for name in (CONFIG_FILE, WEIGHTS_FILE)):
            return (folder / way).resolve()
    raise WspError(
        f"{folder} is no LeRobot checkpoint: give a folder with {CONFIG_FILE} and {WEIGHTS_FILE}"
    )


class Checkpoint:
    """Loading one imports the classes that its files name, so trust it as you would a program."""

    def __init__(self, folder: Path, python: str, robot_type: str) -> None:
        self._python, self._arguments = find_python(python, "LeRobot"), (str(folder), robot_type)
        self._child: OtherPython | None = None

    def reset(self) -> None:
        """Loads it if need be, and has it forget what it has seen. Raises `PolicyUnusable`."""
        if self._child is None or not self._child.alive:
            _log.info(f"loading {self._arguments[0]} through LeRobot")
            self._child = OtherPython(self._python, _WORKER, self._arguments, "LeRobot", None)
        try:
            self._ask({"reset": True}, [])
        except PolicyError as error:
            self.abort()
            raise PolicyUnusable(str(error)) from error

    def infer(self, observation: dict[str, Any]) -> Any:
        """The rows that LeRobot would play before it looked again."""
        arrays = {key: value for key, value in observation.items() if key != "prompt"}
        forms = {key: (value.dtype.str, value.shape) for key, value in arrays.items()}
        return self._ask({"task": observation["prompt"], "arrays": forms}, [*arrays.values()])

    def _ask(self, request: dict[str, Any], arrays: list[Any]) -> Any:
        if (child := self._child) is None:
            raise PolicyError("it is not loaded: reset it first")
        try:
            child.connection.send_bytes(json.dumps(request).encode())
            for array in arrays:
                child.connection.send_bytes(np.ascontiguousarray(array).tobytes())
            answer = json.loads(child.connection.recv_bytes())
        except (EOFError, OSError):
            raise PolicyError(f"LeRobot's process {child.ending()}: check its memory") from None
        if "error" not in answer:
            return answer
        cause = " ".join(answer["error"].split())
        if answer["kind"] in ("ModuleNotFoundError", "ImportError"):
            raise PolicyError(
                f"{self._python} cannot load it ({cause:.300}): install that there, "
                "or give the Python of LeRobot's environment with --lerobot-python"
            )
        raise PolicyError(f"LeRobot failed ({answer['kind']}: {cause:.300}): check the checkpoint")

    def abort(self) -> None:
        """Ends the process, and with it any call that is waiting."""
        child, self._child = self._child, None
        if child:
            child.process.kill()
            child.process.wait()
