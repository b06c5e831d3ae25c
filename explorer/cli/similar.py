"""The `similar` command."""

from typing import Annotated

import typer

from explorer.cli.lists import Category, Exclude, FilterOption, Only, Out, Top, deliver, filters
from explorer.cli.options import AsJson, Device
from explorer.cli.paths import RunFolder, check_outputs, files_of_run
from explorer.progress import terminal_progress


def similar(
    run: RunFolder,
    item: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="May be repeated. Without it, every item."),
    ] = None,
    top: Top = 10,
    exclude: Exclude = None,
    only: Only = None,
    category: Category = None,
    filter_option: FilterOption = None,
    out: Out = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """List the nearest items to one item, or to every item."""
    from explorer.runs import similar
    from explorer.runs.storage import open_run

    check_outputs(out, inputs=[*(exclude or ()), *(only or ()), *files_of_run(run)])
    chosen = filters(exclude, only, category, filter_option)
    with terminal_progress("Ranking") as progress:
        table = similar.similar(open_run(run, device), item, top, **chosen, watch=progress)
    deliver(table, "neighbours", out, as_json, one_list=len(item or ()) == 1)
