"""Per-episode metrics as people save them: JSON Lines, or CSV from a spreadsheet."""

import csv
import io
import json
import logging
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wsp_core.errors import WspError
from wsp_core.io.text import read_text
from wsp_data.audit.headings import UNITS, column_of, is_summary
from wsp_data.audit.labels import STATISTICS, Metrics

_log = logging.getLogger(__name__)

_COLUMNS = "id, delay_ms, dropped_frames, tracking"
_HEADER = re.compile("(?=.*(delay|latency))(?=.*(dropped|tracking))", re.IGNORECASE)
_NOT_APPLICABLE = ("n/a", "not applicable")
_BLANK = ("", "-", "na", "nan", "none", "null", "#n/a")  # NA and #N/A are how tools write a gap.
_UNTRACKED_INTERFACES = ("flat", "keyboard", "gamepad", "joystick", "mouse", "spacemouse")
_TRUTH = dict.fromkeys(("true", "yes", "y", "1", "1.0"), True)
_TRUTH |= dict.fromkeys(("false", "no", "n", "0", "0.0"), False)


def read_table(path: Path) -> list[Metrics]:
    """Each row's metrics. Raises `WspError`, naming the line, for a wrong or unclear row."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
        raise WspError(f"{path} is a workbook: save the sheet as CSV")
    text = read_text(path, 256 << 20, legacy="cp1252")
    text = re.sub(r"(?m)^(```|# |//).*", "", text)  # Fences and comments.
    is_json = text.lstrip().startswith(("{", "["))
    has_decimal_commas = not is_json and bool(re.search(r'[;\t"] *\d+,\d', text))
    rows, found, line = [], [], 1
    try:
        for line, raw in _json_rows(text) if is_json else _csv_rows(text):
            row = _by_column(raw)
            if is_summary(name := row.get("id") or next(filter(None, row.values()), "")):
                _log.warning(f"{path}, line {line}: {name!r} sums up other rows, so it is left out")
            else:
                rows.append((line, row))
        if _has_shares_for_percent([row for _, row in rows]):
            _log.warning(f"{path}: no tracking is over 1, so it is read as 0 to 1, and not as %")
            rows = [(line, row | {"tracking unit": ""}) for line, row in rows]
        for line, row in rows:  # noqa: B007
            found.append(_metrics(row, has_decimal_commas))
    except json.JSONDecodeError as error:
        raise WspError(f"{path}, line {error.lineno}: {error.msg}: mend the JSON") from error
    except (ValueError, csv.Error, RecursionError) as error:
        raise WspError(f"{path}, line {line}: {error}") from error
    if not found:
        raise WspError(f"{path} has no episodes: give it rows of {_COLUMNS}")
    return found


def _json_rows(text: str) -> Iterator[tuple[int, Any]]:
    """Each row with its line's number, from JSON Lines, an array, or objects over several lines."""
    decoder, at, line = json.JSONDecoder(), 0, 1
    while start := re.compile(r"[^\s,\ufeff]").search(text, at):
        line += text.count("\n", at, start.start())
        value, at = decoder.raw_decode(text, start.start())
        if isinstance(value, dict) and "episodes" in value and "thresholds" not in value:
            value = value["episodes"]
        yield from ((line, row) for row in (value if isinstance(value, list) else [value]))
        line += text.count("\n", start.start(), at)


def _csv_rows(text: str) -> Iterator[tuple[int, Any]]:
    """Each row with its line's number. A row that does not fit the header is given as a message."""
    lines = text.split("\n")
    # A title, or Excel's `sep=;`, may stand above the header.
    above = next((number for number, line in enumerate(lines) if _HEADER.match(line)), 0)
    delimiter = max(",;\t|", key=lines[above].count)
    table = io.StringIO("\n" * above + "\n".join(lines[above:]))  # Lines keep their numbers.
    reader = csv.reader(table, delimiter=delimiter, skipinitialspace=True)
    header: list[str] = []
    for cells in reader:
        if not "".join(cells).strip() or cells == header:
            continue
        if not header:
            header = cells
        elif "".join(cells[len(header) :]).strip():
            problem = f"it has {len(cells)} cells for {len(header)} columns: quote them"
            yield reader.line_num, problem
        else:
            yield reader.line_num, dict(zip(header, cells + [""] * len(header), strict=False))


