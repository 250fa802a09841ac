"""Which take a bag holds, from its first message alone."""

import json
from contextlib import suppress
from pathlib import Path

from wsp_core import topics
from wsp_core.errors import WspError
from wsp_core.io.json_text import Json
from wsp_core.takes import TakeInfo
from wsp_data.bags.reader import Bag, is_bag

TAKE_TOPICS = (topics.TAKE, topics.HUMANOID_TAKE)  # A bag of wsp's opens with one of these.


def _opening(path: Path) -> Json:
    with suppress(WspError, ValueError, TypeError, AttributeError):
        first = next(Bag(path).messages(), None) if is_bag(path) else None
        if first and first.topic in TAKE_TOPICS:
            return dict(json.loads(first.decode().info_json)) | {"topic": first.topic}
    return {}


def read_take_id(path: Path) -> str:
    """Empty if the path holds no readable take."""
    return str(_opening(path).get("take_id", ""))


def read_take_info(path: Path) -> TakeInfo | None:
    """None if the path holds no readable take of arms."""
    with suppress(ValueError):
        return TakeInfo.model_validate(_opening(path))
    return None


def has_policy(path: Path) -> bool:
    """Whether it holds a take of arms that had a policy."""
    with suppress(OSError):
        info = _opening(path)
        return info.get("topic") == topics.TAKE and bool(info.get("policy"))
    return False
