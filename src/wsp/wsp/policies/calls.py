"""Calls a policy off the thread that moves the arms, and gives up on one that does not answer."""

import sysconfig
import threading
import time
import traceback
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wsp.policies.protocols import Policy
from wsp_core.errors import WspError
from wsp_core.io.words import error_words
from wsp_core.policies.records import PolicyError, PolicyTimeout

_RESET_S = 600.0  # It may have a large model to load.
_OTHERS = [  # Where the code lies that is not a policy's own.
    Path(__file__).parents[1],
    *(Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib")),
]


@dataclass(frozen=True)
class Answer:
    """The `actions` of a reply, unchecked, and how long the policy took over it."""

    actions: Any
    seconds: float


class PolicyCall:
    """One inference, which begins once the call `after` has ended or been given up on.

    `prepare` runs first, and gives the request. Its time does not count against `timeout_s`.
    """

    def __init__(
        self,
        policy: Policy,
        prepare: Callable[[], dict[str, Any]],
        timeout_s: float,
        after: "PolicyCall | None",
    ) -> None:
        self._policy, self._timeout_s = policy, timeout_s
        self._limit_s, self._since_s = _RESET_S, time.monotonic()
        self._done: Future[Answer] = Future()
        self._ending = threading.Lock()
        # A daemon, as nothing can stop a Python object that never returns.
        threading.Thread(target=self._run, args=(prepare, after), daemon=True).start()

    @property
    def waited_s(self) -> float:
        """Since the policy was given the request, or until then since the call was made."""
        return time.monotonic() - self._since_s

    def _run(self, prepare: Callable[[], dict[str, Any]], after: "PolicyCall | None") -> None:
        while after and not after.has_ended(1.0):
            pass
        try:
            request = prepare()
            self._since_s, self._limit_s = time.monotonic(), self._timeout_s
            reply = self._policy.infer(request)
            self._end(Answer(_actions_in(reply), self.waited_s))
        except WspError as error:
            self._end(error)
        except (Exception, SystemExit) as error:  # noqa: BLE001 - it is someone else's code.
            self._end(PolicyError(f"it failed ({cause_of(error)}): mend it"))

    def _end(self, outcome: Answer | WspError) -> bool:
        with self._ending:
            if self._done.done():
                return False
            if isinstance(outcome, Answer):
                self._done.set_result(outcome)
            else:
                self._done.set_exception(outcome)
            return True

    def has_ended(self, wait_s: float) -> bool:
        """Waits for at most this long. A call that is overdue ends here, and is aborted."""
        left_s = self._limit_s - self.waited_s
        if wait([self._done], max(0.0, min(wait_s, left_s, self._timeout_s))).done:
            return True
        if self.waited_s >= self._limit_s and self._end(PolicyTimeout(self._limit_s)):
            abort(self._policy)
        return self._done.done()

    def answer(self) -> Answer:
        """Of a call that has ended. Raises `WspError` if it failed."""
        return self._done.result(0)


def cause_of(error: BaseException) -> str:
    """An exception of a policy's, on one line, with where its own code was when that arose."""
    words = error_words(error)[:300]
    # Without the folder, as takes store this.
    places = [
        f"{Path(frame.filename).name}, line {frame.lineno}"
        for frame in traceback.extract_tb(error.__traceback__)
        if (path := Path(frame.filename)).is_file() and not any(map(path.is_relative_to, _OTHERS))
    ]
    return ", in ".join([words, *places[-1:]])


def abort(policy: Policy) -> None:
    """Has a client of wsp's own drop its connection or process. Its next `reset` makes another."""
    if method := getattr(policy, "abort", None):
        method()


def _actions_in(reply: Any) -> Any:
    if not isinstance(reply, Mapping):
        return reply
    if "actions" not in reply:
        keys = ", ".join(map(str, reply)) or "nothing"
        raise PolicyError(f"its reply has {keys:.200}, but no actions: send them under that key")
    return reply["actions"]
