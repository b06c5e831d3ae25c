"""Tells the machine's owner from guests, before Streamlit sees a connection.

The owner is a browser of the app's own account that loaded a page straight from a server that
listens on loopback. That earns it a ticket, a cookie that no request through a proxy is given, so a
guest cannot pass as the owner by choosing their own headers. Everyone else is a guest, known by a
random cookie.
"""

import os
import re
import secrets
from contextlib import suppress
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from explorer.ui import hosting

GUEST_COOKIE = "lightgcn_explorer_guest"
_TICKET_COOKIE = "lightgcn_explorer_owner_{port}"  # a browser shares cookies among a host's ports
_COOKIE_SECONDS = 30 * 24 * 3600
_TOKEN = re.compile(r"[0-9a-f]{32}")
_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_FROM_A_PROXY = re.compile(r"forwarded|via|x-forwarded-.*|x-real-ip")


class Gate:
    """ASGI middleware. It leaves its verdict in a header, for `hosting.guest_token`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._ticket = app, secrets.token_hex(16)
        hosting.is_gated = True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "websocket":
            self._mark(HTTPConnection(scope))
        elif scope["type"] == "http" and (cookie := self._cookie_for(HTTPConnection(scope))):
            send = _setting(cookie, send)
        await self._app(scope, receive, send)

    def _cookie_for(self, request: HTTPConnection) -> str | None:
        """For a page, and for the health check with which a tab finds a server that restarted."""
        is_page = "text/html" in request.headers.get("accept", "")
        if request.scope["method"] != "GET" or not (
            is_page or request.url.path.endswith("/health")
        ):
            return None
        # Connection is a header of one hop, which a proxy replaces with its own.
        if _is_direct(request) and request.headers.get("connection", "").lower() == "keep-alive":
            cookie = f"{_ticket_name(request)}={self._ticket}"
        else:
            token = _guest_token(request) or secrets.token_hex(16)
            cookie = f"{GUEST_COOKIE}={token}; Max-Age={_COOKIE_SECONDS}"
        secure = "; Secure" * (request.scope["scheme"] == "https")
        return f"{cookie}; Path=/; HttpOnly; SameSite=Lax{secure}"

    def _mark(self, socket: HTTPConnection) -> None:
        host, origin = socket.headers.get("host", ""), socket.headers.get("origin", "")
        ticket = socket.cookies.get(_ticket_name(socket), "").encode()
        has_ticket = secrets.compare_digest(ticket, self._ticket.encode())
        is_owner = has_ticket and _is_direct(socket) and origin.partition("://")[2] == host
        token = _guest_token(socket)
        # Streamlit wants Origin to equal Host, but a proxy drops Host's port or puts its own Host.
        # In that case the cookie vouches for the page: no other site's request would carry it.
        names = {_name(host), _name(socket.headers.get("x-forwarded-host", ""))} - {None}
        is_ours = _name(origin) in names or (token and hosting.is_loopback(_name(host)))
        headers = MutableHeaders(scope=socket.scope)
        if is_ours:
            del headers["origin"]
        headers[hosting.HEADER] = hosting.OWNER if is_owner else token or secrets.token_hex(16)


def _is_direct(request: HTTPConnection) -> bool:
    host, (_, port) = request.headers.get("host", ""), request.scope["server"]
    return (
        hosting.listens_on_loopback()
        and hosting.is_loopback(request.client.host if request.client else None)
        and hosting.is_loopback(_name(host))
        and (host.endswith(f":{port}") or port in (80, 443))
        and not any(map(_FROM_A_PROXY.fullmatch, request.headers))
        and not _is_anothers(request)
    )


def _is_anothers(request: HTTPConnection) -> bool:
    """Every account on a machine can reach loopback. Root can read the owner's files anyway."""
    ports = request.scope["client"][1], request.scope["server"][1]
    return any(account not in (0, os.getuid()) for account in accounts_connecting(*ports))


def accounts_connecting(from_port: int, to_port: int) -> list[int]:
    """The user ids of this machine's sockets between these ports. Only Linux tells them."""
    tables = (table.read_text().splitlines()[1:] for table in _SOCKET_TABLES if table.exists())
    wanted = f":{from_port:04X}", f":{to_port:04X}"
    return [
        int(row[7])
        for row in map(str.split, chain.from_iterable(tables))
        if (row[1][-5:], row[2][-5:]) == wanted
    ]


def _ticket_name(request: HTTPConnection) -> str:
    return _TICKET_COOKIE.format(port=request.scope["server"][1])


def _guest_token(request: HTTPConnection) -> str | None:
    token = request.cookies.get(GUEST_COOKIE, "")
    return token if _TOKEN.fullmatch(token) else None


def _name(address: str) -> str | None:
    """The host's name in an origin or a Host header."""
    with suppress(ValueError):
        return urlsplit(address if "://" in address else f"//{address}").hostname
    return None


def _setting(cookie: str, send: Send) -> Send:
    async def send_with_cookie(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).append("set-cookie", cookie)
        await send(message)

    return send_with_cookie
