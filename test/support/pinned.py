"""Holds the code to what wsp 0.1.0 gave, which is kept in test/data/pinned."""

import hashlib
import json
import math
import os
from pathlib import Path

import pyarrow.parquet as pq

from support.recorded import DATA

# Physics repeats bit for bit on one kind of processor, and this kind made the recorded data.
ON_RECORDING_PROCESSOR = "AuthenticAMD" in Path("/proc/cpuinfo").read_text()

_LONGEST_KEPT = 200  # Characters of JSON. A longer list of plain values is kept as a hash.


def assert_unchanged(name, found):
    """A mapping may gain keys. Nothing may go or change.

    With WSP_PIN set, a name that has no file yet gets one.
    """
    path, found = DATA / "pinned" / f"{name}.json", _condensed(json.loads(json.dumps(found)))
    if os.environ.get("WSP_PIN") and not path.exists():
        path.write_text(_text(found) + "\n", "utf-8")
    changes = list(differences(json.loads(path.read_text("utf-8")), found, name))
    assert not changes, "\n".join(changes[:20])


def differences(old, new, where):
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from differences(value, new[key], f"{where}: {key}")
            else:
                yield f"{where}: {key} is gone"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from differences(*pair, f"{where}[{index}]")
    elif type(old) is not type(new) or not _same(old, new):
        yield f"{where}: was {old!r:.200}, is {new!r:.200}"


def _same(old, new):
    if isinstance(old, float):  # The last digit of a sine depends on the processor.
        return math.isclose(old, new, rel_tol=1e-12, abs_tol=1e-12)
    return old == new


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def answer(done, *folders):
    """A command's exit code and JSON, without the folders that differ from run to run."""
    text = done.stdout
    for folder in (*folders, DATA):
        text = text.replace(str(folder), "FOLDER")
    return {"exit": done.returncode, "json": json.loads(text)}


def table(dataset):
    """Each column of a LeRobot dataset, as its type and a hash of its exact values."""
    rows = pq.read_table(dataset / "data", partitioning=None)
    return {
        name: f"{len(column)} of {column.type}: {sha256(json.dumps(column.to_pylist()).encode())}"
        for name, column in zip(rows.column_names, rows.columns, strict=True)
    }


def _condensed(value):
    if isinstance(value, dict):
        return {key: _condensed(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    text = json.dumps(value)
    if len(text) > _LONGEST_KEPT and '"' not in text:
        rounded = json.loads(text, parse_float=lambda number: round(float(number), 9) + 0.0)
        return f"{len(value)} items: {sha256(json.dumps(rounded).encode())[:16]}"
    return [_condensed(item) for item in value]


def _text(value, indent=""):
    """JSON with each short value on one line, so that a diff can be read."""
    line = json.dumps(value, ensure_ascii=False)
    if len(line) <= 2 * _LONGEST_KEPT or not isinstance(value, dict | list):
        return line
    inner = indent + " "
    if isinstance(value, list):
        return "[\n" + ",\n".join(inner + _text(item, inner) for item in value) + f"\n{indent}]"
    lines = (f"{inner}{json.dumps(key)}: {_text(item, inner)}" for key, item in value.items())
    return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
