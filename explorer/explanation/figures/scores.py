"""The splits of one score. Green adds to the score, and red takes away."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from explorer import theme
from explorer.explanation.figures.flows import group_colour
from explorer.explanation.scores import Explanation, Term
from explorer.explanation.titles import short_title

MOST_WRITTEN_LAYERS = 6
MOST_NUMBERED_DIMENSIONS = 16
MOST_POINTED_TERMS = 8
LONGEST_NAME = 100
_FIXED = {"fixedrange": True}


def signed(value: float, places: int = 4) -> str:
    return f"{value:+z.{places}f}".replace("-", "−")


def terms_figure(terms: Sequence[Term], longest: int = 26, total: str = "Score") -> dict[str, Any]:
    """A waterfall: each bar starts where the one above ended, and the last is their sum."""
    names, shares = [name for name, _ in terms] + [total], [share for _, share in terms]
    shares.append(sum(shares))
    rows = list(range(len(names)))
    waterfall = {
        "type": "waterfall",
        "orientation": "h",
        "y": rows,
        "x": shares,
        "measure": ["relative"] * len(terms) + ["total"],
        "hovertext": [theme.plain(name) for name in names],
        "hoverinfo": "text",
        "increasing": {"marker": {"color": theme.GOOD}},
        "decreasing": {"marker": {"color": theme.BAD}},
        "totals": {"marker": {"color": theme.SELECTED}},
        "connector": {"line": {"color": theme.MUTED, "width": 1}},
        "width": 0.6,
    }
    side = _FIXED | {"tickvals": rows, "range": [len(rows) - 0.5, -0.5], "showgrid": False}
    side |= {"zeroline": False, "tickfont": {"size": 13, "color": theme.INK}}
    layout = {
        "xaxis": _FIXED,
        "yaxis": side | {"ticktext": [theme.plain(theme.shorten(name, longest)) for name in names]},
        "yaxis2": side
        | {"overlaying": "y", "side": "right", "ticktext": [signed(share) for share in shares]},
        "showlegend": False,
    }
    # Plotly draws an axis only if some trace uses it.
    return {"data": [waterfall, {"type": "scatter", "yaxis": "y2", "y": []}], "layout": layout}


def groups_figure(why: Explanation, signal: str | None = None) -> dict[str, Any]:
    """A bar for each group of the history, in its colour among the flows, and one for their sum.

    Names are long, so each stands above its bar. Pointing at a bar lists its largest terms.
    """
    graph, flows = why.graph, why.traced
    by_item = why.by_signal_and_history[signal] if signal else why.by_history or {}
    rows = []
    for group, terms in flows.split(by_item):
        largest = sorted(terms, key=lambda item: -abs(terms[item]))[:MOST_POINTED_TERMS]
        titles = {short_title(graph, graph.item_index(item)): terms[item] for item in largest}
        rows.append((group.name, sum(terms.values()), group_colour(flows, group), titles))
    if friends := why.by_friend:
        largest = sorted(friends, key=lambda user: -abs(friends[user]))[:MOST_POINTED_TERMS]
        rows.append(
            ("Friends", sum(friends.values()), theme.USER, {n: friends[n] for n in largest})
        )
    rows += [(name, share, theme.MUTED, {}) for name, share in why.own_terms(signal)]
    rows.append((signal or "Score", sum(row[1] for row in rows), theme.SELECTED, {}))
    names, shares, colours, parts = zip(*rows, strict=True)
    places = list(range(len(rows)))
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": places,
        "x": shares,
        "width": 0.36,
        "marker": {"color": colours},
        "hoverinfo": "text",
        "hovertext": [
            "<br>".join(f"{signed(share)}  {theme.plain(name)}" for name, share in terms.items())
            for terms in parts
        ],
    }
    above = {"xref": "paper", "x": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False}
    side = {"tickvals": places, "ticktext": [signed(share) for share in shares], "side": "right"}
    side |= {"range": [len(rows) - 0.7, -0.75], "tickfont": {"size": 13, "color": theme.INK}}
    layout = {
        "xaxis": _FIXED | {"showgrid": False, "showticklabels": False},
        "yaxis": _FIXED | side | {"showgrid": False, "zeroline": False},
        "annotations": [
            above | {"y": row - 0.15, "text": theme.plain(theme.shorten(name, LONGEST_NAME))}
            for row, name in enumerate(names)
        ],
    }
    return {"data": [bars], "layout": layout}


def layer_pairs_figure(shares: NDArray[np.float64], user: str, item: str) -> dict[str, Any]:
    largest = float(np.abs(shares).max()) or 1
    heat = {
        "type": "heatmap",
        "z": shares.tolist(),
        "text": [[signed(share) for share in row] for row in shares],
        "texttemplate": "%{text}" if len(shares) <= MOST_WRITTEN_LAYERS else "",
        "textfont": {"color": theme.INK, "size": 13 if len(shares) < 6 else 11},
        "hovertemplate": "User's layer %{y} · item's layer %{x}: %{text}<extra></extra>",
        "zmin": -1.3 * largest,
        "zmax": 1.3 * largest,
        "colorscale": [[0, theme.BAD], [0.5, theme.PAPER], [1, theme.GOOD]],
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
    }

    def axis(name: str) -> dict[str, Any]:
        title = {"text": f"Layer of {theme.plain(theme.shorten(name, 26))}"}
        return _FIXED | {"title": title, "dtick": 1, "showgrid": False, "zeroline": False}

    layout = {"xaxis": axis(item), "yaxis": axis(user) | {"autorange": "reversed"}}
    return {"data": [heat], "layout": layout}


def dimensions_figure(shares: NDArray[np.float64], tastes: Sequence[str] = ()) -> dict[str, Any]:
    """A bar per dimension, naming on hover the taste that the dimension follows."""
    few = len(shares) <= MOST_NUMBERED_DIMENSIONS
    notes = [f"<br>follows {theme.plain(taste)}" if taste else "" for taste in tastes]
    bars = {
        "type": "bar",
        "x": list(range(1, len(shares) + 1)),
        "y": shares.tolist(),
        "marker": {"color": [theme.BAD if share < 0 else theme.GOOD for share in shares]},
        "text": [signed(share) for share in shares] if few else None,
        "textposition": "outside",
        "cliponaxis": False,
        "hovertext": [
            f"Dimension {n + 1}: {signed(share)}{notes[n] if notes else ''}"
            for n, share in enumerate(shares)
        ],
        "hoverinfo": "text",
    }
    across = _FIXED | {"title": {"text": "Dimension"}} | ({"dtick": 1} if few else {})
    return {"data": [bars], "layout": {"xaxis": across, "yaxis": _FIXED, "margin": {"t": 20}}}
