"""Another account on the same machine reaches loopback too, and is a guest."""

import asyncio
import os
import socket
import sys

import pytest

from explorer.ui import gate, hosting


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux tells whose a socket is")
def test_a_connection_is_traced_to_its_account():
    with socket.create_server(("127.0.0.1", 0)) as server:
        port = server.getsockname()[1]
        with socket.create_connection(("127.0.0.1", port)) as client:
            assert gate.accounts_connecting(client.getsockname()[1], port) == [os.getuid()]
        assert gate.accounts_connecting(port, port) == []


@pytest.mark.parametrize(
    ("accounts", "role"), [([1000], "owner"), ([0], "owner"), ([], "owner"), ([1001], "guest")]
)
def test_only_the_apps_own_account_gets_the_owners_cookie(accounts, role, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: 1000, raising=False)
    monkeypatch.setattr(gate, "accounts_connecting", lambda *_: accounts)
    monkeypatch.setattr(hosting, "listens_on_loopback", lambda: True)
    monkeypatch.setattr(hosting, "is_gated", False)  # so that it is put back
    headers = {"host": "localhost:8501", "accept": "text/html", "connection": "keep-alive"}
    scope = {"type": "http", "method": "GET", "scheme": "http", "path": "/"}
    scope |= {"client": ("127.0.0.1", 50000), "server": ("127.0.0.1", 8501)}
    scope["headers"] = [(name.encode(), value.encode()) for name, value in headers.items()]
    sent = {}

    async def page(_, __, send):
        await send({"type": "http.response.start", "headers": []})

    async def send(message):
        sent.update(message["headers"])

    asyncio.run(gate.Gate(page)(scope, None, send))
    assert sent[b"set-cookie"].startswith(f"lightgcn_explorer_{role}".encode())
