"""The `app` command, which is also what runs when no command is named."""

import os
import signal
import threading
from contextlib import suppress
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
    parent: Annotated[int | None, typer.Option(hidden=True)] = None,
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
    if parent:
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()
    serve(host, port, not no_browser, scheduler, address)


def _address_of(data: str, items: str | None, host: str) -> dict[str, str]:
    from explorer.formats.options import ChoiceNeeded
    from explorer.runs.storage import MANIFEST, open_run
    from explorer.ui.hosting import is_loopback
    from explorer.ui.opening import add_to_workspace

    if not is_loopback(host):
        raise InputError("With --host, every visitor has an empty workspace, so leave out DATA.")
    is_run = (typed_path(data) / MANIFEST).is_file()
    try:
        return add_to_workspace(open_run(typed_path(data)) if is_run else data, items)
    except ChoiceNeeded as error:
        raise InputError(f"{error} In the app, choose by uploading it under Data.") from error


def _end_with(parent: int) -> None:
    """An app from `explorer.app` must not outlive its caller, even one that is killed."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    signal.raise_signal(signal.SIGTERM)
