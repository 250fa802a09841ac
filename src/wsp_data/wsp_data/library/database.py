"""The SQLite file that caches what was read from one folder's bags. Deleting it loses nothing.

It lies in the user's cache, so that a bag folder may be read-only or on a network share.
"""

import hashlib
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import TypeVar

from wsp_core.errors import WspError
from wsp_core.io.files import cache_folder

T = TypeVar("T")

# Raise it with any change to the tables, to `TakeFacts`, or to what validation lets pass.
_VERSION = 6
_UNUSED_S = 90 * 24 * 3600
_PATIENCE_S = 30.0
_MOST_MAPPED_BYTES = 1 << 28

# The columns that have few values. Takes are tallied by them, so a count reads only a few rows.
_GROUPED = (
    *("discarded", "kind", "backend", "robot", "origin", "task", "operator"),
    *("status", "valid", "success", "label", "flag_names"),
)
_SORTED = ("task", "episode", "operator", "duration", "status", "success", "label")


def _tally(event: str, row: str, change: int) -> str:
    values = [f"{row}.{column}" for column in _GROUPED]
    return f"""CREATE TRIGGER IF NOT EXISTS on_{event}_{row} AFTER {event} ON takes BEGIN
        INSERT INTO tallies VALUES (json_array({", ".join(values)}), {", ".join(values)}, {change})
        ON CONFLICT (grouped) DO UPDATE SET takes = takes + {change};
    END;"""


def _sorting(column: str) -> str:
    return f"CREATE INDEX IF NOT EXISTS by_{column} ON takes (discarded, {column}, started, name);"


# `by_time` holds all that a filter reads, so that a search leaves the wide rows alone.
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS takes (
    name TEXT, discarded INTEGER, id TEXT, kind TEXT, task TEXT, episode TEXT, frame INTEGER,
    operator TEXT, started REAL, duration REAL, backend TEXT, robot TEXT, origin TEXT,
    status TEXT, valid INTEGER, success INTEGER, label TEXT, flag_names TEXT, stamp TEXT,
    words TEXT, flags TEXT, listed TEXT,
    PRIMARY KEY (name, discarded));
CREATE INDEX IF NOT EXISTS by_id ON takes (id);
CREATE INDEX IF NOT EXISTS by_time ON takes (
    discarded, started, name, {", ".join(_GROUPED[1:])}, words);
{"".join(map(_sorting, _SORTED))}
CREATE TABLE IF NOT EXISTS tallies (grouped TEXT PRIMARY KEY, {", ".join(_GROUPED)}, takes INTEGER);
{_tally("insert", "NEW", 1)}
{_tally("delete", "OLD", -1)}
{_tally("update", "NEW", 1)}
{_tally("update", "OLD", -1)}
CREATE TABLE IF NOT EXISTS assessments (bag TEXT PRIMARY KEY, record TEXT, outline TEXT);
CREATE TABLE IF NOT EXISTS uncompared (task TEXT PRIMARY KEY, change INTEGER);
CREATE TRIGGER IF NOT EXISTS entered AFTER INSERT ON takes WHEN new.status != 'recording'
    BEGIN REPLACE INTO uncompared VALUES (new.task, random()); END;
CREATE TRIGGER IF NOT EXISTS gone AFTER DELETE ON takes WHEN old.status != 'recording'
    BEGIN REPLACE INTO uncompared VALUES (old.task, random()); END;
CREATE TABLE IF NOT EXISTS others (
    name TEXT, discarded INTEGER, stamp TEXT, problem TEXT, PRIMARY KEY (name, discarded));
CREATE TABLE IF NOT EXISTS memos (
    name TEXT, question TEXT, stamp TEXT, answer BLOB, PRIMARY KEY (name, question));
PRAGMA user_version = {_VERSION};
COMMIT;
"""


class Database:
    """Each use opens the file anew, so threads and processes share it, and it may be deleted."""

    def __init__(self, root: Path) -> None:
        digest = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:24]
        self.path = cache_folder() / "index" / f"{digest}-{_VERSION}.sqlite3"

    def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        """Runs `work` as one transaction. A damaged file is replaced with an empty one."""
        try:
            try:
                return self._run(work)
            except sqlite3.DatabaseError as error:
                if type(error) is not sqlite3.DatabaseError:  # Its subclasses are no damage.
                    raise
                self.delete()
                return self._run(work)
        except (sqlite3.OperationalError, OSError) as error:
            raise WspError(
                f"cannot keep the index in {self.path.parent} ({error}): "
                "free some space, or set XDG_CACHE_HOME to another folder"
            ) from error

    def delete(self) -> None:
        """Forgets everything."""
        self.path.unlink(missing_ok=True)

    def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if not self.path.exists():
            self._make_room()
        with closing(sqlite3.connect(self.path, timeout=_PATIENCE_S)) as connection, connection:
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute(f"PRAGMA mmap_size = {_MOST_MAPPED_BYTES}")
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                connection.executescript(_TABLES)
            return work(connection)

    def _make_room(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        for other in self.path.parent.glob("*.sqlite3"):
            with suppress(FileNotFoundError):
                if max((found := other.stat()).st_atime, found.st_mtime) < time.time() - _UNUSED_S:
                    other.unlink()
