"""Errors that the user can correct, as opposed to bugs."""

import difflib
from collections.abc import Iterable


class WspError(Exception):
    """Bad usage or input. The message is one line that names the cause and the fix."""


class Refusal(WspError):
    """A command that cannot run. Nothing has moved."""


class Mistake(WspError, ValueError):
    """Something wrong in a YAML file, at `place`: the keys and indices that lead to it.

    `wsp_core.io.documents.located` adds the file and the line. A model's validator may raise one
    too, with the place inside that model.
    """

    def __init__(self, message: str, *place: str | int) -> None:
        super().__init__(message)
        self.place = place


class NodeDied(Exception):
    """A node of the graph stopped unexpectedly. The message says which, and why."""


def unknown_name(kind: str, name: str, valid: Iterable[str]) -> str:
    """The message for a name that is not valid: it lists those that are, and the nearest."""
    names = list(valid)
    nearest = difflib.get_close_matches(name, names, n=1)
    hint = f" (did you mean {nearest[0]}?)" if nearest else ""
    return f"unknown {kind} {name[:60]!r}{hint}: use one of {', '.join(names)}"
