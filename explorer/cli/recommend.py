"""The `recommend` command."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from explorer.cli.options import AsJson, Device, Scheduler
from explorer.cli.paths import RunFolder, check_outputs, files_of_run, path_option
from explorer.cli.progress import progress_bar
from explorer.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def recommend(
    run: RunFolder,
    more_items: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    user: Annotated[
        str | None, typer.Option(metavar="ID", help="One user. Without it, every user.")
    ] = None,
    history: Annotated[
        list[str] | None, typer.Option(metavar="ITEM...", help="The items of a new user.")
    ] = None,
    new_items: Annotated[
        Path | None,
        path_option("FILE", "Items to place by their features (PinSage)."),
    ] = None,
    top: Annotated[int, typer.Option(metavar="N", help="Items in each list.")] = 10,
    out: Annotated[
        Path | None, path_option("FILE", "Write a .csv, .xlsx or .parquet file.")
    ] = None,
    scheduler: Scheduler = None,
    partitions: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="With --scheduler: parts of the graph.")
    ] = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """List the top items for one user, for every user, or for a new one."""
    # An option takes one value, so the rest of `--history A B C` arrives as arguments.
    if more_items and not history:
        raise InputError(f'Unexpected "{more_items[0]}". Put --user or --history before ids.')
    asked = [choice for choice in (user, history, new_items) if choice is not None]
    if len(asked) > 1:
        raise InputError("Give only one of --user, --history and --new-items.")
    if partitions and scheduler is None:
        raise InputError("--partitions goes with --scheduler.")
    if out:
        check_outputs(out, inputs=[new_items, *files_of_run(run)])
    if scheduler is not None and not asked:
        _on_cluster(run, top, out, scheduler, partitions, device, as_json)
        return
    if scheduler is not None:
        print("Note: one list needs no cluster, so it is made here.", file=sys.stderr)
    from explorer.runs import serving
    from explorer.runs.storage import open_run

    items = [*history, *(more_items or [])] if history else None
    with progress_bar() as advance:
        advance("Ranking", 0, None)
        if new_items:
            from explorer.runs.new_items import neighbours_of_new_items, read_new_items

            table = neighbours_of_new_items(open_run(run, device), read_new_items(new_items), top)
        else:
            table = serving.recommend(
                open_run(run, device),
                user,
                top,
                history=items,
                watch=lambda done: advance("Ranking", done, 1),
            )
    _deliver(table, out, as_json, one_list=user is not None or items is not None)


def _on_cluster(
    folder: Path,
    top: int,
    out: Path | None,
    scheduler: str,
    partitions: int | None,
    device: str,
    as_json: bool,
) -> None:
    """Every user's list. Parquet is written as a folder of parts, each as it arrives."""
    import pandas as pd

    from explorer.cluster import executor_for
    from explorer.formats.parquet_folder import check_folder_destination, write_partitions
    from explorer.runs.partitioned import Partitioned, require_partitionable
    from explorer.runs.storage import open_run

    as_folder = out is not None and out.suffix.lower() not in (".csv", ".xlsx")
    if out and as_folder:
        check_folder_destination(out)
    run = open_run(folder, "cpu")
    require_partitionable(run)
    with executor_for(scheduler) as executor, progress_bar() as advance:
        blocks = Partitioned(run, executor, partitions, device, advance).recommendations(top)
        tables = dict(blocks) if as_json or not as_folder else {}
        if out and as_folder:
            rows = write_partitions(tables.items() or blocks, out)
    if as_folder:
        print(f"Wrote {rows:,} recommendations to the folder {out}", file=sys.stderr)
    if tables:
        table = pd.concat([tables[number] for number in sorted(tables)], ignore_index=True)
        _deliver(table, None if as_folder else out, as_json, one_list=False)


def _deliver(table: "pd.DataFrame", out: Path | None, as_json: bool, one_list: bool) -> None:
    from explorer.formats.exports import table_bytes, write_table
    from explorer.runs.serving import BASES

    for basis in sorted(set(table["basis"].unique()) - {"model"}):
        print(f'Note: lists marked "{basis}" are {BASES[basis]}.', file=sys.stderr)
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