def _by_column(raw: object) -> dict[str, str]:
    """A row's cells by wsp's names. A heading's unit, if it is not wsp's, is under `KEY unit`."""
    if not isinstance(raw, dict):
        raise ValueError(raw if isinstance(raw, str) else f"it is not an object with {_COLUMNS}")
    row: dict[str, str] = {}
    converted: dict[str, str] = {}
    for name, value in raw.items():
        (key, unit), text = column_of(name), "" if value is None else str(value).strip()
        if unit:
            converted |= {key: text, f"{key} unit": unit}
            continue
        if key in STATISTICS and row.get(key, text) != text:
            raise ValueError(f"it has {key} twice: keep one")
        if key not in row or str(name).strip().lower() == key:
            row[key] = text
    return row | {key: text for key, text in converted.items() if key.split()[0] not in row}


def _has_shares_for_percent(rows: list[dict[str, str]]) -> bool:
    """A spreadsheet shows 0.99 as 99%, and may save the number under the same heading."""
    cells = [row["tracking"] for row in rows if row.get("tracking unit")]
    numbers = [cell for cell in cells if re.search("[1-9]", cell)]
    return bool(numbers) and all(re.fullmatch(r"0?[.,]\d+|1([.,]0*)?", cell) for cell in numbers)


def _metrics(row: dict[str, str], has_decimal_commas: bool) -> Metrics:
    if not row.get("id") or not set(STATISTICS) & set(row):
        filled = ", ".join(key for key in row if row[key])
        raise ValueError(f"it needs {_COLUMNS}, and has {filled[:200]}")
    interface, success = row.get("interface", "").lower(), row.get("success", "").lower()
    if success not in (*_TRUTH, *_BLANK, *_NOT_APPLICABLE):
        raise ValueError(f"success cannot be {success!r}: use true or false")
    says_untracked = row.get("tracking", "").lower() in _NOT_APPLICABLE and interface != "vr"
    is_untracked = says_untracked or interface in _UNTRACKED_INTERFACES
    dropped = _number(row, "dropped_frames", has_decimal_commas, whole=True)
    attempts = _number(row, "grasp_attempts", has_decimal_commas, whole=True)
    tracking = _number(row, "tracking", has_decimal_commas)
    if tracking is not None and tracking > 1:
        fix = "use 0 to 1, or 0 to 100 with a % sign"
        raise ValueError(f"tracking cannot be {row['tracking'][:40]!r}: {fix}")
    return Metrics(
        id=row["id"],
        delay_ms=_number(row, "delay_ms", has_decimal_commas),
        dropped_frames=None if dropped is None else int(dropped),
        tracking=tracking,
        not_applicable=("tracking",) if is_untracked and tracking is None else (),
        interface=interface,
        task=row.get("task", ""),
        success=_TRUTH.get(success),
        grasp_attempts=None if attempts is None else int(attempts),
    )


def _number(
    row: dict[str, str], key: str, has_decimal_commas: bool, *, whole: bool = False
) -> float | None:
    if (text := row.get(key, "").lower()) in (*_BLANK, *_NOT_APPLICABLE):
        return None
    units = UNITS.get(key, {})
    own = max((unit for unit in units if text.endswith(unit)), key=len, default="")
    if (unit := own or row.get(f"{key} unit", "")) and unit not in units:
        raise ValueError(f"{key} cannot be in {unit}: give a count")
    digits = re.sub(r"[\s']", "", text.removesuffix(own))
    mark = "[.,]" if has_decimal_commas else ","
    if key != "tracking" and re.fullmatch(rf"[1-9]\d{{0,2}}{mark}\d{{3}}", digits):
        raise ValueError(
            f"{key} of {row[key][:40]!r} may be in thousands or not: leave that mark out"
        )
    if re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}(?!\1)[.,]\d*", digits):
        digits = re.sub("[.,]", "", digits, count=1)
    try:
        number = float(digits.replace(",", ".")) * units.get(unit, 1)
    except ValueError:
        number = math.nan
    if not 0 <= number < math.inf or (whole and not number.is_integer()):
        kind = "whole number" if whole else "number"
        raise ValueError(f"{key} cannot be {row[key][:40]!r}: use a {kind} from 0")
    return round(number, 12) if unit else number
