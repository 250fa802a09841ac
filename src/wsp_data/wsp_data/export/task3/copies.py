"""Which recordings a folder of Task 3 takes holds, so that a copy of one is noticed."""

from contextlib import suppress
from pathlib import Path

from wsp_core.errors import WspError
from wsp_core.io.json_text import read_json_object
from wsp_data.export.task3.rows import exported_takes
from wsp_data.export.task3.trace import ROW_FILE
from wsp_data.quality.fingerprints import FINGERPRINT


def held_recordings(root: Path) -> dict[str, str]:
    """The id of the first take with each fingerprint. Earlier versions' exports have none."""
    held: dict[str, str] = {}
    for folder in exported_takes(root):
        with suppress(WspError, KeyError, TypeError):
            row = read_json_object(folder / ROW_FILE, "a dataset row")
            held.setdefault(row["evidence"][FINGERPRINT], folder.name)
    return held
