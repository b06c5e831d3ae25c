"""The `explain` command."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from explorer.cli.options import AsJson, Device
from explorer.cli.paths import RunFolder
from explorer.progress import progress_bar

if TYPE_CHECKING:
    from explorer.explanation.scores import Explanation, Term

TERMS_PRINTED = 8


def explain(
    run: RunFolder,
    user: Annotated[str, typer.Option(metavar="ID", help="The user's id.")],
    item: Annotated[str, typer.Option(metavar="ID", help="The item's id.")],
    device: Device = "auto",
    as_json: AsJson = False,
) -> None:
    """Split one item's score for one user into parts that sum to it."""
    from explorer.explanation import scores
    from explorer.runs.storage import open_run

    with progress_bar() as advance:
        advance("Opening the run", 0, None)
        opened = open_run(run, device)
        advance("Splitting the score", 0, None)
        why = scores.explain(opened, user, item)
    for note in why.notes:
        typer.echo(f"Note: {note}", err=True)
    print(json.dumps(_as_json(why)) if as_json else "\n".join(_as_lines(why)))


def _as_json(why: "Explanation") -> dict[str, Any]:
    from explorer.graph.nodes import node_key

    return {
        "user": why.graph.user_ids[why.user],
        "item": why.graph.item_ids[why.item],
        "score": why.score,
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

    graph = why.graph
    yield f"Score of {graph.titles[why.item]} for {graph.user_ids[why.user]}: {why.score:.4f}"
    if why.through_links:
        yield why.through_links
    if why.by_signal:
        yield from _table("By signal", list(why.by_signal.items()))
    if why.by_history is not None:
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
