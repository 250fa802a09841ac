"""Message definitions for a bag that has none, as SQLite bags from Humble and before."""

import re
from collections.abc import Callable, Mapping

from wsp_core.errors import WspError

Installed = Callable[[str], str | None]  # The `.msg` text of a `package/Name`, if there is one.

_USED_TYPE = re.compile(r"^\s*(?:(\w+)/(?:msg/)?)?([A-Z]\w*)", re.MULTILINE)


def full_definition(message_type: str, given: Mapping[str, str], installed: Installed) -> str:
    """A type's text, followed by that of each type that it uses. Raises `WspError` for a lack."""
    if "/msg/" not in message_type:
        raise WspError(
            f"{message_type or 'a topic with no type'} is no message of ROS 2: "
            "convert a ROS 1 recording with rosbags-convert"
        )
    own = {name.replace("/msg/", "/"): text for name, text in given.items()}
    names, parts = [message_type.replace("/msg/", "/")], list[str]()
    for name in names:
        if (text := own.get(name) or installed(name)) is None:
            raise WspError(
                f"the bag has no definition of {name}: source the workspace that has it, "
                "or put its .msg text under definitions in the mapping"
            )
        parts.append(f"{'=' * 80}\nMSG: {name}\n{text}" if parts else text)
        for package, short in _USED_TYPE.findall(text):
            if (used := f"{package or name.partition('/')[0]}/{short}") not in names:
                names.append(used)
    return "\n".join(parts)
