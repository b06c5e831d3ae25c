"""The command line. Commands import the engine inside their bodies, so that --help is quick."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import typer

from explorer.cli.help import Command
from explorer.cli.options import takes_plugins
from explorer.errors import InputError, Note, explaining_out_of_memory

BAD_INPUT = 2
HELP = ["-h", "--help"]

# Each is the function of that name in the module of that name.
COMMANDS = [
    "app",
    "inspect",
    "train",
    "compare",
    "recommend",
    "similar",
    "explain",
    "export",
    "runs",
    "simulate",
]

program = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": HELP, "max_content_width": 100},
)
for _name in COMMANDS:
    _command = takes_plugins(getattr(import_module(f"{__name__}.{_name}"), _name))
    _summary = (_command.__doc__ or "").split("\n")[0]  # Typer would shorten it otherwise.
    program.command(_name, cls=Command, short_help=_summary)(_command)


@program.callback()
def _describe() -> None:
    """See how graph recommenders work, and train them. With no command, the app opens."""


def main(words: list[str] | None = None) -> None:
    if words is None:  # We own the process, so we may tune its garbage collector.
        words = sys.argv[1:]
        # Looking for garbage among torch's objects, as they are made and at exit, takes a second.
        gc.set_threshold(2000, 10, 1000)
        atexit.register(gc.freeze)
    leading = 0
    while words[leading : leading + 1] == ["--plugin"] and len(words) > leading + 1:
        leading += 2
    words = [*words[leading:], *words[:leading]]  # --plugin may also come before the command.
    if not words or (words[0].startswith("-") and words[0] not in HELP):
        words = ["app", *words]
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would write cp1252 to a file, and to NUL, which passes for a terminal.
            # Unflushed lines would meet a closed pipe only at exit, too late to end quietly.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace", line_buffering=True)
    try:
        with _printing_notes(), explaining_out_of_memory():
            program(words, prog_name="lightgcn-explorer")
    except (InputError, OSError) as error:  # An OSError may be a full disk or a locked folder.
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)


@contextmanager
def _printing_notes() -> Iterator[None]:
    def show(message: Warning | str, category: type[Warning], *where: Any) -> None:
        if issubclass(category, Note):
            print(f"Note: {message}", file=sys.stderr)
        else:
            usual(message, category, *where)

    with warnings.catch_warnings(action="always", category=Note):
        usual, warnings.showwarning = warnings.showwarning, show  # type: ignore[assignment]
        yield
