"""The `explain` command."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.cli.options import AsJson, Device
from explorer.cli.paths import RunFolder
from explorer.errors import InputError
from explorer.progress import terminal_progress

if TYPE_CHECKING:
    from explorer.explanation.scores import Explanation, Term

TERMS_PRINTED = 8
REASONS_PRINTED = 5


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
    print(json.dumps(_as_json(why)) if as_json else "\n".join(_as_lines(why)))


def _as_json(why: "Explanation") -> dict[str, Any]:
    from explorer.graph.nodes import node_key

    return {
        "user": why.graph.user_ids[why.user],
        "item": why.graph.item_ids[why.item],
        "score": why.score,
        "reason": why.reason,
        "because": why.because,
        "flows": why.flows,
        "by_group": why.by_group,
        "by_layers": None if why.by_layers is None else why.by_layers.tolist(),
        "by_signal": why.by_signal,
        "by_signal_and_history": why.by_signal and why.by_signal_and_history,
        "by_history": why.by_history,
        "by_friend": why.by_friend,
        "by_tag": why.by_tag,
        "by_item": why.by_item,
        "own": why.own,
        "by_dimension": None if why.by_dimension is None else why.by_dimension.tolist(),
        "by_taste": None if why.by_taste is None else dict(why.by_taste),
        "path_count": why.path_count,
        "path_weight": why.path_weight,
        "paths": [
            {"nodes": [node_key(why.graph, node) for node in path.nodes], "weight": path.weight}
            for path in why.paths
        ],
        "notes": why.notes,
    }


def _as_lines(why: "Explanation") -> Iterator[str]:
    from explorer.explanation.paths import path_in_words
    from explorer.explanation.scores import largest_terms
    from explorer.graph.nodes import user_name

    graph = why.graph
    yield f"Score of {graph.titles[why.item]} for {user_name(graph, why.user)}: {why.score:.4f}"
    yield why.reason
    if why.through_links:
        yield why.through_links
    if why.because:
        yield "\nReasons (share of the paths' weight; how many of its users also have the item)"
    for reason in why.because[:REASONS_PRINTED]:
        counts = f"{reason['also']:,} of {reason['users']:,}"
        title = graph.titles[graph.item_index(reason["item"])]
        yield f"{reason['share']:>10.1%}  {counts:>12}  {title}"
    if why.by_signal:
        yield from _table("By signal", list(why.by_signal.items()))
    if why.has_long_history:
        yield from _table("By group of the history", why.group_terms())
    elif why.by_history is not None:
        title = "By history item" + " and friend" * bool(why.by_friend)
        yield from _table(title, why.history_terms(TERMS_PRINTED))
    if why.by_tag:
        yield from _table("By what the item's vector is made of", why.tag_terms(TERMS_PRINTED))
    if why.by_layers is not None:
        yield "\nBy layer pair (rows: the user's layer; columns: the item's)"
        yield "   " + "".join(f"{layer:>10}" for layer in range(len(why.by_layers)))
        for layer, row in enumerate(why.by_layers):
            yield f"{layer:>3}" + "".join(f"{share:>+z10.4f}" for share in row)
    if why.by_dimension is not None:
        terms = [(f"Dimension {n}", share) for n, share in enumerate(why.by_dimension, start=1)]
        yield from _table("By dimension", largest_terms(terms, TERMS_PRINTED))
    if why.by_taste:
        yield from _table("By taste (r: how well the direction follows it)", why.by_taste)
    yield f"\n{why.paths_heading} A path's weight is no part of the score."
    for path in why.paths:
        yield f"{path.weight:>10.3g}  {path_in_words(graph, path)}"


def _table(title: str, terms: "list[Term]") -> Iterator[str]:
    yield f"\n{title}"
    yield from (f"{share:>+z10.4f}  {name}" for name, share in terms)
