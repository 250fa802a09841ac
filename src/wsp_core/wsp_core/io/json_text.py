"""Reading JSON as people save it, and writing JSON that any parser reads."""

import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from wsp_core.errors import WspError
from wsp_core.io.text import read_text

Json = dict[str, Any]

# A 10,000-command trace is about 80 MB. Parsed, JSON takes several times its size in memory.
_MOST_BYTES = 512 << 20


def read_json_object(path: Path, what: str) -> dict[str, Any]:
    """Read a file that holds one JSON object, or raise `WspError` saying to give `what`."""
    try:
        value = json.loads(read_text(path, _MOST_BYTES))
    except RecursionError as error:
        raise WspError(f"{path} is nested too deeply: give {what}") from error
    except ValueError as error:
        raise WspError(f"{path} is not valid JSON ({error}): give {what}") from error
    if not isinstance(value, dict):
        raise WspError(f"{path} is not a JSON object: give {what}")
    return value


def to_json(document: dict[str, Any]) -> str:
    """A document as text, laid out as `json_pieces` describes."""
    return "".join(json_pieces(document))


def json_pieces(document: dict[str, Any]) -> Iterator[str]:
    """A document's text in pieces, with a line for each key and for each object in a list."""
    yield "{"
    for position, (key, value) in enumerate(document.items()):
        yield f"{',' if position else ''}\n {json.dumps(key)}: "
        if isinstance(value, str) or not isinstance(value, Sequence):
            yield one_line(value)
        elif not value:
            yield "[]"
        elif isinstance(value[0], dict):
            yield from (f"{',' if n else '['}\n  {one_line(item)}" for n, item in enumerate(value))
            yield "\n ]"
        elif isinstance(value, list):
            yield one_line(value)
        else:
            yield from (f"{', ' if n else '['}{one_line(item)}" for n, item in enumerate(value))
            yield "]"
    yield "\n}\n"


def one_line(value: Any) -> str:
    """A value as JSON on one line, with null in place of NaN and infinity."""
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(_finite(value))


def _finite(value: Any) -> Any:
    """JSON has no NaN. A null still fails validation, as a missing measurement."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
