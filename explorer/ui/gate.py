"""Tells the machine's owner from guests, before Streamlit sees a connection.

The owner is a browser of the app's own account that loaded a page straight from a server that
listens on loopback. That earns it a ticket, a cookie that no request through a proxy is given, so a
guest cannot pass as the owner by choosing their own headers. Everyone else is a guest, known by a
random cookie.

Only Linux tells which account a connection comes from. Elsewhere the browser proves it with a
token, which the app prints in its link and keeps in a file that only its own account can read.
"""

import os
import re
import secrets
import sys
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from explorer.locations import home
from explorer.ui import hosting

GUEST_COOKIE = "lightgcn_explorer_guest"
_TICKET_COOKIE = "lightgcn_explorer_owner_{port}"  # a browser shares cookies among a host's ports
_TOKEN_COOKIE = "lightgcn_explorer_token_{port}"
_COOKIE_SECONDS, _TOKEN_SECONDS = 30 * 24 * 3600, 400 * 24 * 3600
TELLS_ACCOUNTS = sys.platform == "linux"
_HOW_TO_GET_IN = """LightGCN Explorer needs its token.

This app keeps its owner's data, and other accounts on this computer could reach it too. Open the \
link that it printed when it started. The link carries the token, which this browser then remembers.

To let other people in as guests, start the app with --host 0.0.0.0.
"""
_TOKEN = re.compile(r"[0-9a-f]{32}")
_SOCKET_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_FROM_A_PROXY = re.compile(r"forwarded|via|x-forwarded-.*|x-real-ip")


class Gate:
    """ASGI middleware. It leaves its verdict in a header, for `hosting.guest_token`."""

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._ticket = app, secrets.token_hex(16)
        hosting.is_gated = True

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "websocket":
            self._mark(socket := HTTPConnection(scope))
            if not _is_from_our_page(socket):
                app = WebSocketClose(1008)
            # Given a doubtful origin, Streamlit would ask outside hosts for this machine's address.
            del MutableHeaders(scope=scope)["origin"]
        elif scope["type"] == "http":
            request = HTTPConnection(scope)
            if scope["method"] == "PUT":
                self._mark(request)
            elif answer := _asking_for_token(request):
                app = answer
            elif cookie := self._cookie_for(request):
                send = _setting(cookie, send)
        await app(scope, receive, send)

    def _cookie_for(self, request: HTTPConnection) -> str | None:
        """A page gets a cookie, and so does the health check by which a tab reconnects."""
        if not (_is_page(request) or request.url.path.endswith("/health")):
            return None
        if _is_direct(request) and _is_from_a_browser(request) and _is_own_account(request):
            cookie = f"{_ticket_name(request)}={self._ticket}"
        else:
            token = _guest_token(request) or secrets.token_hex(16)
            cookie = f"{GUEST_COOKIE}={token}; Max-Age={_COOKIE_SECONDS}"
        secure = "; Secure" if request.scope["scheme"] == "https" else ""
        return f"{cookie}; Path=/; HttpOnly; SameSite=Lax{secure}"

    def _mark(self, request: HTTPConnection) -> None:
        ticket = request.cookies.get(_ticket_name(request), "").encode()
        is_owner = (
            secrets.compare_digest(ticket, self._ticket.encode())
            and request.headers.get("origin", "").partition("://")[2] == request.headers.get("host")
            and _is_direct(request)
            and _is_own_account(request)
        )
        visitor = hosting.OWNER if is_owner else _guest_token(request) or secrets.token_hex(16)
        MutableHeaders(scope=request.scope)[hosting.HEADER] = visitor


def _is_from_our_page(socket: HTTPConnection) -> bool:
    """Whether the origin names this host. A proxy may drop Host's port, or put its own Host.

    In the last case the cookie vouches for the page, as no other site's request would carry it.
    """
    origin, host, forwarded = (
        _name(socket.headers.get(header, "")) for header in ("origin", "host", "x-forwarded-host")
    )
    if origin and origin in (host, forwarded):
        return True
    return bool(_guest_token(socket)) and hosting.is_loopback(host)


@cache
def owners_token() -> str | None:
    """The token that the owner's link must carry, if any. It is saved, so it outlasts a restart."""
    if TELLS_ACCOUNTS or not hosting.listens_on_loopback():
        return None
    file, token = home() / "token", secrets.token_hex(16)
    with suppress(OSError):  # where nothing can be saved, a token lasts until the app ends
        file.parent.mkdir(0o700, parents=True, exist_ok=True)
        file.touch(0o600)
        if _TOKEN.fullmatch(saved := file.read_text("ascii", "replace")):
            return saved
        file.write_text(token)
    return token


def _asking_for_token(request: HTTPConnection) -> Response | None:
    """Move the token from a page's address to a cookie, or say that it is missing."""
    if not (owners_token() and _is_page(request) and _is_direct(request)):
        return None
    if _is_owners_token(given := request.query_params.get("token", "")):
        answer = RedirectResponse(request.url.remove_query_params("token"), 303)
        name = _TOKEN_COOKIE.format(port=request.scope["server"][1])
        answer.set_cookie(name, given, _TOKEN_SECONDS, httponly=True)
        return answer
    if _is_from_a_browser(request) and not _is_own_account(request):
        return PlainTextResponse(_HOW_TO_GET_IN, 403)
    return None


def _is_owners_token(given: str) -> bool:
    token = owners_token()
    return token is not None and secrets.compare_digest(given.encode(), token.encode())


def _is_page(request: HTTPConnection) -> bool:
    return request.scope["method"] == "GET" and "text/html" in request.headers.get("accept", "")


def _is_from_a_browser(request: HTTPConnection) -> bool:
    """Browsers send Connection: keep-alive, and a proxy replaces that header with its own."""
    return request.headers.get("connection", "").lower() == "keep-alive"


def _is_direct(request: HTTPConnection) -> bool:
    host, (_, port) = request.headers.get("host", ""), request.scope["server"]
    return (
        hosting.listens_on_loopback()
        and hosting.is_loopback(request.client.host if request.client else None)
        and hosting.is_loopback(_name(host))
        and (host.endswith(f":{port}") or port in (80, 443))
        and not any(map(_FROM_A_PROXY.fullmatch, request.headers))
    )


def _is_own_account(request: HTTPConnection) -> bool:
    """Every account on a machine can reach loopback. Root can read the owner's files anyway."""
    from_port, to_port = request.scope["client"][1], request.scope["server"][1]
    if not TELLS_ACCOUNTS:
        return _is_owners_token(request.cookies.get(_TOKEN_COOKIE.format(port=to_port), ""))
    return all(each in (0, os.getuid()) for each in accounts_connecting(from_port, to_port))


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
