"""The Gymnasium environment's connection, to a stand-in for the simulator."""

import sys
from contextlib import closing

import pytest

Simulator = pytest.importorskip("wsp_gym.simulator").Simulator  # colcon does not build it.

ECHO = f"""#!{sys.executable} -S
import os, signal, sys
from contextlib import suppress
from multiprocessing.connection import Connection

with Connection(int(sys.argv[-1])) as connection, suppress(EOFError):
    while request := connection.recv_bytes():
        if b"ctrl_c" in request:
            os.kill(os.getppid(), signal.SIGINT)
        connection.send_bytes(request)
"""


def test_after_ctrl_c_each_request_still_gets_its_own_answer(tmp_path):
    (python := tmp_path / "python").write_text(ECHO)
    python.chmod(0o700)
    with closing(Simulator(str(python))) as simulator:
        with pytest.raises(KeyboardInterrupt):
            simulator.ask(ctrl_c=True)
        assert simulator.ask(reset=3) == ({"reset": 3}, {})
