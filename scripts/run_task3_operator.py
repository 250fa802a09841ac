#!/usr/bin/env python3
"""`wsp teleop`, under the name that WorldSimProbe's guide uses.

Run from an environment that lacks wsp, such as RoboTwin's, it starts the wsp in `.venv` and
leaves the RoboTwin world to the interpreter that ran it.
"""

import os
import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    if find_spec("wsp"):
        from wsp.cli.main import task3_operator

        task3_operator()
    command = Path(__file__).resolve().parents[1] / ".venv/bin/worldsimprobe-task3-operator"
    if not command.is_file():
        print("wsp is not installed: run `make setup` in this checkout", file=sys.stderr)
        sys.exit(2)
    os.environ.setdefault("ROBOTWIN_PYTHON", sys.executable)
    os.execv(command, [command, *sys.argv[1:]])
