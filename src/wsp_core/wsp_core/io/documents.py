"""YAML files that people write, read into records, with mistakes named."""

import difflib
import re
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from wsp_core.errors import WspError
from wsp_core.io.text import read_yaml_mapping

NAME_PATTERN = r"^[A-Za-z][A-Za-z0-9_]*$"  # It can be part of a topic, a column and a file's name.

_Model = TypeVar("_Model", bound=BaseModel)


def read_document(path: Path, model: type[_Model], example: str) -> _Model:
    """Read a YAML file as `model`. Raises `WspError` naming its first mistake.

    `example` is a line that such a file might hold, for the message if it is not a mapping.
    """
    try:
        return _validated(path, model, example)
    except ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is what to mend.
        first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        where = ".".join(map(str, first["loc"]))
        if first["type"] == "extra_forbidden":
            nearest = difflib.get_close_matches(str(first["loc"][-1]), _keys(model), n=1)
            fix = f"did you mean {nearest[0]}?" if nearest else "remove it"
            raise WspError(f"{path}: {where} is not a setting: {fix}") from error
        cause = re.sub("^Value error, ", "", first["msg"])
        if first["type"] == "string_pattern_mismatch" and first["ctx"]["pattern"] == NAME_PATTERN:
            cause = "a name has only the letters a to z, digits and _, and begins with a letter"
        seen = "" if isinstance(first["input"], dict) else f", and it is {first['input']!r:.60}"
        raise WspError(f"{path}: {where + ': ' if where else ''}{cause}{seen}") from error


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
