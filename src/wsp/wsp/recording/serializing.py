"""A message's CDR, as it would be on the wire."""

from typing import Any

from rclpy.serialization import deserialize_message, serialize_message

_ENCODING_BYTES = 4
_SIZES = {"boolean": 1, "octet": 1, "float": 4, "double": 8}
_SIZES |= {f"{sign}int{8 * size}": size for sign in ("", "u") for size in (1, 2, 4, 8)}


def exact_cdr(message: Any) -> bytes:
    """Serialises it. rclpy leaves spare bytes for empty arrays, which strict readers refuse."""
    return bytes(serialize_message(message))[: _ENCODING_BYTES + _end(message, "", 0)]


def from_cdr(cdr: bytes, message_class: Any) -> Any:
    """The message that was serialised."""
    return deserialize_message(cdr, message_class)


def _end(value: Any, kind: str, at: int) -> int:
    """Where a field that starts at that offset ends."""
    if kind.startswith("sequence<"):
        kind, at = kind.removeprefix("sequence<").rstrip(">").partition(",")[0], at + -at % 4 + 4
    elif kind.endswith("]"):
        kind = kind.partition("[")[0]
    else:
        value = [value]
    if size := _SIZES.get(kind):
        return at + -at % size + size * len(value) if len(value) else at
    for item in value:
        if isinstance(item, str):
            at += -at % 4 + 4 + len(item.encode()) + 1
        else:
            for name, inner in item.get_fields_and_field_types().items():
                at = _end(getattr(item, name), inner, at)
    return at
