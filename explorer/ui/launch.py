"""Starting the app. Nothing heavy is imported here, so that the server answers at once."""

import gc
import importlib
import os
import socket
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlencode

import streamlit as st
from starlette.middleware import Middleware
from streamlit.runtime.scriptrunner import get_script_run_ctx

from explorer.errors import InputError
from explorer.locations import bundled
from explorer.ui import feeds, hosting, starting
from explorer.ui.gate import Gate, owners_token
from explorer.ui.rerun_queue import RerunQueue
from explorer.ui.uploads import Uploads, keep_off_the_disk

EVERY_INTERFACE = ("0.0.0.0", "::")
_importing, _imported = threading.Lock(), threading.Event()
_query: dict[str, str] = {}


def main() -> None:
    """One run of the app's script."""
    if not _imported.is_set():
        starting.show()
        _import_engine()
        st.rerun()
    from explorer.ui import frame

    frame.show()


def serve(
    host: str,
    port: int | None,
    open_browser: bool,
    scheduler: str | None,
    address: Mapping[str, str] = {},
) -> None:
    """Serve the app until interrupted. Without a port, the first free one from 8501 is used.

    `address` is the query of the link that is printed and opened.
    """
    _check_address(host, port)
    if not hosting.is_loopback(host):
        # A job's threads wait for each other at every operation, which is slow on shared cores.
        os.environ.setdefault("OMP_NUM_THREADS", str(max(1, (os.cpu_count() or 1) // 4)))
    hosting.scheduler = scheduler
    _query.update(address)
    chosen = options(host, port) | {"server.headless": not open_browser}
    st.App(main, **server_parts()).run(config=chosen)


def server_parts() -> dict[str, Any]:
    """The arguments of `st.App`, for the command and for `streamlit run` alike."""
    return {
        "lifespan": _announce,
        "middleware": [Middleware(Gate), Middleware(Uploads), Middleware(RerunQueue)],
        "routes": [feeds.ROUTE],
        "on_script_error": _carry_on,
    }


def options(host: str, port: int | None) -> dict[str, Any]:
    """Streamlit's options: those of config.toml, whatever the working folder, and the address."""
    chosen = _flatten(tomllib.loads((bundled(".streamlit") / "config.toml").read_text("utf-8")))
    chosen |= {"server.address": host, "logger.level": "warning"}
    return chosen if port is None else chosen | {"server.port": port}


@asynccontextmanager
async def _announce(_: st.App) -> AsyncIterator[None]:
    host = st.get_option("server.address") or EVERY_INTERFACE[0]
    name = "localhost" if host in EVERY_INTERFACE else f"[{host}]" if ":" in host else host
    url = f"http://{name}:{st.get_option('server.port')}"
    if token := owners_token():
        _query["token"] = token
    if _query:
        url += f"/?{urlencode(_query)}"
    print(f"LightGCN Explorer is at {url} (Ctrl-C stops it)", file=sys.stderr, flush=True)
    if not hosting.listens_on_loopback():
        outside = url.replace("localhost", socket.gethostname())
        print(
            f"Other machines can reach it, at {outside}. Nothing is saved to disk.", file=sys.stderr
        )
    await keep_off_the_disk()
    threading.Thread(target=_import_and_sweep, daemon=True).start()
    if not st.get_option("server.headless"):
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
    yield


def _carry_on(_: Exception) -> bool:
    """A failure in a callback would leave the page blank. Streamlit has logged it."""
    run = get_script_run_ctx()
    if not (run and _imported.is_set()) or run.has_script_started:
        return False
    st.toast("That failed unexpectedly. See the app's log.")
    main()
    return True


def _import_and_sweep() -> None:
    _import_engine()
    from explorer.workspace.visitors import VISITORS

    VISITORS.keep_sweeping()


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
