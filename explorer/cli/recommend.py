"""The `recommend` command."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from explorer.cli.options import AsJson, Device
from explorer.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def recommend(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A saved run's folder.")],
    more_items: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="One user. Without it, every user.")
    ] = None,
    history: Annotated[
        list[str] | None, typer.Option(metavar="ITEM...", help="The items of a new user.")
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="Items in each list.")] = 10,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a .csv, .xlsx or .parquet file.")
    ] = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """List the top items for one user, for every user, or for a new one."""
    # An option takes one value, so the rest of `--history A B C` arrives as arguments.
    if more_items and not history:
        raise InputError(f'Unexpected "{more_items[0]}". Put --user or --history before ids.')
    from explorer.cli.progress import progress_bar
    from explorer.runs import serving
    from explorer.runs.storage import open_run

    items = [*history, *(more_items or [])] if history else None
    with progress_bar() as advance:
        advance("Ranking", 0, None)
        table = serving.recommend(open_run(run, device), user, top, history=items)
    for basis in sorted(set(table["basis"].unique()) - {"model"}):
        print(f'Note: lists marked "{basis}" are {serving.BASES[basis]}.', file=sys.stderr)
    _deliver(table, out, as_json, one_list=user is not None or items is not None)


def _deliver(table: "pd.DataFrame", out: Path | None, as_json: bool, one_list: bool) -> None:
    from explorer.runs.tables import table_bytes, write_table

    if out:
        write_table(table, out)
        print(f"Wrote {len(table):,} recommendations to {out}", file=sys.stderr)
    if as_json:
        print(json.dumps({"recommendations": table.to_dict("records")}))
    elif not out and one_list:
        shown = table.drop(columns=["user", "basis"]).to_string(index=False, float_format="%.4f")
        print(shown if len(table) else "This user has every item already.")
    elif not out:
        print(table_bytes(table).decode("utf-8-sig"), end="")
