"""A message's CDR, as it would be on the wire."""

import re
from functools import cache
from typing import Any, NamedTuple

from rclpy.serialization import deserialize_message, serialize_message

_ENCODING_BYTES = 4
_SIZES = {"boolean": 1, "octet": 1, "float": 4, "double": 8}
_SIZES |= {f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)}


def exact_cdr(message: Any) -> bytes:
    """Without the spare bytes that rclpy leaves for empty arrays, which strict readers refuse."""
    if isinstance(message, bytes):
        return message
    return bytes(serialize_message(message))[: _ENCODING_BYTES + _end(message, 0)]


def from_cdr(cdr: bytes, message_class: Any) -> Any:
    """The message that was serialised."""
    return deserialize_message(cdr, message_class)


class _Field(NamedTuple):
    name: str
    size: int  # Of one item, in bytes. 0 for a string or a message.
    is_many: bool
    is_counted: bool  # Whether its length comes before it.


@cache
def _fields(message_class: Any) -> list[_Field]:
    fields = []
    for name, kind in message_class.get_fields_and_field_types().items():
        is_counted, item = kind.startswith("sequence<"), re.split(r"[<>,[]", kind)
        size = _SIZES.get(item[is_counted], 0)
        fields.append(_Field(name, size, is_counted or kind.endswith("]"), is_counted))
    return fields


def _end(message: Any, at: int) -> int:
    """Where a message that starts at that offset ends."""
    for name, item_size, is_many, is_counted in _fields(message.__class__):
        if item_size and not is_many:
            at += -at % item_size + item_size
            continue
        items = getattr(message, name) if is_many else (getattr(message, name),)
        at += -at % 4 + 4 if is_counted else 0
        if item_size:
            at += -at % item_size + item_size * len(items) if len(items) else 0
            continue
        for item in items:
            at = at + -at % 4 + 5 + len(item.encode()) if isinstance(item, str) else _end(item, at)
    return at
