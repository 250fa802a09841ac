"""Keeps other web sites, and other machines, from driving the robot."""

import hashlib
import ipaddress
import os
import secrets

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

TOKEN_VARIABLE = "WSP_TOKEN"


def is_loopback(host: str) -> bool:
    """Whether only this machine can reach a host of that name or address."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def token_for(address: str, *, always: bool = False) -> str:
    """The token to demand at a listening address, or empty if none is needed.

    It comes from the environment and not from a parameter, as any ROS node can read those.
    """
    return os.environ.get(TOKEN_VARIABLE) or (
        "" if is_loopback(address) and not always else secrets.token_urlsafe(18)
    )


def check_origin(*, any_host: bool) -> Middleware:
    """Refuses other sites' pages and, unless `any_host`, any host name but loopback's."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        try:
            asked = URL(f"http://{request.host}")
            origin = URL(request.headers.get("Origin", str(asked)))
        except ValueError:
            raise web.HTTPBadRequest(text="The Host or Origin header is malformed.") from None
        # Any port, as SSH may forward from another. A foreign name here is DNS rebinding.
        if not any_host and not is_loopback(asked.host or ""):
            raise web.HTTPForbidden(text="Open the console as 127.0.0.1 or localhost.")
        if (origin.host, origin.explicit_port) != (asked.host, asked.explicit_port):
            raise web.HTTPForbidden(text="Pages from other origins may not use the console.")
        return await handler(request)

    return check


def check_token(token: str) -> Middleware:
    """Demands the token in the address, a bearer header, or the cookie that this then sets."""
    # Cookies ignore ports, so each console on a machine needs a name of its own.
    cookie = f"wsp-{hashlib.sha256(token.encode()).hexdigest()[:6]}"

    def is_right(offered: str) -> bool:
        return secrets.compare_digest(offered.encode(errors="replace"), token.encode())

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        in_address = is_right(request.query.get("token", ""))
        bearer = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not (in_address or is_right(bearer) or is_right(request.cookies.get(cookie, ""))):
            raise web.HTTPUnauthorized(text="Open the address with ?token= that wsp printed.")
        response = await handler(request)
        if in_address and not response.prepared:
            response.set_cookie(
                cookie, token, httponly=True, secure=request.secure, samesite="Strict"
            )
        return response

    return check
