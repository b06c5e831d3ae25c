"""The `explain` command."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from explorer.cli.options import AsJson, Device
from explorer.cli.paths import RunFolder
from explorer.errors import InputError
from explorer.progress import terminal_progress

if TYPE_CHECKING:
    from explorer.explanation.scores import Explanation

REASONS_PRINTED = 5
HEADINGS = {
    "signals": "By signal",
    "history": "By history",
    "tags": "By what the item's vector is made of",
    "dimensions": "By dimension",
    "tastes": "By taste (r: how well the direction follows it)",
}


def explain(
    run: RunFolder,
    item: Annotated[str, typer.Option(metavar="ID", help="The item's id.")],
    more_items: Annotated[list[str] | None, typer.Argument(hidden=True, metavar="")] = None,
    user: Annotated[str | None, typer.Option(metavar="ID", help="The user's id.")] = None,
    history: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM...", help="In place of --user, a new user's items."),
    ] = None,
    without: Annotated[
        list[str] | None,
        typer.Option(metavar="ITEM", help="Take this out of the history. May be repeated."),
    ] = None,
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Say why an item is offered, and split its score into parts that sum to it."""
    from explorer.explanation import scores
    from explorer.runs.storage import open_run

    # An option takes one value, so the rest of `--history A B C` arrives as arguments.
    if more_items and not history:
        raise InputError(f'Unexpected "{more_items[0]}". Put --history or --without before ids.')
    if (user is None) == (not history):
        raise InputError("Give either --user or --history.")
    items = [*history, *(more_items or [])] if history else None
    with terminal_progress() as progress:
        progress.part("Opening the run").report()
        opened = open_run(run, device)
        progress.part("Splitting the score").report()
        why = scores.explain(opened, user, item, history=items, without=without or None)
    for note in why.notes:
        typer.echo(f"Note: {note}", err=True)
    print(_as_json(why) if as_json else "\n".join(_as_lines(why)))


def _as_json(why: "Explanation") -> str:
    from explorer.graph.nodes import node_key

    ids = {"user": why.graph.user_ids[why.user], "item": why.graph.item_ids[why.item]}
    paths = [
        {"nodes": [node_key(why.graph, node) for node in path.nodes], "weight": path.weight}
        for path in why.paths
    ]
    fields = {name: value for name, value in vars(why).items() if name not in ("graph", "traced")}
    return json.dumps(fields | ids | {"paths": paths}, default=lambda array: array.tolist())


def _as_lines(why: "Explanation") -> Iterator[str]:
    from explorer.explanation.paths import path_in_words
    from explorer.explanation.titles import short_title

    graph = why.graph
    yield f"{why.heading}\n{why.reason}"
    if why.because:
        yield "\nReasons (share of the paths' weight; how many of its users also have the item)"
    for reason in why.because[:REASONS_PRINTED]:
        counts = f"{reason['also']:,} of {reason['users']:,}"
        title = short_title(graph, graph.item_index(reason["item"]))
        yield f"{reason['share']:>10.1%}  {counts:>12}  {title}"
    for split, terms in why.splits().items():
        is_grouped = split == "history" and why.is_grouped
        yield "\nBy group of the history" if is_grouped else f"\n{HEADINGS[split]}"
        yield from (f"{share:>+z10.4f}  {name}" for name, share in terms)
    if why.by_layers is not None:
        yield "\nBy layer pair (rows: the user's layer; columns: the item's)"
        yield "   " + "".join(f"{layer:>10}" for layer in range(len(why.by_layers)))
        for layer, row in enumerate(why.by_layers):
            yield f"{layer:>3}" + "".join(f"{share:>+z10.4f}" for share in row)
    yield f"\n{why.paths_heading} A path's weight is no part of the score."
    for path in why.paths:
        yield f"{path.weight:>10.3g}  {path_in_words(graph, path)}"
