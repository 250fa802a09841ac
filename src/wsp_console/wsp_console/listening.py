"""The console's listening socket."""

import errno
import socket

from yarl import URL

from wsp_core.errors import WspError


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise WspError(f"port {port} is busy: stop what uses it, or pass --port") from error
        raise WspError(f"cannot listen on {host}:{port} ({error}): check --host") from error


def address_of(listener: socket.socket, token: str) -> str:
    host, port = listener.getsockname()[:2]
    if host in ("0.0.0.0", "::"):
        host = socket.gethostname()
    query = {"token": token} if token else {}
    return str(URL.build(scheme="http", host=host, port=port, path="/", query=query))
