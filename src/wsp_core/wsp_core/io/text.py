"""Reading text files as people save them."""

import codecs
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from wsp_core.errors import WspError


def read_text(path: Path, most_bytes: int = 16 << 20, *, legacy: str = "") -> str:
    """Read UTF-8, or UTF-16 with a byte-order mark, and turn all line endings into newlines.

    `legacy` is an encoding to fall back on. Raises `WspError` if the file is unreadable, is larger
    than `most_bytes`, or is not text.
    """
    try:
        if path.stat().st_size > most_bytes:
            raise WspError(f"{path} is over the limit of {most_bytes >> 20} MB: check the path")
        data = path.read_bytes()
    except OSError as error:
        raise WspError(f"cannot read {path} ({error.strerror}): check the path") from error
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


def read_yaml_mapping(path: Path, example: str) -> dict[Any, Any]:
    """Read a YAML mapping, which may be empty, or raise `WspError` showing the line `example`."""
    try:
        document = yaml.safe_load(read_text(path)) or {}
    except (yaml.YAMLError, RecursionError) as error:
        cause = " ".join(str(error).replace('in "<unicode string>",', "at").split())
        raise WspError(f"{path} is not valid YAML ({cause}): mend that line") from error
    if not isinstance(document, dict):
        raise WspError(f"{path} is not a mapping: write lines such as '{example}'")
    return document


def lower_keys(mapping: Mapping[Any, Any]) -> dict[str, Any]:
    """A copy whose keys are in lower case, without spaces around them."""
    return {str(key).strip().lower(): value for key, value in mapping.items()}
