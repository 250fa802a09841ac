"""Runs one job in a process of its own, at low priority, so that a live console stays quick."""

import multiprocessing
import os
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import TypeVar, cast

from wsp.jobs.runner import start_worker
from wsp_core.errors import WspError

Result = TypeVar("Result")


def run_apart(job: Callable[[], Result]) -> Result:
    """Waits for a picklable job. Raises its `WspError`, or one saying that its process died."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_work, args=(job, sender), daemon=True)
    with receiver:
        with sender:
            process.start()
        try:
            outcome = receiver.recv()
        except EOFError:
            outcome = WspError("its process died: see the terminal, and try again")
    process.join()
    if isinstance(outcome, WspError):
        raise outcome
    return cast(Result, outcome)


def _work(job: Callable[[], object], sender: Connection) -> None:
    start_worker()
    os.nice(10)
    try:
        sender.send(job())
    except (WspError, OSError) as error:
        sender.send(WspError(str(error)))
