"""Reading text files as people save them."""

import codecs
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from wsp_core.errors import WspError
from wsp_core.io.yaml_loader import YamlMistake, load_yaml

_MOST_YAML_BYTES = 2 << 20  # The parser takes 10 s or more for each megabyte.


def read_text(path: Path, most_bytes: int = 16 << 20, *, legacy: str = "") -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark, and turn all line endings into newlines.

    `legacy` is an encoding to fall back on. Raises `WspError` if the file is unreadable, is larger
    than `most_bytes`, or is not text.
    """
    try:
        size = path.stat().st_size
        with path.open("rb") as file:  # A device or a pipe states no size, and may never end.
            data = file.read(most_bytes + 1) if size <= most_bytes else b""
    except OSError as error:
        raise WspError(f"cannot read {path} ({error.strerror}): check the path") from error
    if max(size, len(data)) > most_bytes:
        raise WspError(f"{path} is over the limit of {most_bytes >> 20} MB: check the path")
    utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if utf16 else "utf-8-sig")
    except UnicodeDecodeError as error:
        if not legacy or b"\0" in data:
            raise WspError(
                f"{path} is not UTF-8 at byte {error.start}: save it as UTF-8"
            ) from error
        text = data.decode(legacy, "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_yaml_mapping(path: Path, example: str, *, as_written: bool = False) -> dict[Any, Any]:
    """Read a YAML mapping, which may be empty, or raise `WspError` showing the line `example`.

    With `as_written`, `str` of each value is what the file has: `1.10` and `no` stay text.
    """
    try:
        document = load_yaml(read_text(path, _MOST_YAML_BYTES), as_written=as_written) or {}
    except YamlMistake as mistake:
        raise WspError(f"{path}, {mistake}") from mistake
    if not isinstance(document, dict):
        raise WspError(f"{path} is not a mapping: write lines such as '{example}'")
    return document


def lower_keys(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    """A copy whose keys are in lower case, without spaces around them."""
    return {str(key).strip().lower(): value for key, value in mapping.items()}
