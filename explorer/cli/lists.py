"""The filters and the output code that `recommend` and `similar` share."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.cli.paths import path_option

if TYPE_CHECKING:
    import pandas as pd

Top = Annotated[int, typer.Option(metavar="N", help="Items in each list.")]
Out = Annotated[Path | None, path_option("FILE", "Write a .csv, .xlsx or .parquet file.")]
Exclude = Annotated[list[Path] | None, path_option("FILE", "Items never to offer: a list of ids.")]
Only = Annotated[list[Path] | None, path_option("FILE", "The only items to offer, likewise.")]
Category = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Offer only items of this category. May be repeated."),
]
FilterOption = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="How to read those files, such as item-column=sku."),
]


def filters(
    exclude: list[Path] | None,
    only: list[Path] | None,
    category: list[str] | None,
    choices: list[str] | None = None,
) -> dict[str, Any]:
    files = {"exclude": with_choices(exclude, choices), "only": with_choices(only, choices)}
    return {name: each or None for name, each in {**files, "category": category}.items()}


def with_choices(paths: list[Path] | None, choices: list[str] | None) -> list[Any]:
    """Files of lists or of ids, each with the options that were given for reading it."""
    from explorer.formats.files import File

    if not choices:
        return paths or []
    return [replace(File.open(path), choices=tuple(choices)) for path in paths or ()]


def deliver(
    table: "pd.DataFrame", rows: str, out: Path | None, as_json: bool, one_list: bool
) -> None:
    """Print or write the table. `rows` is the plural noun for its rows, and their key in JSON."""
    from explorer.formats.exports import table_bytes, write_table

    if out:
        write_table(table, out)
        print(f"Wrote {len(table):,} {rows} to {out}", file=sys.stderr)
    if as_json:
        print(json.dumps({rows: table.to_dict("records")}))
    elif not out and one_list:
        shown = table.iloc[:, 1:]
        if "basis" in shown and not (shown["basis"] == "repeat").any():
            shown = shown.drop(columns="basis")
        text = shown.to_string(index=False, float_format="%.4f")
        print(text if len(table) else "No item is left to offer.")
    elif not out:
        print(table_bytes(table).decode("utf-8-sig"), end="")
