"""The console's listening socket."""

import errno
import socket

import psutil
from yarl import URL

from wsp_core.errors import WspError

_VIRTUAL = ("lo", "docker", "br-", "veth", "virbr", "tun")


def listen(host: str, port: int) -> socket.socket:
    """Binds a socket, or raises `WspError` if the port is busy or the host is not this machine."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise WspError(f"port {port} is busy: stop what uses it, or pass --port") from error
        raise WspError(f"cannot listen on {host}:{port} ({error}): check --host") from error


def hosts_of(listener: socket.socket) -> list[str]:
    """The hosts that reach it, best first. Addresses lead, as headsets seldom resolve names."""
    host: str = listener.getsockname()[0]
    if host not in ("0.0.0.0", "::"):
        return [host]
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    found = [
        (name.startswith(_VIRTUAL), address.address)
        for name, addresses in psutil.net_if_addrs().items()
        if name.partition(":")[0] in up  # A second address may have a label, as in eth0:robot.
        for address in addresses
        if address.family == listener.family and "%" not in address.address
    ]
    return [*(address for _, address in sorted(found)), socket.gethostname()]


def address_of(listener: socket.socket, token: str, scheme: str = "http", path: str = "/") -> str:
    """The URL to give the operator, with the token in it if there is one."""
    host, port = hosts_of(listener)[0], listener.getsockname()[1]
    query = {"token": token} if token else {}
    return str(URL.build(scheme=scheme, host=host, port=port, path=path, query=query))
