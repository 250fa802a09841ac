"""Keeps the flags up to date that a take gets from its task's other takes.

A page only reads what was stored here, so its cost does not depend on how many takes there are.
"""

import sqlite3
from collections.abc import Sequence
from functools import partial

from pydantic import TypeAdapter

from wsp_core.quality.comparison import compare
from wsp_core.quality.records import Assessment, Flag
from wsp_data.library.database import Database

FLAGS = TypeAdapter(tuple[Flag, ...])

# A take's stamp begins with that of its bag, which a move to the bin or a review leaves as it is.
ASSESSED = "takes JOIN assessments ON bag = substr(stamp, 1, instr(stamp, ' ') - 1)"

_OF_TASK = (
    f"SELECT name, stamp, flags, label, record, outline FROM {ASSESSED} "
    "WHERE task = ? AND discarded = 0 ORDER BY name"
)


def flag_columns(flags: Sequence[Flag]) -> tuple[str, str]:
    """Their names, which a filter searches, and their JSON."""
    return " ".join(dict.fromkeys(f.name for f in flags)), FLAGS.dump_json(tuple(flags)).decode()


def compare_takes(database: Database) -> None:
    """Compares the takes of each task that has changed. It opens no bag."""
    tasks = database.run(lambda tables: tables.execute("SELECT * FROM uncompared").fetchall())
    for task, change in tasks:
        rows = database.run(partial(_takes_of, task))
        episodes = [
            Assessment.model_validate_json(record).model_copy(update={"outline": outline})
            for *_, record, outline in rows
        ]
        flags = compare(episodes, {at for at, row in enumerate(rows) if row[3] == "bad"})
        changed = [
            (*columns, name, stamp)
            for (name, stamp, old, *_), raised in zip(rows, flags, strict=True)
            if (columns := flag_columns(raised))[1] != old
        ]
        database.run(partial(_store, changed, (task, change)))


def _takes_of(task: str, tables: sqlite3.Connection) -> list[tuple[str, ...]]:
    return tables.execute(_OF_TASK, (task,)).fetchall()


def _store(
    rows: Sequence[Sequence[str]], done: tuple[str, int], tables: sqlite3.Connection
) -> None:
    sql = (
        "UPDATE takes SET flag_names = ?, flags = ? WHERE name = ? AND discarded = 0 AND stamp = ?"
    )
    tables.executemany(sql, rows)
    # If the task has changed again meanwhile, its number has too, and it stays to be done.
    tables.execute("DELETE FROM uncompared WHERE task = ? AND change = ?", done)
    tables.execute(f"DELETE FROM assessments WHERE bag NOT IN (SELECT bag FROM {ASSESSED})")
