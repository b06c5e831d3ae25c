"""The `app` command, which is also what runs when no command is named."""

from typing import Annotated

import typer

from explorer.cli.options import Scheduler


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
    scheduler: Scheduler = None,
) -> None:
    """Open the app in a browser."""
    from explorer.ui.launch import serve

    serve(host, port, not no_browser, scheduler)
