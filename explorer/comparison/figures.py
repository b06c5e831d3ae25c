"""A comparison's charts, for the page and the report."""

from collections.abc import Sequence
from typing import Any

from explorer import theme
from explorer.comparison.advice import Rung
from explorer.comparison.gains import depth_gains
from explorer.comparison.intervals import Gain
from explorer.comparison.results import Comparison
from explorer.comparison.standings import by_recall
from explorer.recommenders.registry import DEFAULT_MODEL
from explorer.training.metrics import TOP

_LAST_LAYER = theme.CATEGORIES[1]
_SIGN_COLOURS = {1: theme.GOOD, -1: theme.BAD, 0: theme.INK}
_DASHES = ("dot", "dashdot", "longdash")
_LEVEL_COLOURS = (theme.MUTED, *(colour for colour in theme.CATEGORIES if colour != _LAST_LAYER))


def depth_figure(comparison: Comparison) -> dict[str, Any]:
    """Test recall against K. A bar is the interval of the difference from K=0."""
    layers = [each.layers for each in comparison.sweep.depths]
    span = [-0.3, layers[-1] + 0.3]
    average = depth_gains(comparison)
    last = depth_gains(comparison, last_layer=True)
    traces = [
        _depth_trace("Layer average", average, theme.SELECTED, "circle", 0),
        _depth_trace("Last layer alone", last, _LAST_LAYER, "diamond", 0.04),
    ]
    if average:
        traces.append(_level("No layers (K=0)", average[0].base, span, theme.INK, "dash"))
    own = [of for each, of in comparison.results.items() if each.model == DEFAULT_MODEL]
    others = [row for row in comparison.rows if row not in own]
    # The axis follows the main curve: a far baseline or one wide bar would flatten it.
    shown = [gain.base + end for gain in average.values() for end in (gain.low, gain.high)]
    shown += [gain.mean for gain in last.values()]
    lowest = 0.8 * min(shown, default=0)
    for place, result in enumerate(by_recall(others)):
        colour, dash = (each[place % len(each)] for each in (_LEVEL_COLOURS, _DASHES))
        level = _level(result.title, result.recall, span, colour, dash)
        near = result.recall >= lowest
        traces.append(level if near else level | {"name": level["name"] + ", far below"})
        shown += [result.recall] * near
    low, high = max(0, min(shown, default=0)), min(1, max(shown, default=1))
    room = 0.08 * (high - low) or 0.01
    layout = {
        "xaxis": {"title": {"text": "Layers K"}, "tickvals": layers, "range": span}
        | {"showgrid": False, "zeroline": False},
        "yaxis": {"title": {"text": f"Test Recall@{TOP}"}, "range": [low - room, high + room]},
        "legend": {"orientation": "v", "x": 1.01, "y": 1, "yanchor": "top", "itemwidth": 36},
        "showlegend": True,
        "uirevision": comparison.split.digest,
    }
    return {"data": traces, "layout": layout}


def depth_caption(comparison: Comparison) -> str:
    last = (
        "is trained and tuned on its own"
        if comparison.sweep.train_last_layer
        else "ranks the same trained vectors by layer K only"
    )
    return (
        "A bar is the 95% interval of the difference from K=0: if it misses the K=0 line, the "
        f'difference is clear. "Last layer alone" {last}.'
    )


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
        "yaxis": {"tickvals": rows, "ticktext": [theme.plain(rung.title) for rung in ladder]}
        | {"range": [len(rows) - 0.5, -0.5], "tickfont": {"size": 14, "color": theme.INK}}
        | {"showgrid": False, "zeroline": False, "fixedrange": True, "ticklabelstandoff": 6},
        "annotations": labels,
        "showlegend": False,
    }
    return {"data": traces, "layout": layout}


def gains_figure(
    gains: dict[str, Gain], title: str, axis: str, base: str, n: int = TOP
) -> dict[str, Any]:
    """Recall of the rows called `base` and `title`, side by side in each group."""
    groups = list(gains)
    bars = {
        theme.plain(base): ([gain.base for gain in gains.values()], theme.MUTED),
        theme.plain(title): ([gain.mean for gain in gains.values()], theme.SELECTED),
    }
    traces = [
        {"type": "bar", "name": name, "x": groups, "y": heights, "marker": {"color": colour}}
        | {"hovertemplate": "%{y:.4f}"}
        for name, (heights, colour) in bars.items()
    ]
    labels = [
        {"x": place, "y": max(gain.base, gain.mean), "yanchor": "bottom", "showarrow": False}
        | {"text": gain.text().replace(" (", "<br>(")}
        | {"font": {"size": 12, "color": _SIGN_COLOURS[gain.sign]}, "bgcolor": theme.PAPER}
        for place, gain in enumerate(gains.values())
    ]
    highest = max((max(gain.base, gain.mean) for gain in gains.values()), default=0) or 1
    layout = {
        "xaxis": {"type": "category", "title": {"text": axis}},
        "yaxis": {"title": {"text": f"Test Recall@{n}"}, "range": [0, 1.2 * highest]},
        "annotations": labels,
    }
    return {"data": traces, "layout": layout}


def _depth_trace(
    name: str, gains: dict[int, Gain], colour: str, symbol: str, shift: float
) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": name,
        "x": [layers + shift * bool(layers) for layers in gains],
        "y": [gain.mean for gain in gains.values()],
        "error_y": {"array": [gain.high - gain.difference for gain in gains.values()], "width": 5},
        "text": [
            f"K={layers}: {gain.mean:.4f}" + f"<br>{gain.text()} against K=0" * bool(layers)
            for layers, gain in gains.items()
        ],
        "hoverinfo": "text",
        "line": {"color": colour, "width": 1.5 if shift else 2.5},
        "marker": {"symbol": symbol, "size": 9},
        "zorder": 1 if shift else 2,
    }


def _level(name: str, recall: float, span: list[float], colour: str, dash: str) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": f"{theme.plain(theme.shorten(name, 40))}: {recall:.4f}",
        "x": span,
        "y": [recall, recall],
        "hoverinfo": "skip",
        "line": {"color": colour, "dash": dash, "width": 1.3},
    }
