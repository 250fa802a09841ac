"""Answers about a bag that are slow to work out, kept for as long as its files stay the same."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from wsp_data.bags.folders import REVIEW_FILE, bag_root_of
from wsp_data.library.database import Database

_NOT_OF_THE_BAG = (".", REVIEW_FILE.removesuffix("json"))


def stamp_of(bag: Path) -> str:
    """It changes whenever the bag's own files do, but not with its review. It opens none."""
    files = os.scandir(bag) if bag.is_dir() else [bag]
    facts = sorted(
        (file.name, (found := file.stat()).st_size, found.st_mtime_ns)
        for file in files
        if not file.name.startswith(_NOT_OF_THE_BAG)
    )
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:24]


def recalled(bag: Path, question: str) -> bytes | None:
    """What `remembered` kept, unless the bag has changed since."""
    sql = "SELECT answer FROM memos WHERE name = ? AND question = ? AND stamp = ?"
    key = (os.fsencode(bag.name), question, stamp_of(bag))
    row = Database(bag_root_of(bag)).run(lambda tables: tables.execute(sql, key).fetchone())
    return row[0] if row else None


def remembered(bag: Path, question: str, answer: Callable[[], bytes]) -> bytes:
    """The answer that was kept, or else a new one, which is then kept."""
    if (found := recalled(bag, question)) is None:
        key = (os.fsencode(bag.name), question, stamp_of(bag))
        row = (*key, found := answer())
        sql = "REPLACE INTO memos VALUES (?, ?, ?, ?)"
        Database(bag_root_of(bag)).run(lambda tables: tables.execute(sql, row))
    return found
