"""`wsp inspect` for any rosbag2 bag. Counts are as found, and are compared with those declared."""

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


def _against_metadata(bag: Bag, counts: Counter[str]) -> Iterator[str]:
    path = bag.folder / METADATA_FILE
    if not path.is_file():
        yield f"{METADATA_FILE} is missing: run wsp recover"
        return
    try:
        declared = read_yaml_mapping(path, "version: 9")["rosbag2_bagfile_information"]
        for name in declared["relative_file_paths"]:
            if not (bag.folder / Path(name).name).is_file():
                yield f"{name} is listed in {METADATA_FILE}, but missing"
        for entry in declared["topics_with_message_count"] or ():
            name, count = entry["topic_metadata"]["name"], entry["message_count"]
            if counts[name] != count:
                yield f"{name} has {counts[name]} messages, but {METADATA_FILE} says {count}"
    except WspError as error:
        yield f"{error}; or delete {METADATA_FILE}, and run wsp recover"
    except (KeyError, TypeError):
        yield f"{METADATA_FILE} is unreadable: delete it, and run wsp recover"
