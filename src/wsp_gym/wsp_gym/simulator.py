"""A `wsp.Session` in a child process. Each message is JSON, followed by its arrays' bytes."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

PYTHON_VARIABLE = "WSP_PYTHON"

_CLOSING_S = 30.0


class SimulatorError(RuntimeError):
    """wsp refused a request, or stopped. The message names the cause and the fix."""


class Simulator:
    """The child ends when this is closed, or when this process ends."""

    def __init__(self, python: str = "") -> None:
        self._python = python or os.environ.get(PYTHON_VARIABLE) or sys.executable
        self._thread = ThreadPoolExecutor(1)
        ours, theirs = socket.socketpair()
        with ours, theirs:
            try:
                self._process = subprocess.Popen(
                    [self._python, "-m", "wsp.gym_server", str(theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    start_new_session=True,  # Ctrl-C is for its parent.
                )
            except OSError as error:
                raise self._stopped(str(error)) from error
            self._connection = Connection(ours.detach())

    def _stopped(self, cause: str) -> SimulatorError:
        return SimulatorError(
            f"wsp does not run under {self._python} ({cause}): "
            f"set {PYTHON_VARIABLE} to the Python that wsp is installed in"
        )

    def ask(self, **request: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """The answer, and its arrays by name. Raises `SimulatorError`."""
        if self._connection.closed:
            raise SimulatorError("the environment is closed: make a new one")
        # In a thread, which Ctrl-C cannot cut short. An unread answer would pass for the next one.
        return self._thread.submit(self._exchange, request).result()

    def _exchange(self, request: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        connection = self._connection
        try:
            connection.send_bytes(json.dumps(request, default=os.fspath).encode())
            answer = json.loads(connection.recv_bytes())
            arrays = {
                name: np.frombuffer(connection.recv_bytes(), kind).reshape(shape).copy()
                for name, (kind, shape) in answer.pop("arrays", {}).items()
            }
        except (EOFError, OSError):
            raise self._stopped(f"status {self._process.wait()}, after the message above") from None
        if "error" in answer:
            raise SimulatorError(answer["error"])
        return answer, arrays

    def close(self) -> None:
        """Waits for it to finish its take."""
        self._thread.shutdown()
        self._connection.close()
        try:
            self._process.wait(_CLOSING_S)
        except subprocess.TimeoutExpired:
            self._process.kill()
