"""A comparison's charts, for the app and the report."""

from collections.abc import Sequence
from typing import Any

from explorer import theme
from explorer.comparison.advice import AblationStep
from explorer.comparison.gains import Breakdown
from explorer.comparison.results import Findings, fair_cut_off
from explorer.comparison.standings import by_recall
from explorer.training.metrics import TOP

DEPTH_MEANING = (
    "The scale does not start at 0. A whisker is the 95% interval of the difference from K=0: if "
    "it misses the dashed line, the difference is clear. The large dot is the depth that the "
    "validation edges chose, which need not be the highest on the test."
)
GROUPS_MEANING = "Dots are changes in recall, with 95% intervals. Green and red ones are clear."
_SIGN_COLOURS = {1: theme.GOOD, -1: theme.BAD, 0: theme.INK}
_RECALL = f"Test Recall@{TOP}"
_PLAIN_AXIS = {"fixedrange": True, "zeroline": False, "showgrid": False}
_BARS = {"type": "bar", "orientation": "h", "width": 0.6, "hoverinfo": "skip"}


def depth_figure(comparison: Findings) -> dict[str, Any]:
    """Test recall against K, on a scale of its own."""
    depths, best = comparison.depths, comparison.best_depth
    gains = {k: result.gain_over(depths[0]) for k, result in depths.items()}
    curve = {
        "mode": "lines+markers",
        "x": list(depths),
        "y": [result.recall for result in depths.values()],
        "error_y": {"array": [gain.high - gain.difference for gain in gains.values()]},
        "hovertext": [gain.text() if k else "No layers" for k, gain in gains.items()],
        "hoverinfo": "text",
        "line": {"color": theme.SELECTED, "width": 2.5},
        "marker": {"size": [18 if k == best else 9 for k in gains], "opacity": 1},
    }
    labels = []
    for k, gain in gains.items():
        text, top = f"{depths[k].recall:.4f}", depths[k].recall + gain.high - gain.difference
        if k == best:
            text = f"<b>{text}<br>{gain.text()}</b>"
        anchor = {"yanchor": "bottom", "xanchor": "center" if k else "right"}
        labels.append(_label(text, k, top, gain.sign if k == best else 0, **anchor))
    base = depths[0].recall
    return _figure(
        [curve],
        xaxis={"title": {"text": "Layers K"}, "dtick": 1, "range": [-0.5, max(depths) + 0.6]},
        yaxis={"title": {"text": _RECALL}, "showline": True},
        shapes=[_dashed(x0=0, x1=1, xref="paper", y0=base, y1=base)],
        annotations=labels,
    )


def ranking_figure(comparison: Findings) -> dict[str, Any]:
    """K=0 and the chosen depth, ranked among the other models and lists."""
    depths = comparison.depths
    chosen = [result for k, result in depths.items() if k in (0, comparison.best_depth)]
    others = [row for row in comparison.rows if row not in depths.values()]
    n = fair_cut_off(TOP, *others)
    ranked = by_recall([*others, *chosen], n)
    recalls = [row.recalls_at(n).mean() for row in ranked]
    colours = [theme.SELECTED if row in chosen else theme.MUTED for row in ranked]
    bars = {"x": recalls, "marker": {"color": colours}}
    return _figure(
        [_BARS | bars | {"texttemplate": "%{x:.4f}", "textposition": "outside"}],
        xaxis={"title": {"text": f"Test Recall@{n}"}, "range": [0, 1.2 * max(recalls) or 1]},
        yaxis=_named_rows([row.title for row in ranked], 14),
    )


def ladder_figure(ladder: Sequence[AblationStep]) -> dict[str, Any]:
    """A bar for each step, whose coloured end is what it adds to the bar above, or takes away."""
    kept, changes, colours, labels = [], [], [], []
    for place, (_, recall, gain) in enumerate(ladder):
        change, sign = (gain.difference, gain.sign) if gain else (0, 0)
        kept.append(recall - max(change, 0))
        changes.append(abs(change))
        colours.append(theme.BAD if change < 0 else theme.GOOD if sign else theme.SELECTED)
        text = f"<b>{recall:.4f}</b>  {gain.text() if gain else ''}"
        labels.append(_label(text, kept[-1] + changes[-1], place, sign, xanchor="left"))
    parts = (kept, theme.MUTED), (changes, colours)
    longest = max(step.recall for step in ladder) or 1
    return _figure(
        [_BARS | {"x": lengths, "marker": {"color": colour}} for lengths, colour in parts],
        xaxis={"title": {"text": _RECALL}, "range": [0, 1.6 * longest]},
        yaxis=_named_rows([step.title for step in ladder], 14),
        barmode="stack",
        annotations=labels,
    )


def gains_figure(breakdown: Breakdown) -> dict[str, Any]:
    """A line for each group: its change in recall, with the interval."""
    whiskers, labels = [], []
    for place, gain in enumerate(breakdown.gains.values()):
        margin = {"array": [gain.high - gain.difference], "width": 0}
        colour = _SIGN_COLOURS[gain.sign] if gain.sign else theme.MUTED
        whiskers.append(
            {"mode": "markers", "x": [gain.difference], "y": [place], "error_x": margin}
            | {"marker": {"color": colour, "size": 8}}
            | {"hovertemplate": f"From {gain.base:.4f} to {gain.mean:.4f}<extra></extra>"}
        )
        labels.append(_label(gain.text(), 0.64, place, gain.sign, xref="paper", xanchor="left"))
    reach = max(abs(end) for gain in breakdown.gains.values() for end in (gain.low, gain.high)) or 1
    names = [theme.shorten(label, 22) for label in breakdown.gains]
    return _figure(
        whiskers,
        xaxis={"range": [-1.05 * reach, 1.05 * reach], "domain": [0, 0.64], "nticks": 5},
        yaxis=_named_rows(names, 12) | {"automargin": False},
        shapes=[_dashed(x0=0, x1=0, y0=0, y1=1, yref="paper")],
        margin={"l": 130, "t": 0, "b": 18, "r": 0},
        annotations=labels,
    )


def gains_height(breakdown: Breakdown) -> int:
    return 22 + 20 * len(breakdown.gains)


def _figure(data: list[Any], xaxis: dict, yaxis: dict, **layout: Any) -> dict[str, Any]:
    axes = {"xaxis": _PLAIN_AXIS | xaxis, "yaxis": _PLAIN_AXIS | yaxis}
    return {"data": data, "layout": axes | layout | {"showlegend": False}}


def _label(text: str, x: float, y: float, sign: int, **anchor: str) -> dict[str, Any]:
    looks = {"showarrow": False, "borderpad": 6, "font": {"color": _SIGN_COLOURS[sign]}}
    return {"text": text, "x": x, "y": y} | looks | anchor


def _named_rows(names: Sequence[str], size: int) -> dict[str, Any]:
    """An axis with a name for each of the rows 0, 1, 2 and so on, from the top down."""
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [theme.plain(theme.shorten(name, 48)) for name in names],
        "range": [len(names) - 0.5, -0.5],
        "tickfont": {"size": size, "color": theme.INK},
        "ticklabelstandoff": 6,
    }


def _dashed(**ends: Any) -> dict[str, Any]:
    return {"type": "line", "line": {"color": theme.MUTED, "width": 1, "dash": "dash"}} | ends
