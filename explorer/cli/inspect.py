"""The `inspect` command."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from explorer.cli.data_options import DataRequest, takes_data
from explorer.cli.options import AsJson, Seed
from explorer.cli.paths import check_outputs, path_option
from explorer.formats.options import flag

if TYPE_CHECKING:
    from explorer.datasets.load import Loaded
    from explorer.datasets.portrait import Portrait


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
            rows.kind: {
                "rows_read": rows.account.rows_read,
                "rows_merged": rows.account.rows_merged,
                "rows_dropped": rows.account.rows_dropped,
            }
            for rows in loaded.links
        },
        **asdict(portrait),
        "choices": loaded.choices,
        "notes": loaded.notes,
    }
    print(json.dumps(result))


def _describe(loaded: "Loaded", portrait: "Portrait") -> list[str]:
    from explorer.datasets.portrait import HEAD_SHARE
    from explorer.formats.account import REASON, ROW

    graph, account = loaded.graph, loaded.account
    lines = [
        f"{loaded.name}: {graph.n_users:,} users, {graph.n_items:,} items "
        f"({loaded.titled_items:,} with titles), {graph.n_edges:,} edges"
        + f", {graph.links}"
        * bool(graph.links),
        *account.steps,
        str(account),
    ]
    examples = account.examples()
    for reason, count in account.rows_dropped.items():
        rows = ", ".join(map(str, examples.loc[examples[REASON] == reason, ROW]))
        lines.append(f"  {count:>9,}  {reason} (such as row {rows})")
    largest = f", of which the largest has {portrait.largest_component_share:.1%} of the nodes"
    lines += [
        *map(str, loaded.links),
        f"Density {100 * portrait.density:.3g}%. Median edges: {portrait.median_user_degree:g} "
        f"per user, {portrait.median_item_degree:g} per item.",
        f"Components: {portrait.components:,}{largest * (portrait.components > 1)}.",
        f"The most popular {HEAD_SHARE:.0%} of items hold {portrait.head_share:.0%} of the edges.",
        *([str(portrait.low_ratings)] if portrait.low_ratings else []),
        str(portrait.split or portrait.why_no_split),
    ]
    if loaded.choices:
        lines.append("Read as:")
        lines += [f"  {flag(option):<18} {choice}" for option, choice in loaded.choices.items()]
    return lines
