"""YAML files that people write, read into records, with mistakes named."""

import difflib
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from wsp_core.errors import Mistake, WspError
from wsp_core.io.text import read_text, read_yaml_mapping
from wsp_core.io.yaml_loader import line_of

NAME_PATTERN = r"^[A-Za-z][A-Za-z0-9_]*$"  # It can be part of a topic, a column and a file's name.

_Model = TypeVar("_Model", bound=BaseModel)


def read_document(path: Path, model: type[_Model], example: str) -> _Model:
    """Read a YAML file as `model`. Raises `WspError` naming its first mistake.

    `example` is a line that such a file might hold, for the message if it is not a mapping.
    """
    with located(path):
        try:
            return _validated(path, model, example)
        except ValidationError as error:
            raise _first_mistake(error, model) from error


@contextmanager
def located(path: Path) -> Iterator[None]:
    """Raises a `Mistake` again as a `WspError` that has this file, the line and the keys."""
    try:
        yield
    except Mistake as mistake:
        raise WspError(in_file(path, mistake)) from mistake


def in_file(path: Path, mistake: Mistake) -> str:
    """Its message, after the file, the line and the keys."""
    if not (where := ".".join(map(str, mistake.place))):
        return f"{path}: {mistake}"
    colon = "" if str(mistake).startswith(("is ", "must ")) else ":"  # The keys are its subject.
    return f"{path}, line {line_of(read_text(path), mistake.place)}: {where}{colon} {mistake}"


@contextmanager
def under(*place: str | int) -> Iterator[None]:
    """Raises any `WspError` again as a `Mistake` at this place, or at its own inside this one."""
    try:
        yield
    except WspError as error:
        inside = error.place if isinstance(error, Mistake) else ()
        raise Mistake(str(error), *place, *inside) from error


def _first_mistake(error: ValidationError, model: type[BaseModel]) -> Mistake:
    # A misspelt key is also a missing one, and the spelling is what to mend.
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    place = [step for step in first["loc"] if not re.fullmatch(r"<\w+>", str(step))]  # A tag.
    kind, context = first["type"], first.get("ctx", {})
    if isinstance(own := context.get("error"), Mistake):
        return Mistake(str(own), *place, *own.place)
    if kind == "extra_forbidden":
        nearest = difflib.get_close_matches(str(place[-1]), _keys(model) - {place[-1]}, n=1)
        fix = f"did you mean {nearest[0]}?" if nearest else "remove it"
        return Mistake(f"is not a setting: {fix}", *place)
    if kind == "missing":
        if isinstance(place[-1], int):
            return Mistake("is too short: add the missing values", *place[:-1])
        return Mistake("is missing: add it", *place)
    cause = re.sub("^Value error, ", "", first["msg"])
    if kind == "string_pattern_mismatch" and context["pattern"] == NAME_PATTERN:
        cause = "a name has only the letters a to z, digits and _, and begins with a letter"
    seen = "" if isinstance(first["input"], dict) else f", and it is {first['input']!r:.60}"
    return Mistake(cause + seen, *place)


def _validated(path: Path, model: type[_Model], example: str) -> _Model:
    """Where the model wants text, and YAML saw a number or a truth, it gets what was written."""
    keys = _keys(model)
    document = _tidy(read_yaml_mapping(path, example), keys)
    try:
        return model.model_validate(document)
    except ValidationError as error:
        places = [found["loc"] for found in error.errors() if found["type"] == "string_type"]
        if not places:
            raise
    written = _tidy(read_yaml_mapping(path, example, as_written=True), keys)
    for place in places:
        document = _with_text(document, written, place)
    return model.model_validate(document)


def _with_text(value: Any, written: Any, place: tuple[int | str, ...]) -> Any:
    if isinstance(value, int | float):
        return str(written)
    if place and isinstance(value, dict | list):
        step: Any = place[0]
        if step not in ({*value} & {*written} if isinstance(value, dict) else range(len(value))):
            return _with_text(value, written, place[1:])  # It names a member of a union.
        value[step] = _with_text(value[step], written[step], place[1:])
    return value


@cache
def _keys(model: type[BaseModel]) -> set[str]:
    schema = model.model_json_schema()
    parts = (schema, *schema.get("$defs", {}).values())
    return {key for part in parts for key in part.get("properties", ())}


def _tidy(value: Any, keys: set[str]) -> Any:
    """Lower the case of keys that name a setting. Names that people chose stay as they are."""
    if isinstance(value, list):
        return [_tidy(item, keys) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        (low if (low := str(key).strip().lower()) in keys else key): _tidy(item, keys)
        for key, item in value.items()
    }
