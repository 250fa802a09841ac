"""Which take a bag holds, from its first message alone."""

import json
from contextlib import suppress
from pathlib import Path

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_data.bags.reader import Bag, is_bag

TAKE_TOPICS = (topics.TAKE, topics.HUMANOID_TAKE)  # A bag of wsp's opens with one of these.


def read_take_id(path: Path) -> str:
    """From a bag's first message. Empty if the path holds no readable take."""
    with suppress(WspError, ValueError, KeyError, TypeError, AttributeError):
        first = next(Bag(path).messages(), None) if is_bag(path) else None
        if first and first.topic in TAKE_TOPICS:
            return str(json.loads(first.decode().info_json)["take_id"])
    return ""
