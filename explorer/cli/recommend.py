"""The `recommend` command."""

import json
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.cli.lists import Category, Exclude, FilterOption, Only, Out, Top, deliver, filters
from explorer.cli.options import AsJson, Device, Scheduler
from explorer.cli.paths import RunFolder, check_outputs, files_of_run, path_option
from explorer.errors import InputError
from explorer.progress import SILENT, terminal_progress

if TYPE_CHECKING:
    import pandas as pd

MOST_PARTITIONS = 1000  # each is a task, and may be a file


def recommend(
    run: RunFolder,
    more_items: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    user: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="May be repeated. Without it, every user."),
    ] = None,
    history: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM...", help="A new user's items; with --user, today's basket."),
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM", help="What if --user had not chosen it? May be repeated."),
    ] = None,
    new_items: Annotated[
        Path | None,
        path_option("FILE", "Items to place by their features (PinSage)."),
    ] = None,
    top: Top = 10,
    exclude: Exclude = None,
    only: Only = None,
    category: Category = None,
    filter_option: FilterOption = None,
    allow_repeats: Annotated[
        bool, typer.Option("--allow-repeats", help="Users may be offered items that they have.")
    ] = False,
    out: Out = None,
    scheduler: Scheduler = None,
    partitions: Annotated[
        int | None,
        typer.Option(
            min=1, max=MOST_PARTITIONS, metavar="N", help="With --scheduler: blocks of users."
        ),
    ] = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """List the top items for some users, for every user, or for a new one."""
    from explorer.formats.exports import check_table, format_of

    # An option takes one value, so the rest of `--history A B C` arrives as arguments.
    if more_items and not history:
        raise InputError(f'Unexpected "{more_items[0]}". Put --user or --history before ids.')
    asked = user or history or new_items
    if new_items and (user or history or allow_repeats):
        raise InputError("--new-items does not go with --user, --history or --allow-repeats.")
    if without and (allow_repeats or len(user or ()) + bool(history) != 1):
        raise InputError("--without goes with one --user or a --history, and no --allow-repeats.")
    if partitions and scheduler is None:
        raise InputError("--partitions goes with --scheduler.")
    if out:
        check_outputs(out, inputs=[new_items, *(exclude or ()), *(only or ()), *files_of_run(run)])
    chosen = filters(exclude, only, category, filter_option) | (
        {"allow_repeats": True} if allow_repeats else {}
    )
    if not asked:
        _for_everyone(run, top, chosen, out, scheduler, partitions, device, as_json)
        return
    if out:
        check_table(format_of(out))
    if scheduler is not None:
        print("Note: a few lists need no cluster, so they are made here.", file=sys.stderr)
    from explorer.runs import serving
    from explorer.runs.storage import open_run

    items = [*history, *(more_items or [])] if history else None
    with terminal_progress("Ranking") as progress:
        if new_items:
            from explorer.runs.new_items import neighbours_of_new_items, read_new_items

            table = neighbours_of_new_items(
                open_run(run, device), read_new_items(new_items), top, **chosen
            )
        else:
            table = serving.recommend(
                open_run(run, device),
                user,
                top,
                history=items,
                without=without,
                **chosen,
                watch=progress,
            )
    _note_bases(set(table["basis"].unique()))
    one_list = len(user) == 1 if user else items is not None
    deliver(table, "recommendations", out, as_json, one_list)


def _for_everyone(
    folder: Path,
    top: int,
    chosen: dict[str, Any],
    out: Path | None,
    scheduler: str | None,
    partitions: int | None,
    device: str,
    as_json: bool,
) -> None:
    """Each piece of the table is passed on as it is made, so that memory does not grow with it."""
    from explorer.cluster import executor_for
    from explorer.formats.exports import (
        check_folder_destination,
        check_table,
        csv_text,
        format_of,
        write_partitions,
        write_pieces,
        writing,
    )
    from explorer.runs.serving import everyones_lists, is_ascii
    from explorer.runs.storage import open_run
    from explorer.runs.workers import Workers

    on_cluster = scheduler is not None
    as_folder = on_cluster and out is not None and out.suffix.lower() not in (".csv", ".xlsx")
    if out and as_folder:
        check_folder_destination(out)
    elif out:
        check_table(format_of(out))
    run, bases = open_run(folder, "cpu" if on_cluster else device), set[str]()

    def shown(pieces: Iterator["pd.DataFrame"]) -> Iterator["pd.DataFrame"]:
        printed = 0
        for number, piece in enumerate(pieces):
            bases.update(piece["basis"].unique())
            if as_json:
                records = json.dumps(piece.to_dict("records"))[1:-1]
                before = ", " * bool(printed and records) if number else '{"recommendations": ['
                print(before + records, end="")
            elif not out:
                print(csv_text(piece, header=not number), end="")
            printed += len(piece)
            yield piece
        print("]}\n" * as_json, end="")

    is_printed = (as_json or not out) and sys.stdout.isatty()  # it would run into the bar
    bar = nullcontext(SILENT) if is_printed else terminal_progress("Ranking")
    with executor_for(scheduler, device) as executor, bar as progress:
        rows, pieces = everyones_lists(
            run,
            top,
            progress,
            Workers(executor, device, partitions) if on_cluster else None,
            **chosen,
        )
        if out and as_folder:
            write_partitions(enumerate(shown(pieces)), out)
        elif out:
            check_table(format_of(out), rows)
            with writing(out) as file:
                write_pieces(shown(pieces), file, format_of(out), is_ascii(run))
        else:
            deque(shown(pieces), maxlen=0)
    _note_bases(bases)
    if out:
        place = f"the folder {out}" if as_folder else out
        print(f"Wrote {rows:,} recommendations to {place}", file=sys.stderr)


def _note_bases(bases: set[str]) -> None:
    from explorer.runs.serving import BASES

    for basis in sorted(bases - {"model"}):
        kind = "rows" if basis == "repeat" else "lists"
        print(f'Note: {kind} marked "{basis}" are {BASES[basis]}.', file=sys.stderr)
