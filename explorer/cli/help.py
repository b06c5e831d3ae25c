"""How `--help` is laid out: a command's own options first, and those of its data apart."""

import re
from typing import Any

from typer.core import TyperCommand

_PLAINER = {r"<(str|list\[str\])>": "TEXT", r"<(int|float)[^>]*>": "N", r"<(.*\|.*)>": r"\1"}


class Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        arguments = (each for each in self.params if each.param_type_name == "argument")
        return [*(each.metavar for each in arguments if each.metavar), "[OPTIONS]"]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[tuple[str, str]]] = {}
        for each in self.get_params(ctx):
            if record := each.get_help_record(ctx):
                name, meaning = record
                for pattern, plain in _PLAINER.items():
                    name = re.sub(pattern, plain, name)
                title = getattr(each, "rich_help_panel", None) or "Options"
                if each.param_type_name == "argument":
                    title, name = "Arguments", each.metavar or name
                sections.setdefault(title, []).append((name, meaning))
        for title, records in sections.items():
            with formatter.section(title):
                formatter.write_dl(records, col_max=26)
