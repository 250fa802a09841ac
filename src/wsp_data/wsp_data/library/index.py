"""The takes of one bag folder as rows of a table, and the questions that are asked of them."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path
from typing import Any, NamedTuple

from wsp_core.io.queues import Entry
from wsp_core.library import ListedTake, TakeQuery
from wsp_core.policies.reports import Rollout
from wsp_core.quality.records import FLAGS_FROM_PEERS, Assessment
from wsp_data.bags.folders import BIN_FOLDER
from wsp_data.library.database import Database
from wsp_data.library.flags import ASSESSED, FLAGS, flag_columns

_EQUAL = (
    "discarded",
    "task",
    "operator",
    "status",
    "origin",
    "success",
    "kind",
    "backend",
    "robot",
)
_USABLE = "status = 'passed' AND label != 'bad' AND success IS NOT 0"


class Place(NamedTuple):
    """Where a folder lies: in the bag folder, or in its bin."""

    name: str
    discarded: bool


@dataclass(frozen=True)
class Totals:
    """How much has been collected of one task, or by one operator."""

    name: str
    takes: int
    minutes: float
    passed: int
    judged: int  # Those whose success was recorded.
    succeeded: int
    usable: int  # They passed, are not labelled bad, and are not known to have missed the task.
    unlabelled: int


class TakeIndex:
    """It stores what it is given. `Library` keeps it true to the bags."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.database = Database(root)

    def folder(self, place: Place) -> Path:
        """The path of a place."""
        return self.root / BIN_FOLDER / place.name if place.discarded else self.root / place.name

    def _rows(self, sql: str, *values: object) -> list[Any]:
        return self.database.run(lambda tables: tables.execute(sql, values).fetchall())

    def _take(self, name: str, discarded: bool, flags: str, listed: str) -> ListedTake:
        take = ListedTake.model_validate_json(listed)
        place = {"bag": self.folder(Place(name, discarded)), "discarded": bool(discarded)}
        return take.model_copy(update=place | {"flags": FLAGS.validate_json(flags)})

    def put(
        self, place: Place, stamp: str, take: ListedTake, assessment: Assessment | None
    ) -> None:
        """Enters a take. `stamp` tells later whether its files have changed.

        Without an `assessment`, the one that its bag was given before stays.
        """
        shown = [f for f in take.flags if not (place.discarded and f.name in FLAGS_FROM_PEERS)]
        flag_names, flags = flag_columns(shown)
        texts = (place.name, take.id, take.instruction, take.operator_name, take.origin, take.note)
        row = (
            *(*place, take.id, take.kind, take.task, take.episode_id.lower(), take.frame_id),
            *(take.operator_name, take.started_unix_s, take.duration_s, take.backend, take.robot),
            *(take.origin, take.status, take.valid, take.success, take.label, flag_names, stamp),
            "\n".join(dict.fromkeys((*texts, *take.reasons))).casefold(),
            flags,
            take.model_copy(update={"bag": Path(), "flags": ()}).model_dump_json(),
        )

        def work(tables: sqlite3.Connection) -> None:
            _replace(tables, "takes", row)
            if assessment:
                record = assessment.model_dump_json(exclude={"outline"})
                kept = (stamp.split()[0], record, assessment.outline)
                tables.execute("REPLACE INTO assessments VALUES (?, ?, ?)", kept)

        self.database.run(work)

    def put_other(self, place: Place, stamp: str, problem: str) -> None:
        """Enters a folder that holds no take. If it is a bag, `problem` says why it is skipped."""
        self.database.run(lambda tables: _replace(tables, "others", (*place, stamp, problem)))

    def forget(self, places: Iterable[Place]) -> None:
        """Removes folders that have gone."""
        if gone := list(places):
            self.database.run(lambda tables: _delete(tables, gone))

    def stamps(self) -> dict[Place, tuple[str, bool]]:
        """Each folder's stamp, and whether it holds a finished take, which seldom changes."""
        rows = self._rows(
            "SELECT name, discarded, stamp, status IN ('passed', 'failed') FROM takes "
            "UNION ALL SELECT name, discarded, stamp, 0 FROM others"
        )
        return {Place(name, bool(binned)): (stamp, done) for name, binned, stamp, done in rows}

    def named(self, name: str) -> list[tuple[str, ListedTake]]:
        """The takes with this folder name or id, each with its stamp. The bin's come last."""
        rows = self._rows(
            "SELECT stamp, name, discarded, flags, listed FROM takes WHERE name = ? OR id = ? "
            "ORDER BY discarded, name",
            *(name, name),
        )
        return [(stamp, self._take(*rest)) for stamp, *rest in rows]

    def skipped(self) -> dict[str, str]:
        """For each bag that holds no readable take, why not."""
        sql = "SELECT name, problem FROM others WHERE problem != '' AND NOT discarded ORDER BY name"
        return dict(self._rows(sql))

    def select(self, query: TakeQuery) -> list[tuple[str, ListedTake]]:
        """The page of takes that a query asks for, each with its stamp."""
        where, values = _where(query)
        way = "ASC" if query.ascending else "DESC"
        order = ", ".join(f"{key} {way}" for key in dict.fromkeys((query.sort, "started", "name")))
        rows = self._rows(
            # The inner query sorts an index's narrow entries, and not whole rows.
            "SELECT stamp, name, discarded, flags, listed FROM takes WHERE rowid IN "
            f"(SELECT rowid FROM takes WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?) "
            f"ORDER BY {order}",
            *(*values, -1 if query.limit is None else query.limit, query.offset),
        )
        return [(stamp, self._take(*rest)) for stamp, *rest in rows]

    def count(self, query: TakeQuery) -> int:
        """How many takes a query chooses, on all of its pages."""
        where, values = _where(query)
        counted = "TOTAL(takes) FROM tallies"
        if query.search or query.since or query.until:
            counted = "COUNT(*) FROM takes INDEXED BY by_time"
        return int(self._rows(f"SELECT {counted} WHERE {where}", *values)[0][0])

    def totals(self, query: TakeQuery) -> dict[str, list[Totals]]:
        """Of the takes that a query chooses, under the keys `tasks` and `operators`."""
        where, values = _where(query)
        sql = (
            "SELECT {0}, COUNT(*), SUM(duration) / 60, SUM(status = 'passed'), COUNT(success), "
            f"SUM(success IS 1), SUM({_USABLE}), SUM(label = '') "
            f"FROM takes WHERE {where} GROUP BY 1 ORDER BY 1"
        )
        return {
            f"{column}s": [Totals(*row) for row in self._rows(sql.format(column), *values)]
            for column in ("task", "operator")
        }

    def assessments(self, query: TakeQuery) -> tuple[list[Assessment], set[int]]:
        """Those of a query's takes, without outlines, and the positions of the unusable."""
        where, values = _where(query)
        sql = f"SELECT record, flags, NOT ({_USABLE}) FROM {ASSESSED} WHERE {where}"
        rows = self._rows(sql, *values)
        return [
            Assessment.model_validate_json(record).model_copy(
                update={"flags": FLAGS.validate_json(flags)}
            )
            for record, flags, _ in rows
        ], {at for at, row in enumerate(rows) if row[2]}

    def rollouts(self, query: TakeQuery) -> list[Rollout]:
        """Those of a query's takes that are trials of a policy, oldest first."""
        where, values = _where(query)
        sql = (
            "SELECT name, discarded, success, json_extract(listed, '$.details.rollout') AS rollout "
            f"FROM takes WHERE {where} AND rollout IS NOT NULL ORDER BY started"
        )
        return [
            Rollout.model_validate_json(rollout).model_copy(
                update={
                    "bag": str(self.folder(Place(name, discarded))),
                    "success": None if success is None else bool(success),
                }
            )
            for name, discarded, success, rollout in self._rows(sql, *values)
        ]

    def collected(self, query: TakeQuery) -> Counter[Entry]:
        """How many usable takes each start has. The episodes' ids are in lower case."""
        where, values = _where(query)
        sql = f"SELECT episode, frame FROM takes WHERE {where} AND {_USABLE}"
        return Counter(self._rows(sql, *values))


