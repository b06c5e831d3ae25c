"""The `app` command, which is also what runs when no command is named."""

import os
import signal
import sys
import threading
from typing import Annotated

import typer

from explorer.cli.options import Device, Scheduler
from explorer.cli.paths import typed_path
from explorer.errors import InputError


def app(
    data: Annotated[
        str | None,
        typer.Argument(metavar="[DATA]", help="A file, an example's name or a run's folder."),
    ] = None,
    items: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table of items: titles and categories.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="By default, the first free one from 8501.")
    ] = None,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS", help="The address to listen on. Use 0.0.0.0 to serve a class."
        ),
    ] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
    device: Device = "auto",
    scheduler: Scheduler = None,
    until_input_ends: Annotated[bool, typer.Option("--until-input-ends", hidden=True)] = False,
) -> None:
    """Open the app in a browser, on DATA if it is given."""
    from explorer.ui.launch import serve

    if device != "auto":
        os.environ["EXPLORER_DEVICE"] = device  # which local Dask workers inherit too
    if os.environ.get("EXPLORER_DEVICE", "") not in ("", "auto", "cpu"):
        from explorer.kernels.devices import choose_device

        choose_device(device)  # refuse now, and not at each visitor's first training
    if items and not data:
        raise InputError("--items goes with DATA.")
    address = _address_of(data, items, host) if data else {}
    if until_input_ends:  # as `explorer.app` asks
        threading.Thread(target=_stop_when_input_ends, daemon=True).start()
    serve(host, port, not no_browser, scheduler, address)


def _address_of(data: str, items: str | None, host: str) -> dict[str, str]:
    from explorer.runs.storage import MANIFEST, open_run
    from explorer.ui.hosting import is_loopback
    from explorer.ui.opening import add_to_workspace

    if not is_loopback(host):
        raise InputError("With --host, every visitor has an empty workspace, so leave out DATA.")
    is_run = (typed_path(data) / MANIFEST).is_file()
    return add_to_workspace(open_run(typed_path(data)) if is_run else data, items)


def _stop_when_input_ends() -> None:
    os.read(sys.stdin.fileno(), 1)
    signal.raise_signal(signal.SIGINT)
