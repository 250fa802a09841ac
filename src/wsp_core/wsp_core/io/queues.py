"""A queue of episodes to collect: one `EPISODE_ID [FRAME]` or `TASK FIRST-LAST [FRAME]` a line."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from wsp_core.episodes import episode_id, parse_episode_id
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.io.text import read_text

Entry = tuple[str, int]  # An episode's id and a start frame.

_MOST_ENTRIES = 100_000
_MOST_NAMED = 20
_RANGE = re.compile(r"(\w+) ([0-9]{1,9})(?: ?- ?([0-9]{1,9}))?(?: ([0-9]{1,7}))?", re.ASCII)
_SINGLE = re.compile(r"(\w+__[0-9]{1,9})(?: ([0-9]{1,7}))?", re.ASCII)


def read_queue(file: str) -> list[Entry]:
    """As `parse_queue`, for a file."""
    return parse_queue(read_text(Path(file).expanduser()), file)


def parse_queue(text: str, origin: str) -> list[Entry]:
    """The takes that a queue asks for, in order. A repeated line asks for another take.

    Raises `WspError`, naming the file `origin` and the line, for a bad line or an empty queue.
    """
    entries: list[Entry] = []
    for number, line in enumerate(text.split("\n"), start=1):
        words = " ".join(line.partition("#")[0].replace(",", " ").split())
        if single := _SINGLE.fullmatch(words):
            task, first = parse_episode_id(single[1])
            last, frame = first, single[2]
        elif span := _RANGE.fullmatch(words):
            task, first, last, frame = span[1], int(span[2]), int(span[3] or span[2]), span[4]
        elif not words:
            continue
        else:
            raise WspError(
                f"{origin}, line {number}: write EPISODE_ID [FRAME] or TASK FIRST-LAST [FRAME]"
            )
        if not 0 <= last - first < _MOST_ENTRIES - len(entries):
            raise WspError(f"{origin}, line {number}: count upwards, to {_MOST_ENTRIES} in all")
        entries += [(episode_id(task, index), int(frame or 0)) for index in range(first, last + 1)]
    if not entries:
        raise WspError(f"{origin} has no episodes: write one a line, such as stack_blocks_two 0-9")
    return entries


def outstanding(queue: Sequence[Entry], collected: Counter[Entry]) -> list[int]:
    """The places in the queue that lack a take. `collected` has its ids in lower case."""
    spare, places = collected.copy(), []
    for place, (name, frame) in enumerate(queue):
        spare[name.lower(), frame] -= 1
        if spare[name.lower(), frame] < 0:
            places.append(place)
    return places


def next_place(queue: Sequence[Entry], collected: Counter[Entry], after: int) -> int | None:
    """The first outstanding place after `after`, going round to the start. None if none is."""
    places = outstanding(queue, collected)
    return next((place for place in places if place > after), places[0] if places else None)


def queue_progress(queue: Sequence[Entry], collected: Counter[Entry]) -> Json:
    """How many places are `done` of the `total`, and the first few episodes that are `left`."""
    places = outstanding(queue, collected)
    left = [queue[place][0] for place in places[:_MOST_NAMED]]
    return {"done": len(queue) - len(places), "total": len(queue), "left": left}
