"""Receiving files: in memory alone, and from a guest only if the host has room to read them."""

import asyncio

from starlette.datastructures import MutableHeaders
from starlette.formparsers import MultiPartParser
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from explorer.errors import InputError
from explorer.ui import hosting

REFUSAL = "text/x-refusal"  # the type of a file that holds only the reason why it was refused
_BOUNDARY = "explorer-upload"
_UNKNOWN_SIZE = 2**40


class Uploads:
    """ASGI middleware that checks a file's size before any of the file is held.

    Streamlit would show a refusal as a bare status code, so the page is handed the reason in place
    of the file.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app, self._arriving, self._admitting = app, 0, asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "PUT":
            return await self._app(scope, receive, send)
        from explorer.workspace.visitors import VISITORS

        headers = MutableHeaders(scope=scope)
        size = int(headers.get("content-length", _UNKNOWN_SIZE))
        async with self._admitting:
            try:
                if (token := headers[hosting.HEADER]) != hosting.OWNER:
                    await asyncio.to_thread(VISITORS.admit_upload, token, size, self._arriving)
            except InputError as error:
                size, receive = 0, _form(scope, REFUSAL, f"The file was refused. {error}".encode())
            self._arriving += size
        try:
            await self._app(scope, receive, send)
        finally:
            self._arriving -= size


async def keep_off_the_disk() -> None:
    """Stop Starlette from writing large uploads to temporary files, and check that it obeys."""
    MultiPartParser.spool_max_size = 0  # which means no limit
    scope: Scope = {"type": "http", "headers": []}
    receive = _form(scope, "text/plain", bytes(2**22))
    async with Request(scope, receive).form() as form:
        if form["file"].file.name is not None:  # type: ignore[union-attr]
            raise RuntimeError("This version of Starlette would write guests' uploads to the disk.")


def _form(scope: Scope, kind: str, contents: bytes) -> Receive:
    """Give the request another body: a form that holds one file."""
    head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="file"\r\n'
    body = f"{head}Content-Type: {kind}\r\n\r\n".encode() + contents
    body += f"\r\n--{_BOUNDARY}--\r\n".encode()
    headers = MutableHeaders(scope=scope)
    headers["content-type"] = f"multipart/form-data; boundary={_BOUNDARY}"
    headers["content-length"] = str(len(body))

    async def receive() -> Scope:
        return {"type": "http.request", "body": body}

    return receive
