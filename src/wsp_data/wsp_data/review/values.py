"""A channel's values in the forms that reach a browser and a spreadsheet unchanged."""

import csv
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from wsp_core.io.files import staged

_EXACT_IN_JAVASCRIPT = 2**53
_MOST_CHARACTERS = 500  # The CSV file has all of a longer text.
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def for_page(value: Any) -> Any:
    """An integer that JavaScript would round, such as a stamp in nanoseconds, becomes text."""
    if isinstance(value, int) and abs(value) > _EXACT_IN_JAVASCRIPT:
        return str(value)
    if isinstance(value, str) and len(value) > _MOST_CHARACTERS:
        return value[:_MOST_CHARACTERS] + "…"
    return value


def write_csv(path: Path, columns: Mapping[str, Sequence[Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    rows = (columns, *zip(*columns.values(), strict=True))
    with staged(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_for_spreadsheet, row) for row in rows)


def _for_spreadsheet(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value
