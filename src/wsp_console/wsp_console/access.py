"""Keeps other web sites from driving the robot through the operator's browser."""

import ipaddress

from aiohttp import web
from aiohttp.typedefs import Handler
from yarl import URL


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


@web.middleware
async def check_access(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        asked = URL(f"http://{request.host}")
        origin = URL(request.headers.get("Origin", str(asked)))
    except ValueError:
        raise web.HTTPBadRequest(text="The Host or Origin header is malformed.") from None
    local_address = request.get_extra_info("sockname", ("",))[0]
    # Any port, as SSH may forward from another. A foreign name here is DNS rebinding.
    if is_loopback(local_address) and not is_loopback(asked.host or ""):
        raise web.HTTPForbidden(text="Open the console as 127.0.0.1 or localhost.")
    if (origin.host, origin.explicit_port) != (asked.host, asked.explicit_port):
        raise web.HTTPForbidden(text="Pages from other origins may not use the console.")
    return await handler(request)
