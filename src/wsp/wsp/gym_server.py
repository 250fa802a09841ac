"""The child process of `wsp_gym`: one `Session`, whose actions come from its parent."""

import json
import shutil
import sys
import tempfile
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from typing import Any

from wsp.policies.addresses import CALLER
from wsp.session.session import Session
from wsp_core.errors import WspError


class _Episodes:
    def __init__(self, stack: ExitStack, task: str, **settings: Any) -> None:
        self._task, self._keeps = task, "bag_root" in settings
        if not self._keeps:
            settings["bag_root"] = stack.enter_context(tempfile.TemporaryDirectory())
        self._session = stack.enter_context(Session(task, policy=CALLER, **settings))

    def limits(self) -> list[tuple[float, float]]:
        assert self._session.take is not None
        return [
            limits
            for arm in self._session.take.info.robot.arms
            for limits in (*((j.lower_rad, j.upper_rad) for j in arm.joints), (0.0, 1.0))
        ]

    def do(self, request: dict[str, Any]) -> dict[str, Any]:
        session = self._session
        if "reset" in request:
            if session.take and (bag := session.end_take("finished")) and not self._keeps:
                shutil.rmtree(bag)
            session.start(self._task, seed=request["reset"])
        else:
            session.act(request["act"])
        assert session.take is not None
        info = {"is_success": session.state.success, "scene": session.take.info.episode.index}
        return session.observe() | info


def _send(connection: Connection, answer: dict[str, Any]) -> None:
    arrays = {key: answer.pop(key) for key in list(answer) if hasattr(answer[key], "dtype")}
    forms = {key: (array.dtype.str, array.shape) for key, array in arrays.items()}
    connection.send_bytes(json.dumps(answer | {"arrays": forms}).encode())
    for array in arrays.values():
        connection.send_bytes(array.tobytes())


def main() -> None:
    """Answers until the parent closes the connection, and then finishes the take."""
    connection = Connection(int(sys.argv[1]))
    with ExitStack() as stack, suppress(EOFError, ConnectionError):
        while True:
            request = json.loads(connection.recv_bytes())
            try:
                if "open" in request:
                    episodes = _Episodes(stack, **request["open"])
                    _send(connection, {"limits": episodes.limits()})
                else:
                    _send(connection, episodes.do(request))
            except WspError as error:
                _send(connection, {"error": str(error)})


if __name__ == "__main__":
    main()
