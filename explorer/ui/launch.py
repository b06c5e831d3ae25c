"""Starting the app. Nothing heavy is imported here, so that the server answers at once."""

import gc
import importlib
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import streamlit as st
from starlette.formparsers import MultiPartParser
from streamlit import net_util

from explorer.errors import InputError
from explorer.locations import bundled
from explorer.ui import hosting, starting

EVERY_INTERFACE = ("0.0.0.0", "::")
_importing, _imported = threading.Lock(), threading.Event()

# Streamlit would ask outside hosts for this machine's addresses, to print them and to check
# origins. It has no setting against that.
net_util.get_external_ip = net_util.get_internal_ip = lambda: None  # type: ignore[assignment]


def main() -> None:
    """One run of the app's script."""
    if hosting.is_shared():
        MultiPartParser.spool_max_size = 0  # or else a large upload would pass through the disk
    if not _imported.is_set():
        starting.show()
        _import_engine()
        st.rerun()
    from explorer.ui import frame

    frame.show()


def serve(host: str, port: int | None, open_browser: bool, scheduler: str | None) -> None:
    """Serve the app until interrupted. Without a port, the first free one from 8501 is used."""
    _check_address(host, port)
    hosting.scheduler = scheduler

    @asynccontextmanager
    async def announce(_: st.App) -> AsyncIterator[None]:
        name = "localhost" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
        url = f"http://{name}:{st.get_option('server.port')}"
        print(f"LightGCN Explorer is at {url} (Ctrl-C stops it)", file=sys.stderr, flush=True)
        if hosting.is_shared():
            print("Other machines can reach it. Nothing is saved to disk.", file=sys.stderr)
        threading.Thread(target=_import_engine, daemon=True).start()
        if open_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        yield

    st.App(main, lifespan=announce).run(config=options(host, port))


def options(host: str, port: int | None) -> dict[str, Any]:
    """Streamlit's options: those of config.toml, whatever the working folder, and the address."""
    chosen = _flatten(tomllib.loads((bundled(".streamlit") / "config.toml").read_text("utf-8")))
    # A class reaches the host by names that it cannot know.
    hosts = [*chosen["server.allowedHosts"], host] if hosting.is_loopback(host) else ["*"]
    chosen |= {
        "server.address": host,
        "server.allowedHosts": hosts,
        "server.headless": True,
        "logger.hideWelcomeMessage": True,
        "logger.level": "warning",
    }
    return chosen if port is None else chosen | {"server.port": port}


def _import_engine() -> None:
    """Import in one thread at a time, as some libraries inspect others that are half imported."""
    with _importing:
        if not _imported.is_set():
            gc.disable()  # collecting while torch's many objects are made only costs time
            try:
                importlib.import_module("explorer.ui.frame")
                importlib.import_module("explorer.ui.pages.explore.page")
                _imported.set()
            finally:
                gc.freeze()
                gc.enable()


def _check_address(host: str, port: int | None) -> None:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port or 0), family=family).close()
    except OSError as error:
        where = host if port is None else f"{host}, port {port}"
        raise InputError(f"The app cannot listen on {where}: {error.strerror}.") from error


def _flatten(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        is_table = isinstance(value, dict)
        flat |= _flatten(value, f"{prefix}{key}.") if is_table else {prefix + key: value}
    return flat
