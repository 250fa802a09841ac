"""`wsp inspect` for any rosbag2 bag. Counts are as found, and are compared with those declared."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.io.text import read_yaml_mapping
from wsp_data.bags.reader import Bag
from wsp_data.bags.take import RecordedTake, load_take
from wsp_data.bags.writer import METADATA_FILE


def summarise_bag(path: Path, take: RecordedTake | None = None) -> dict[str, Any]:
    """Its topics and problems, and the outcome of the take of arms that it may hold."""
    bag, first_ns, last_ns = Bag(path), 2**64, 0
    counts: Counter[str] = Counter()
    for message in bag.messages():
        counts[message.described.name] += 1
        first_ns, last_ns = min(first_ns, message.stamp_ns), max(last_ns, message.stamp_ns)
    problems = [bag.damage] if bag.damage else []
    if bag.in_use():
        problems = ["it is still being recorded"]
    elif bag.files != [path]:
        problems += _against_metadata(bag, counts)
    summary: dict[str, Any] = {
        "kind": "bag",
        "storage": "sqlite3" if ".db3" in bag.files[0].suffixes else "mcap",
        "files": [file.name for file in bag.files],
        "messages": counts.total(),
        "duration_s": max(0, last_ns - first_ns) / 1e9,
        "topics": [
            {"name": name, "type": topic.type, "messages": counts[name]}
            for name, topic in sorted(bag.topics.items())
        ],
    }
    if counts[f"/{topics.TAKE}"]:
        take = take or load_take(path)
        problems += [problem for problem in take.problems() if problem not in problems]
        summary |= {
            "take_id": take.info.take_id,
            "state": take.end.state if take.end else "unclosed",
            "origin": take.info.origin,
            "source_type": take.tally.source_type,
            "commands": take.tally.commands,
            "undos": take.undos,
            "success": take.tally.success,
        }
    return summary | {"problems": problems}


def missing_files(bag: Bag) -> Iterator[tuple[float, float, str]]:
    """For each absent part of a split bag, a sentence, after the seconds that it held if known."""
    present = {file.name.removesuffix(".zstd") for file in bag.folder.iterdir()}
    try:
        declared = _declared(bag)
        spans = {Path(file["path"]).name: file for file in declared.get("files") or ()}
        for name in (Path(listed).name for listed in declared["relative_file_paths"]):
            if name.removesuffix(".zstd") not in present:
                yield _absent(name, spans.get(name), declared)
    except (WspError, KeyError, TypeError, AttributeError):
        numbers = [
            int(n) for file in bag.files for n in re.findall(r"_(\d{1,4})\.", file.name)[-1:]
        ]
        for number in sorted(set(range(max(numbers, default=0))) - set(numbers)):
            yield 0.0, 0.0, f"part {number} of the bag's files is missing"


def _absent(name: str, file: Any, declared: Any) -> tuple[float, float, str]:
    said = f"{name} is listed in {METADATA_FILE}, but missing"
    if not file:
        return 0.0, 0.0, said
    start_ns, first_ns = (
        part["starting_time"]["nanoseconds_since_epoch"] for part in (file, declared)
    )
    start_s, held_s = (start_ns - first_ns) / 1e9, file["duration"]["nanoseconds"] / 1e9
    return start_s, start_s + held_s, f"{said}: it held {held_s:.1f} s from {start_s:.1f} s on"


def _declared(bag: Bag) -> Any:
    return read_yaml_mapping(bag.folder / METADATA_FILE, "version: 9")[
        "rosbag2_bagfile_information"
    ]


def _against_metadata(bag: Bag, counts: Counter[str]) -> Iterator[str]:
    yield from (sentence for *_, sentence in missing_files(bag))
    if not (bag.folder / METADATA_FILE).is_file():
        yield f"{METADATA_FILE} is missing: run wsp recover"
        return
    try:
        for entry in _declared(bag)["topics_with_message_count"] or ():
            name, count = entry["topic_metadata"]["name"], entry["message_count"]
            if counts[name] != count:
                yield f"{name} has {counts[name]} messages, but {METADATA_FILE} says {count}"
    except WspError as error:
        yield f"{error}; or delete {METADATA_FILE}, and run wsp recover"
    except (KeyError, TypeError):
        yield f"{METADATA_FILE} is unreadable: delete it, and run wsp recover"
