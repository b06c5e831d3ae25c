"""The command line. Commands import the engine inside their bodies, so that --help is quick."""

import io
import sys
from importlib import import_module

import typer

from explorer.errors import InputError

BAD_INPUT = 2
HELP = ["-h", "--help"]

# Each is the function of that name in the module of that name.
COMMANDS = [
    "app",
    "inspect",
    "train",
    "recommend",
    "compare",
    "runs",
    "export",
    "explain",
    "simulate",
]

program = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": HELP},
)
for _name in COMMANDS:
    program.command(_name)(getattr(import_module(f"{__name__}.{_name}"), _name))


@program.callback()
def _describe() -> None:
    """See how graph recommenders work, and train them. With no command, the app opens."""


def main(words: list[str] | None = None) -> None:
    words = sys.argv[1:] if words is None else words
    if not words or (words[0].startswith("-") and words[0] not in HELP):
        words = ["app", *words]
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # Windows would write cp1252. Unflushed lines would meet a closed pipe only at exit, too
        # late for Typer to end quietly.
        sys.stdout.reconfigure(encoding="utf-8", line_buffering=True)
    try:
        program(words, prog_name="lightgcn-explorer")
    except (InputError, OSError) as error:  # the latter, such as a full disk or a locked folder
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
