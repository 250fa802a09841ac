"""`wsp takes` and `wsp label`"""

import argparse
import time
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wsp.cli.common import Outcome, add_command, table

if TYPE_CHECKING:
    from wsp_core.library import ListedTake
    from wsp_data.library.index import Totals

_LABELS = ("good", "unsure", "bad", "none")
_FILTERS = {
    "search": ("WORDS", "Words in its name, instruction, operator, note or reasons"),
    "task": ("TASK", "Only this task's"),
    "operator": ("NAME", "Only this operator's"),
    "since": ("DATE", "From this day on, such as 2026-03-31"),
    "until": ("DATE", "Up to this day, which counts"),
    "status": ("recording|interrupted|passed|failed", "Only those with this status"),
    "label": ("|".join(_LABELS), "Only those with this label"),
    "origin": ("simulator|mock|robot", "Only those that moved this"),
    "flag": ("NAME|any|none", "Only those with this flag of wsp quality"),
    "sort": ("KEY", "started (the default), episode, operator, duration, status, success or label"),
    "limit": ("N", "At most this many"),
    "offset": ("N", "Skip this many first"),
}
_SWITCHES = {
    "failed": "Only those that failed validation",
    "discarded": "List the bin instead",
    "ascending": "Oldest or least first",
}
_SUCCESS = {True: "yes", False: "no", None: "-"}


def register(commands: Any) -> None:
    """Adds `wsp takes` and `wsp label`."""
    parser = add_command(commands, "takes", "List, search and count the takes in a folder", _list)
    parser.add_argument("folder", type=Path, metavar="DIR", help="A folder of bags")
    for name, (metavar, text) in _FILTERS.items():
        parser.add_argument(f"--{name}", metavar=metavar, help=text, default=argparse.SUPPRESS)
    for name, text in _SWITCHES.items():
        parser.add_argument(f"--{name}", action="store_true", help=text)
    parser.add_argument(
        "--summary", action="store_true", help="Print totals for each task and operator instead"
    )
    parser.add_argument("--queue", default="", metavar="FILE", help="Say what is left of a queue")
    parser.add_argument("--rebuild", action="store_true", help="Read every bag again")

    parser = add_command(commands, "label", "Label takes. Exports leave out the bad ones", _label)
    parser.add_argument("bags", nargs="+", type=Path, metavar="BAG", help="A take's bag")
    parser.add_argument("label", metavar="|".join(_LABELS), help="none clears the label")
    parser.add_argument("--note", metavar="TEXT", help="Replaces the note, which otherwise stays")
    parser.add_argument("--reviewer", default="", metavar="NAME", help="Who decided")


def _list(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.curating import open_library, queue_of
    from wsp_core.library import TakeQuery

    query = TakeQuery.of(**{k: v for k, v in vars(arguments).items() if k in _FILTERS | _SWITCHES})
    library = open_library(arguments.folder, rebuild=arguments.rebuild)
    queue = queue_of(arguments.queue, library, query)()
    takes = [take for _, take in library.index.select(query)]
    total, totals = library.index.count(query), library.index.totals(query)
    if arguments.summary:
        blocks = [_totals_table(key.removesuffix("s"), rows) for key, rows in totals.items()]
    else:
        blocks = [_takes_table(takes)] if takes else []
    counted = f"{len(takes)} of {total}" if len(takes) < total else total
    blocks.append(f"{counted} take{'' if total == 1 else 's'}")
    if queue:
        left = queue["total"] - queue["done"]
        blocks[-1] += f". The queue has {left} of {queue['total']} left"
        blocks[-1] += f", from {queue['left'][0]} on" if left else ""
    data = {
        "takes": [take.model_dump(mode="json") for take in takes],
        "total": total,
        "summary": {key: [asdict(row) for row in rows] for key, rows in totals.items()},
        "queue": queue,
        "skipped": [{"bag": name, "message": why} for name, why in library.index.skipped().items()],
    }
    return Outcome(data, "\n\n".join(blocks))


def _takes_table(takes: Iterable["ListedTake"]) -> str:
    rows = (
        (
            take.bag.name,
            time.strftime("%Y-%m-%d %H:%M", time.localtime(take.started_unix_s)),
            *(take.operator_name, f"{take.duration_s:.1f}"),
            f"{take.origin}, {take.source_type.partition('_')[0]}",
            *(take.status, _SUCCESS[take.success], take.label),
            ",".join(dict.fromkeys(flag.name for flag in take.flags)),
            "; ".join(filter(None, (take.note, *take.reasons[:1]))),
        )
        for take in takes
    )
    header = "bag started operator seconds origin status success label flags note"
    return table([header.split(), *rows])


def _totals_table(title: str, totals: Iterable["Totals"]) -> str:
    rows = (
        (
            *(row.name or "-", row.takes, f"{row.minutes:.1f}", row.passed),
            f"{row.succeeded} of {row.judged}" if row.judged else "-",
            *(row.usable, row.unlabelled),
        )
        for row in totals
    )
    return table(
        [[title, "takes", "minutes", "passed", "succeeded", "usable", "unlabelled"], *rows]
    )


def _label(arguments: argparse.Namespace) -> Outcome:
    from wsp.workflows.curating import label_take
    from wsp_data.bags.reader import Bag

    for bag in arguments.bags:
        Bag(bag)  # So that a mistyped path leaves all of them as they were.
    takes = [
        label_take(bag, arguments.label, arguments.note, arguments.reviewer)
        for bag in arguments.bags
    ]
    data = takes[0].model_dump(mode="json", include={"id", "bag", "label", "note"})
    lines = (f"{take.id}: {take.label or 'no label'}" for take in takes)
    return Outcome(data | {"bags": [str(take.bag) for take in takes]}, "\n".join(lines))
