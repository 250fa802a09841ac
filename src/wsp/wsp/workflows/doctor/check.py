"""One line of `wsp doctor`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from wsp_core.errors import WspError


@dataclass(frozen=True)
class Check:
    """The outcome of one check. If it failed, `detail` gives the cause and the fix."""

    name: str
    ok: bool
    detail: str

    @classmethod
    def of(cls, name: str, check: Callable[..., str], *arguments: Any) -> "Check":
        """`check` returns what it found, or raises with the fix."""
        try:
            return cls(name, True, check(*arguments))
        except WspError as error:
            return cls(name, False, str(error))
