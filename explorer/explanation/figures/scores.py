"""The splits of one score. Green adds to the score, and red takes away."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from explorer import theme
from explorer.explanation.figures.flows import group_colour
from explorer.explanation.layers import Floats
from explorer.explanation.scores import Explanation, Term, history_labels, largest_terms
from explorer.explanation.titles import signed

MOST_WRITTEN_LAYERS = 6
LONGEST_NAME = 90
_AXIS = {"fixedrange": True, "showgrid": False, "zeroline": False}


def terms_figure(
    terms: Sequence[Term],
    total: str = "Score",
    colours: Mapping[str, str] | None = None,
    details: Mapping[str, Sequence[Term]] | None = None,
) -> dict[str, Any]:
    """A bar for each term, and a bar for their sum.

    Names stand above their bars, so that long titles fit. Pointing at a bar lists its `details`.
    """
    names, shares = [name for name, _ in terms], [share for _, share in terms]
    lengths, rows = [*shares, sum(shares)], list(range(len(terms) + 1))
    if colours:
        fills = [colours.get(name, theme.MUTED) for name in names]
    else:
        fills = [theme.BAD if share < 0 else theme.GOOD for share in shares]
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": rows,
        "x": lengths,
        "width": 0.3,
        "marker": {"color": [*fills, theme.SELECTED]},
        "hoverinfo": "text",
        "hovertext": [
            "<br>".join(f"{signed(share)}  {theme.plain(name)}" for name, share in parts)
            for parts in ((details or {}).get(term[0], [term]) for term in terms)
        ],
    }
    above = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    numbers = {"side": "right", "tickvals": rows, "tickfont": {"size": 13, "color": theme.INK}}
    numbers |= {"range": [len(rows) - 0.7, -0.85], "ticktext": list(map(signed, lengths))}
    layout = {
        "xaxis": _AXIS | {"showticklabels": False},
        "yaxis": _AXIS | numbers,
        "annotations": [
            above | {"y": row - 0.1, "text": theme.plain(theme.shorten(name, LONGEST_NAME))}
            for row, name in enumerate([*names, total])
        ],
    }
    return {"data": [bars], "layout": layout}


def history_figure(why: Explanation, signal: str | None = None) -> dict[str, Any]:
    """The groups of a long history have the colours that they have in the flows."""
    flows, colours, details = why.traced, {}, {}
    if why.is_grouped:
        colours = {group.name: group_colour(flows, group) for group in flows.history}
        details = {"Friends": largest_terms(list(why.by_friend.items()))}
        by_item = why.history_shares(signal)
        labels = dict(zip(by_item, history_labels(why.graph, why.user), strict=True))
        for name, shares in flows.split(by_item).items():
            details[name] = largest_terms([(labels[item], shares[item]) for item in shares])
    return terms_figure(why.history_terms(signal), signal or "Score", colours, details)


def layer_pairs_figure(shares: Floats) -> dict[str, Any]:
    largest = float(np.abs(shares).max()) or 1
    heat = {
        "type": "heatmap",
        "z": shares.tolist(),
        "text": [[signed(share) for share in row] for row in shares],
        "texttemplate": "%{text}" if len(shares) <= MOST_WRITTEN_LAYERS else "",
        "textfont": {"color": theme.INK, "size": 13 if len(shares) < MOST_WRITTEN_LAYERS else 11},
        "hovertemplate": "User's layer %{y} · item's layer %{x}: %{text}<extra></extra>",
        "zmin": -1.3 * largest,
        "zmax": 1.3 * largest,
        "colorscale": [[0, theme.BAD], [0.5, theme.PAPER], [1, theme.GOOD]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }
    across = _AXIS | {"dtick": 1, "title": {"text": "The item's layer"}}
    down = _AXIS | {"dtick": 1, "title": {"text": "The user's layer"}, "autorange": "reversed"}
    return {"data": [heat], "layout": {"xaxis": across, "yaxis": down}}
