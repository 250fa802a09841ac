"""Servers with a test's policy behind them: a stand-in for openpi's, and the real transports."""

import asyncio
import os
import socket
import sys
import threading
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import msgpack
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from support.product import wait_until


def _array_in(fields):
    if b"__ndarray__" not in fields:
        return fields
    return np.frombuffer(fields[b"data"], fields[b"dtype"]).reshape(fields[b"shape"])


def _array_out(array):
    form = {b"dtype": array.dtype.str, b"shape": array.shape}
    return {b"__ndarray__": True, b"data": array.tobytes(), **form}


@contextmanager
def stand_in(make_policy, metadata=None):
    """Yields its address. Each connection has its own policy, which may answer text or bytes."""

    def handle(connection):
        policy = make_policy()
        policy.reset()
        connection.send(msgpack.packb(metadata or {}))
        with suppress(ConnectionClosed, ConnectionAbortedError):
            for message in connection:
                reply = policy.infer(msgpack.unpackb(message, object_hook=_array_in))
                if isinstance(reply, np.ndarray):
                    reply = msgpack.packb({"actions": reply}, default=_array_out)
                if reply is not None:
                    connection.send(reply)

    with serve(handle, "127.0.0.1", 0, max_size=None, compression=None) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}"


def source_of(variable, *folders):
    """A checkout's folders come first on the path while this is entered. Without it, it skips."""
    if variable not in os.environ:
        pytest.skip(f"{variable} names no checkout")
    paths = [str(Path(os.environ[variable], folder)) for folder in folders]
    return mock.patch.object(sys, "path", [*paths, *sys.path])


@contextmanager
def running(serve_on):
    """Runs `serve_on(port)`, a coroutine that never ends, and yields the port once it listens."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    loop = asyncio.new_event_loop()
    task = loop.create_task(serve_on(port))
    thread = threading.Thread(target=loop.run_until_complete, args=[asyncio.wait([task])])
    thread.start()

    def is_listening():
        with socket.socket() as client:
            return not client.connect_ex(("127.0.0.1", port))

    try:
        wait_until(is_listening, "the server")
        yield port
    finally:
        loop.call_soon_threadsafe(task.cancel)
        thread.join()
