"""A comparison's charts, for the page and the report."""

from collections.abc import Sequence
from typing import Any

from explorer import theme
from explorer.comparison.advice import Rung
from explorer.comparison.gains import Breakdown
from explorer.comparison.intervals import Gain
from explorer.comparison.people import luck, tally
from explorer.comparison.results import Findings, Row
from explorer.comparison.standings import by_recall
from explorer.training.metrics import TOP

DEPTH_MEANING = (
    "Left: each depth, on a scale of its own that does not start at 0. A whisker is the 95% "
    "interval of the difference from K=0: if it misses the dashed line, the difference is clear. "
    "The large dot is the depth that validation edges chose. Right: the other models beside it."
)
GROUPS_MEANING = "Dots are changes in recall, with 95% intervals. Green and red ones are clear."
_SIGN_COLOURS = {1: theme.GOOD, -1: theme.BAD, 0: theme.INK}
_FIXED = {"fixedrange": True, "zeroline": False}


def depth_figure(comparison: Findings) -> dict[str, Any]:
    """Test recall against K, and beside it the ranking of K=0, the best depth and other models."""
    depths, best = comparison.depths, comparison.best_depth
    gains = {k: result.gain_over(depths[0]) for k, result in depths.items()} if 0 in depths else {}
    curve = {
        "mode": "lines+markers",
        "x": list(gains),
        "y": [gain.mean for gain in gains.values()],
        "error_y": {"array": [gain.high - gain.difference for gain in gains.values()]},
        "hovertext": [gain.text() if k else "No layers" for k, gain in gains.items()],
        "hoverinfo": "text",
        "line": {"color": theme.SELECTED, "width": 2.5},
        "marker": {"size": [18 if k == best else 9 for k in gains], "opacity": 1},
    }
    labels = [
        {"x": k, "y": gain.base + gain.high, "yanchor": "bottom", "yshift": 6, "showarrow": False}
        | {"text": f"<b>{gain.mean:.4f}<br>{gain.text()}</b>" if k == best else f"{gain.mean:.4f}"}
        | {"font": {"color": _SIGN_COLOURS[gain.sign if k == best else 0]}}
        for k, gain in gains.items()
    ]
    others = [row for row in comparison.rows if row not in depths.values()]
    ranked = by_recall([*others, *(depths[k] for k in (0, best) if k in depths)])
    bars = {"type": "bar", "orientation": "h", "xaxis": "x2", "yaxis": "y2", "width": 0.6} | {
        "x": [row.recall for row in ranked],
        "marker": {"color": [theme.MUTED if row in others else theme.SELECTED for row in ranked]},
        "texttemplate": "%{x:.4f}",
        "textposition": "outside",
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    ends = [gain.base + end for gain in gains.values() for end in (gain.low, gain.high)] or [0, 1]
    room = 0.1 * (max(ends) - min(ends)) or 0.01
    layers, recall = [each.layers for each in comparison.sweep.depths], f"Test Recall@{TOP}"
    layout = {
        "xaxis": {"title": {"text": "Layers K"}, "domain": [0, 0.52], "showgrid": False}
        | {"tickvals": layers, "range": [-0.5, layers[-1] + 0.6], **_FIXED},
        "yaxis": {"title": {"text": recall}, "range": [min(ends) - room, max(ends) + 2.5 * room]}
        | {"showgrid": False, "showline": True, **_FIXED},
        "xaxis2": {"title": {"text": recall}, "domain": [0.72, 0.96], "anchor": "y2"}
        | {"showgrid": False, "showticklabels": False, **_FIXED},
        "yaxis2": _named_rows([row.title for row in ranked], 14) | {"anchor": "x2"},
        "shapes": [_dashed(x0=0, x1=1, xref="x domain", y0=gains[0].base, y1=gains[0].base)]
        if gains
        else [],
        "annotations": labels,
        "showlegend": False,
    }
    return {"data": [curve, bars], "layout": layout}


def ladder_figure(ladder: Sequence[Rung]) -> dict[str, Any]:
    """A bar for each rung, whose coloured end is what it adds to the one above."""
    rows = list(range(len(ladder)))
    before = [min(rung.recall, rung.gain.base) if rung.gain else rung.recall for rung in ladder]
    steps = [abs(rung.gain.difference) if rung.gain else 0 for rung in ladder]
    signs = [rung.gain.sign if rung.gain else 0 for rung in ladder]
    bar = {"type": "bar", "orientation": "h", "y": rows, "width": 0.6, "hoverinfo": "skip"}
    colours = [_SIGN_COLOURS[sign] if sign else theme.SELECTED for sign in signs]
    lost = ["/" if rung.gain and rung.gain.difference < 0 else "" for rung in ladder]
    traces = [
        bar | {"x": before, "marker": {"color": theme.MUTED}},
        bar | {"x": steps, "marker": {"color": colours, "pattern": {"shape": lost}}},
    ]
    labels = [
        {"x": start + step, "y": row, "xanchor": "left", "xshift": 6, "showarrow": False}
        | {"text": f"<b>{rung.recall:.4f}</b>  {rung.gain.text() if rung.gain else ''}"}
        | {"font": {"size": 13, "color": _SIGN_COLOURS[sign]}, "bgcolor": theme.PAPER}
        for row, rung, start, step, sign in zip(rows, ladder, before, steps, signs, strict=True)
    ]
    longest = max(rung.recall for rung in ladder) or 1
    layout = {
        "barmode": "stack",
        "xaxis": {"title": {"text": f"Test Recall@{TOP}"}, "range": [0, 1.6 * longest]}
        | {"fixedrange": True},
        "yaxis": _named_rows([rung.title for rung in ladder], 14),
        "annotations": labels,
        "showlegend": False,
    }
    return {"data": traces, "layout": layout}


def tally_figure(result: Row, base: Row, n: int) -> dict[str, Any]:
    """A bar of the users who get more hits, as many and fewer, over the same bar for luck."""
    tallies = {"This change": tally(result, base, n)}
    if by_luck := luck(result, base, n):
        tallies[f"Luck: another seed of {by_luck[0].title}"] = by_luck[1]
    bars = [
        {"type": "bar", "orientation": "h", "x": [getattr(each, part) for each in tallies.values()]}
        | {"marker": {"color": colour, "opacity": [1, 0.6]}, "hoverinfo": "skip"}
        | {"texttemplate": "%{x:,} " + part, "insidetextanchor": "middle", "textangle": 0}
        for part, colour in (("better", theme.GOOD), ("same", theme.MUTED), ("worse", theme.BAD))
    ]
    layout = {
        "barmode": "stack",
        "xaxis": {"visible": False, **_FIXED},
        "yaxis": _named_rows(list(tallies), 13),
        "margin": {"t": 0, "b": 0, "r": 0},
        "showlegend": False,
    }
    return {"data": bars, "layout": layout}


def gains_figure(breakdown: Breakdown) -> dict[str, Any]:
    """A line for each group: its change in recall, with the interval."""
    gains = list(breakdown.gains.values())
    reach = max(abs(end) for gain in gains for end in (gain.low, gain.high)) or 1
    labels = [
        {"x": 0.66, "xref": "paper", "xanchor": "left", "y": place, "showarrow": False}
        | {"text": gain.text(), "font": {"size": 12, "color": _SIGN_COLOURS[gain.sign]}}
        for place, gain in enumerate(gains)
    ]
    layout = {
        "xaxis": {"range": [-1.05 * reach, 1.05 * reach], "domain": [0, 0.64], "nticks": 5}
        | {"showgrid": False, **_FIXED},
        "yaxis": _named_rows([theme.shorten(label, 22) for label in breakdown.gains], 12)
        | {"automargin": False},
        "shapes": [_dashed(x0=0, x1=0, y0=0, y1=1, yref="paper")],
        "margin": {"l": 130, "t": 0, "b": 18, "r": 0},
        "annotations": labels,
        "showlegend": False,
    }
    return {"data": [_whisker(*each) for each in enumerate(gains)], "layout": layout}


def gains_height(breakdown: Breakdown) -> int:
    return 22 + 17 * len(breakdown.gains)


def _whisker(place: int, gain: Gain) -> dict[str, Any]:
    return {
        "mode": "markers",
        "x": [gain.difference],
        "y": [place],
        "error_x": {"array": [gain.high - gain.difference], "width": 0},
        "marker": {"color": _SIGN_COLOURS[gain.sign] if gain.sign else theme.MUTED, "size": 8},
        "hovertemplate": f"From {gain.base:.4f} to {gain.mean:.4f}<extra></extra>",
    }


def _named_rows(names: Sequence[str], size: int) -> dict[str, Any]:
    """An axis with a name for each of the rows 0, 1, 2 and so on, from the top down."""
    return _FIXED | {
        "tickvals": list(range(len(names))),
        "ticktext": [theme.plain(theme.shorten(name, 48)) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "tickfont": {"size": size, "color": theme.INK},
        "ticklabelstandoff": 6,
        "showgrid": False,
    }


def _dashed(**ends: Any) -> dict[str, Any]:
    return {"type": "line", "line": {"color": theme.MUTED, "width": 1, "dash": "dash"}} | ends
