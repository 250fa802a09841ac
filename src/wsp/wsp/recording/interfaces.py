"""Message types by name, with the definitions and hashes that make a bag self-contained."""

import importlib
import json
from functools import cache
from typing import Any

from wsp.settings.installation import share_file
from wsp_data.bags.writer import Topic


def type_name(message_class: Any) -> str:
    return f"{message_class.__module__.partition('.')[0]}/msg/{message_class.__name__}"


def message_class(name: str) -> Any:
    package, _, short = name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), short)


def bag_topic(topic: str, name: str, *, latched: bool = False) -> Topic:
    return Topic(f"/{topic}", name, *_definition_and_hash(name), latched)


def definition_of(name: str) -> str:
    return _definition_and_hash(name)[0]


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
