"""The `inspect` command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from explorer.cli.data_options import DataRequest, takes_data
from explorer.cli.options import AsJson, Seed
from explorer.cli.paths import check_outputs, path_option
from explorer.formats.options import as_words, flag

if TYPE_CHECKING:
    from explorer.datasets.load import Loaded
    from explorer.datasets.portrait import Portrait
    from explorer.formats.reading import Account, Reading


@takes_data
def inspect(
    data: DataRequest,
    edges: Annotated[
        Path | None, path_option("OUT.csv", "Write the cleaned user,item pairs.")
    ] = None,
    dropped: Annotated[
        Path | None, path_option("OUT.csv", "Write the dropped rows, with reasons.")
    ] = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Read DATA, account for every row, and describe the graph."""
    from explorer.datasets.portrait import portray
    from explorer.formats.exports import write_table

    check_outputs(edges, dropped, inputs=data.files)
    loaded = data.load(tell_rows=as_json)
    graph, account = loaded.graph, loaded.account
    portrait = portray(graph, data.options.split, seed, loaded.test)
    if edges:
        write_table(graph.pairs(), edges)
    if dropped:
        write_table(account.dropped, dropped)
    if not as_json:
        print(*_describe(loaded, portrait), sep="\n")
        return
    files = {kind: _as_json(reading) for kind, reading in loaded.readings.items()}
    result = {
        "users": graph.n_users,
        "items": graph.n_items,
        "edges": graph.n_edges,
        "rows_read": account.rows_read,
        "rows_merged": account.rows_merged,
        "rows_dropped": account.rows_dropped,
        "steps": account.steps,
        "titled_items": loaded.titled_items,
        "friendships": len(graph.links.friends),
        "tags": graph.links.n_tags,
        "tag_links": len(graph.links.tagged),
        "link_rows": {
            each["unit"]: {key: each[key] for key in ("rows_read", "rows_merged", "rows_dropped")}
            for kind, each in files.items()
            if kind.endswith("links")
        },
        "files": files,
        **asdict(portrait),
        "choices": loaded.choices,
        "notes": loaded.notes,
    }
    print(json.dumps(result))


def _as_json(reading: "Reading") -> dict[str, Any]:
    assert reading.account is not None
    counted = ("unit", "rows_read", "rows_merged", "rows_dropped", "steps")
    about = {"name": reading.name, "columns": reading.columns, "choices": reading.choices}
    return about | {name: getattr(reading.account, name) for name in counted}


def _describe(loaded: "Loaded", portrait: "Portrait") -> list[str]:
    from explorer.datasets.portrait import HEAD_SHARE

    graph = loaded.graph
    links = f", {graph.links}" if graph.links else ""
    largest = f", of which the largest has {portrait.largest_component_share:.1%} of the nodes"
    lines = [
        f"{loaded.name}: {graph.n_users:,} users, {graph.n_items:,} items "
        f"({loaded.titled_items:,} with titles), {graph.n_edges:,} edges{links}",
        *_rows(loaded.account),
        f"Density {100 * portrait.density:.3g}%. Median edges: {portrait.median_user_degree:g} "
        f"per user, {portrait.median_item_degree:g} per item.",
        f"Components: {portrait.components:,}{largest if portrait.components > 1 else ''}.",
        f"The most popular {HEAD_SHARE:.0%} of items hold {portrait.head_share:.0%} of the edges.",
        *([str(portrait.low_ratings)] if portrait.low_ratings else []),
        str(portrait.split or portrait.why_no_split),
    ]
    for kind, reading in loaded.readings.items():
        choices = reading.choices.items()
        if kind == "data":
            lines += ["Read as:", *(f"  {flag(name):<18} {choice}" for name, choice in choices)]
        elif reading.account:
            lines += [
                f"{reading.name}:",
                *_rows(reading.account),
                f"Read as ({flag(kind)}-option):",
            ]
            lines += [f"  {word}" for word in as_words(dict(choices))]
    return lines


def _rows(account: "Account") -> list[str]:
    from explorer.formats.reading import REASON, ROW

    lines, examples = [*account.steps, str(account)], account.examples()
    for reason, count in account.rows_dropped.items():
        rows = ", ".join(map(str, examples.loc[examples[REASON] == reason, ROW]))
        lines.append(f"  {count:>9,}  {reason} (such as row {rows})")
    return lines
