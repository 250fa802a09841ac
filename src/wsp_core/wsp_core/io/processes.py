"""How a process ends: with its parent, and on Ctrl-C."""

import ctypes
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PR_SET_PDEATHSIG = 1


def end_with_parent(signal_number: int = signal.SIGKILL, *, parent_pid: int | None = None) -> None:
    """Ask Linux to send this process the signal when the thread that started it ends.

    Given `parent_pid`, it exits at once if that process has ended before it could ask.
    """
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(signal_number))
    if parent_pid not in (None, os.getppid()):
        os._exit(0)


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """Makes a first Ctrl-C wait for the block to end. A program's own handler is left alone."""
    usual = signal.default_int_handler
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not usual:
        yield
        return
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, usual))
    try:
        yield
    finally:
        was_pressed = signal.signal(signal.SIGINT, usual) is usual
    if was_pressed:
        raise KeyboardInterrupt
