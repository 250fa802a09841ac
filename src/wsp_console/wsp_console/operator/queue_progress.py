"""How far a queue of episodes has got. It is worked out from the takes, so it needs no saving."""

from collections import Counter
from collections.abc import Sequence

from wsp_core.io.json_text import Json
from wsp_core.io.queues import Entry


def outstanding(queue: Sequence[Entry], takes: Sequence[Json]) -> list[int]:
    """The places in the queue that lack a finished, valid take which is not labelled bad."""
    spare = Counter(
        (take["episode_id"].lower(), take["frame_id"])
        for take in takes
        if take["valid"] and take["state"] != "interrupted" and take["label"] != "bad"
    )
    places = []
    for place, (name, frame) in enumerate(queue):
        spare[name.lower(), frame] -= 1
        if spare[name.lower(), frame] < 0:
            places.append(place)
    return places


def next_place(queue: Sequence[Entry], takes: Sequence[Json], after: int) -> int | None:
    """The first outstanding place after `after`, going round to the start. None if none is."""
    places = outstanding(queue, takes)
    return next((place for place in places if place > after), places[0] if places else None)
