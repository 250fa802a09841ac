"""A relay on loopback between a browser and a server, whose connections a test can cut."""

import re
import socket
import threading
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit


class Link:
    def __init__(self, url):
        self._target = ("127.0.0.1", urlsplit(url).port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}/"
        self._open = {}  # For each socket, the tab that its request named.
        self._cut = set()
        self._flowing = threading.Event()
        self._flowing.set()
        threading.Thread(target=self._accept, daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._flowing.set()
        self._close(self._listener, *self._open)

    @contextmanager
    def cut(self, tab=None):
        """Closes and refuses that tab's WebSocket or, with no tab, every connection."""
        self._cut.add(tab)
        self._close(*(end for end, name in list(self._open.items()) if tab in (None, name)))
        try:
            yield
        finally:
            self._cut.discard(tab)

    @contextmanager
    def stalled(self):
        """Nothing passes, and nothing closes. What was sent meanwhile arrives afterwards."""
        self._flowing.clear()
        try:
            yield
        finally:
            self._flowing.set()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(near,), daemon=True).start()

    def _relay(self, near):
        try:
            request = near.recv(65536)
            named = re.match(rb"GET /ws\S*[?&]tab=([\w-]+)", request)
            self._open[near] = tab = named[1].decode() if named else ""
            if self._cut & {None, tab}:
                raise ConnectionRefusedError
            self._flowing.wait()
            far = socket.create_connection(self._target)
            far.sendall(request)
        except OSError:
            self._close(near)
            return
        threading.Thread(target=self._pump, args=(far, near), daemon=True).start()
        self._pump(near, far)

    def _pump(self, source, sink):
        with suppress(OSError):
            while data := source.recv(65536):
                self._flowing.wait()
                sink.sendall(data)
        self._close(source, sink)

    def _close(self, *ends):
        for end in ends:
            self._open.pop(end, None)
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()
