"""The console's listening socket."""

import errno
import socket

from wsp_core.errors import WspError


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise WspError(f"port {port} is busy: stop what uses it, or pass --port") from error
        raise WspError(f"cannot listen on {host}:{port} ({error}): check --host") from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
