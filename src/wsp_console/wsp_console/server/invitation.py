"""The address that a headset opens, as text and as a QR code."""

import io

from aiohttp import web


def invitation_routes(address: str, *, is_reachable: bool) -> list[web.RouteDef]:
    """`is_reachable` says that it is served over HTTPS on the network, as a headset needs."""

    async def describe(_request: web.Request) -> web.Response:
        return web.json_response({"address": address, "reachable": is_reachable})

    async def picture(_request: web.Request) -> web.Response:
        try:
            import segno
        except ImportError:
            raise web.HTTPNotFound(text="The code needs: pip install segno") from None
        stream = io.BytesIO()
        segno.make_qr(address).save(stream, kind="png", scale=6)
        return web.Response(body=stream.getvalue(), content_type="image/png")

    return [web.get("/api/invitation", describe), web.get("/vr/code.png", picture)]
