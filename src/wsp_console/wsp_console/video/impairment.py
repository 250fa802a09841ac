"""Delay, jitter and loss, put into one direction of the link on purpose."""

import asyncio
import random
from collections import deque
from collections.abc import Callable

from wsp_core.inputs.operator_link import Injection


class Impairment:
    """Delays what passes along one `path`, `video` or `input`. As in TCP, order is kept."""

    def __init__(self, injection: Injection, path: str) -> None:
        chosen = injection if injection.inject_path in (path, "both") else Injection()
        self._delay_s = chosen.inject_delay_ms / 1000
        self._jitter_s = chosen.inject_jitter_ms / 1000
        self._loss = chosen.inject_loss
        self._random = random.Random(f"{path} {chosen.inject_seed}")
        self._waiting: deque[Callable[[], None]] = deque()
        self._last_due_s = 0.0

    def loses(self) -> bool:
        """Draws whether the next message is lost."""
        return self._random.random() < self._loss

    def carry(self, deliver: Callable[[], None]) -> None:
        """Calls `deliver` after the delay and jitter, or at once if there is neither."""
        if not (self._delay_s or self._jitter_s):
            deliver()
            return
        loop = asyncio.get_running_loop()
        due_s = loop.time() + self._delay_s + self._random.uniform(0, self._jitter_s)
        self._last_due_s = max(self._last_due_s, due_s)
        self._waiting.append(deliver)
        loop.call_at(self._last_due_s, lambda: self._waiting.popleft()())
