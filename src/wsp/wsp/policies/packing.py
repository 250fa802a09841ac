"""NumPy arrays in MessagePack, in openpi's and in XPolicyLab's form. Nothing is ever unpickled."""

from typing import Any

import msgpack
import numpy as np

from wsp_core.policies.records import PolicyError

_NUMBERS = "biuf"


def pack_openpi(message: object) -> bytes:
    """The keys that describe an array are binary, unlike the message's own."""

    def describe(array: Any) -> dict[bytes, Any]:
        form = {b"dtype": array.dtype.str, b"shape": array.shape}
        return {b"__ndarray__": True, b"data": array.tobytes(), **form}

    return bytes(msgpack.packb(message, default=describe))


def pack_xpolicylab(message: object) -> bytes:
    """In the form of the package msgpack-numpy, which is not used as it unpickles."""

    def describe(array: Any) -> dict[bytes, Any]:
        form = {b"type": array.dtype.str, b"kind": b"", b"shape": array.shape}
        return {b"nd": True, **form, b"data": array.tobytes()}

    return bytes(msgpack.packb(message, default=describe))


def unpack(data: bytes) -> dict[Any, Any]:
    """A map in either form. Raises `PolicyError` for anything else, or for an array of objects."""
    try:
        message = msgpack.unpackb(data, object_hook=_array_in, strict_map_key=False)
    except (ValueError, TypeError, KeyError, OverflowError, SyntaxError) as error:
        cause = str(error) or type(error).__name__
        raise PolicyError(
            f"its message is unreadable ({cause:.200}): check its protocol"
        ) from error
    if not isinstance(message, dict):
        raise PolicyError(f"it sent a {type(message).__name__} and no map: check its protocol")
    return message


def _array_in(fields: dict[Any, Any]) -> Any:
    if b"__npgeneric__" in fields:
        return fields[b"data"]
    if b"__ndarray__" not in fields and b"nd" not in fields:
        return fields
    name = fields.get(b"dtype") or fields[b"type"]
    if not isinstance(name, str) or (dtype := np.dtype(name)).kind not in _NUMBERS:
        raise ValueError("it has an array that is not of numbers")
    return np.frombuffer(fields[b"data"], dtype).reshape(fields.get(b"shape", ()))
