"""Another account on the same machine reaches loopback too, and is a guest."""

import asyncio
import os
import socket
import sys

import pytest
from starlette.datastructures import Headers
from starlette.formparsers import MultiPartParser
from starlette.responses import Response

from explorer.ui import gate, hosting, uploads


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells whose a socket is")
def test_a_connection_is_traced_to_its_account():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        with socket.create_connection(("127.0.0.1", port)) as client:
            assert gate.accounts_connecting(client.getsockname()[1], port) == [os.getuid()]
        assert gate.accounts_connecting(port, port) == []


@pytest.fixture
def get(monkeypatch, tmp_path):
    """Requests a page through a new gate. Returns the status and the answer's headers."""
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))
    monkeypatch.setattr(hosting, "listens_on_loopback", lambda: True)
    monkeypatch.setattr(hosting, "is_gated", False)  # so that it is put back

    def request(query="", path="/", **more):
        gate.owners_token.cache_clear()  # as a restart would
        headers = {"host": "localhost:8501", "accept": "text/html", "connection": "keep-alive"}
        scope = {"type": "http", "method": "GET", "scheme": "http", "path": path}
        scope |= {"client": ("127.0.0.1", 50000), "server": ("127.0.0.1", 8501)}
        scope["query_string"] = query.encode()
        scope["headers"] = [(k.encode(), v.encode()) for k, v in (headers | more).items()]
        sent = []

        async def send(message):
            sent.append(message)

        asyncio.run(gate.Gate(Response())(scope, None, send))
        return sent[0]["status"], Headers(raw=sent[0]["headers"])

    yield request
    gate.owners_token.cache_clear()


@pytest.mark.parametrize(
    ("accounts", "role"), [([1000], "owner"), ([0], "owner"), ([], "owner"), ([1001], "guest")]
)
def test_only_the_apps_own_account_gets_the_owners_cookie(accounts, role, get, monkeypatch):
    monkeypatch.setattr(gate, "TELLS_ACCOUNTS", True)
    monkeypatch.setattr(os, "getuid", lambda: 1000, raising=False)
    monkeypatch.setattr(gate, "accounts_connecting", lambda *_: accounts)
    assert get()[1]["set-cookie"].startswith(f"lightgcn_explorer_{role}")


def test_where_accounts_cannot_be_told_the_owner_needs_the_token(get, monkeypatch, tmp_path):
    monkeypatch.setattr(gate, "TELLS_ACCOUNTS", False)
    assert [get(query)[0] for query in ("", "token=wrong", "token=")] == [403] * 3
    assert "guest" in get(path="/_stcore/health", accept="*/*")[1]["set-cookie"]
    assert "guest" in get(via="a proxy")[1]["set-cookie"]

    status, headers = get(f"k=2&token={(tmp_path / 'token').read_text()}")
    assert (status, headers["location"]) == (303, "http://localhost:8501/?k=2")
    assert "Max-Age" in headers["set-cookie"]
    status, headers = get(cookie=headers["set-cookie"].partition(";")[0])
    assert (status, "_owner_" in headers["set-cookie"]) == (200, True)
    assert os.name == "nt" or (tmp_path / "token").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("origin", "is_let_in"), [("http://localhost:8501", True), ("http://elsewhere.test", False)]
)
def test_streamlit_never_sees_an_origin_that_it_would_look_up(origin, is_let_in, get):
    headers = [(b"host", b"localhost:8501"), (b"origin", origin.encode())]
    scope = {"type": "websocket", "headers": headers, "server": ("127.0.0.1", 8501)}
    seen = []

    async def streamlit(scope, *_):
        seen.append(Headers(scope=scope).get("origin"))

    async def send(message):
        seen.append(message["type"])

    asyncio.run(gate.Gate(streamlit)(scope, None, send))
    assert seen == [None if is_let_in else "websocket.close"]


def test_the_app_does_not_start_if_uploads_would_reach_the_disk(monkeypatch):
    asyncio.run(uploads.keep_off_the_disk())
    monkeypatch.setattr(uploads, "MultiPartParser", type("Unheeded", (), {}))
    monkeypatch.setattr(MultiPartParser, "spool_max_size", 1000)
    with pytest.raises(RuntimeError, match="to the disk"):
        asyncio.run(uploads.keep_off_the_disk())
