"""Where the messages that wsp's packages log are shown."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A node that is run with `python -m` logs as `__main__`.
_PACKAGES = ("__main__", "wsp", "wsp_console", "wsp_core", "wsp_data", "wsp_humanoid", "wsp_sim")


def _to_stderr(record: logging.LogRecord) -> None:
    print(f"wsp: {record.getMessage()}", file=sys.stderr, flush=True)


class _Forwarder(logging.Handler):
    def __init__(self, show: Callable[[logging.LogRecord], None]) -> None:
        super().__init__()
        self._show = show

    def emit(self, record: logging.LogRecord) -> None:
        self._show(record)


def show_logs(show: Callable[[logging.LogRecord], None] = _to_stderr) -> None:
    """For wsp's own programs. One that imports wsp as a library sets logging up itself."""
    for logger in map(logging.getLogger, _PACKAGES):
        logger.handlers = [_Forwarder(show)]
        logger.setLevel(logging.INFO)
        logger.propagate = False


@contextmanager
def only_warnings(module: str) -> Iterator[None]:
    """Hides a module's progress for as long as the block runs."""
    log = logging.getLogger(module)
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        yield
    finally:
        log.setLevel(level)
