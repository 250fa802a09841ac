"""Message types by name, with the definitions and hashes that make a bag self-contained."""

import importlib
import json
from functools import cache
from typing import Any

from wsp_core.io.shipped import share_file
from wsp_core.streams import StreamSpec
from wsp_data.bags.cdr import TF_TYPE, tf_topic
from wsp_data.bags.writer import Topic


def type_name(message_class: Any) -> str:
    """A message class's name, such as `sensor_msgs/msg/Joy`."""
    return f"{message_class.__module__.partition('.')[0]}/msg/{message_class.__name__}"


def message_class(name: str) -> Any:
    """The class of such a name. Raises ImportError if its package is not installed."""
    package, _, short = name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), short)


def bag_topic(stream: StreamSpec) -> Topic:
    """A stream as a bag declares it."""
    if stream.type == TF_TYPE:
        return tf_topic(stream.topic, latched=stream.latched)
    return Topic(
        f"/{stream.topic}", stream.type, *_definition_and_hash(stream.type), stream.latched
    )


@cache
def _definition_and_hash(name: str) -> tuple[str, str]:
    # rosidl lists a type's hash with those of everything that it is made of.
    listed = json.loads(_installed(name, "json"))["type_hashes"]
    hashes = {item["type_name"]: item["hash_string"] for item in listed}
    parts = [_installed(name, "msg")]
    parts += [
        f"{'=' * 80}\nMSG: {other.replace('/msg/', '/')}\n{_installed(other, 'msg')}"
        for other in hashes
        if other != name
    ]
    return "\n".join(parts), hashes[name]


def _installed(name: str, suffix: str) -> str:
    package, _, relative = name.partition("/")
    return share_file(package, f"{relative}.{suffix}").read_text("utf-8")
