"""The `app` command, which is also what runs when no command is named."""

import os
from typing import Annotated

import typer

from explorer.cli.options import Device, Scheduler


def app(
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
) -> None:
    """Open the app in a browser."""
    from explorer.ui.launch import serve

    if device != "auto":
        os.environ["EXPLORER_DEVICE"] = device  # which local Dask workers inherit too
    if os.environ.get("EXPLORER_DEVICE", "") not in ("", "auto", "cpu"):
        from explorer.kernels.devices import choose_device

        choose_device(device)  # refuse now, and not at each visitor's first training
    serve(host, port, not no_browser, scheduler)
