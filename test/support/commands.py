"""Runs a `wsp` command in the test's own process, which saves starting one."""

import io
import json
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass

from wsp.cli.main import run


@dataclass
class Done:
    returncode: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def wsp(*arguments):
    """Like `support.product.wsp`, for a command that starts no graph."""
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        status = run(list(map(str, arguments)))
    return Done(status, out.getvalue(), err.getvalue())
