"""The command line. Commands import the engine inside their bodies, so that --help is quick."""

import sys

import typer

from explorer.errors import InputError

BAD_INPUT = 2

program = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)


def main() -> None:
    try:
        program(prog_name="lightgcn-explorer")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