def _replace(tables: sqlite3.Connection, table: str, row: tuple[object, ...]) -> None:
    _delete(tables, [row[:2]])
    tables.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _delete(tables: sqlite3.Connection, places: list[Any]) -> None:
    for table in ("takes", "others"):
        tables.executemany(f"DELETE FROM {table} WHERE name = ? AND discarded = ?", places)


def _where(query: TakeQuery) -> tuple[str, list[object]]:
    tests: list[tuple[str, object]] = [(f"{name} = ?", getattr(query, name)) for name in _EQUAL]
    tests += [
        ("label = ?", "" if query.label == "none" else query.label),
        ("flag_names > ?", "" if query.flag == "any" else None),
        ("flag_names = ?", "" if query.flag == "none" else None),
        ("instr(flag_names, ?)", None if query.flag in ("any", "none") else query.flag),
        ("valid = ?", False if query.failed else None),
        ("started >= ?", query.since and _unix_s(query.since, time.min)),
        ("started <= ?", query.until and _unix_s(query.until, time.max)),
        *(("instr(words, ?)", word) for word in query.search.casefold().split()),
    ]
    given = [(test, value) for test, value in tests if value is not None]
    return " AND ".join(test for test, _ in given), [value for _, value in given]


def _unix_s(day: date, at: time) -> float:
    return datetime.combine(min(max(day, date(1970, 1, 2)), date(9999, 1, 1)), at).timestamp()
