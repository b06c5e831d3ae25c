"""A comparison's charts, for the app and the report."""

from collections.abc import Sequence

from explorer import theme
from explorer.charts import Spec, Stroke, axis, bars, figure, label, line, rows_axis, rule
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


def depth_figure(comparison: Findings) -> Spec:
    """Test recall against K, on a scale of its own."""
    depths, best = comparison.depths, comparison.best_depth
    gains = {k: result.gain_over(depths[0]) for k, result in depths.items()}
    curve = line(Stroke("", theme.SELECTED), depths, (each.recall for each in depths.values())) | {
        "mode": "lines+markers",
        "error_y": {"array": [gain.margin for gain in gains.values()]},
        "hovertemplate": [f"{gain.text()}<extra></extra>" for gain in gains.values()],
        "marker": {"size": [18 if k == best else 9 for k in gains], "opacity": 1},
    }
    labels = []
    for k, gain in gains.items():
        text, colour = f"{depths[k].recall:.4f}", theme.INK
        if k == best:
            text, colour = f"<b>{text}<br>{gain.text()}</b>", _SIGN_COLOURS[gain.sign]
        above: Spec = {"yanchor": "bottom", "xanchor": "center" if k else "right", "borderpad": 6}
        labels.append(label(text, (k, depths[k].recall + gain.margin), colour, **above))
    x = axis("Layers K", dtick=1, range=[-0.5, max(depths) + 0.6])
    y = axis(_RECALL, showline=True, showgrid=False)
    return figure([curve], x, y, shapes=[rule("y", depths[0].recall)], annotations=labels)


def ranking_figure(comparison: Findings) -> Spec:
    """K=0 and the chosen depth, ranked among the other models and lists."""
    depths = comparison.depths
    chosen = [result for k, result in depths.items() if k in (0, comparison.best_depth)]
    others = [row for row in comparison.rows if row not in depths.values()]
    n = fair_cut_off(TOP, *others)
    ranked = by_recall([*others, *chosen], n)
    recalls = [row.recalls_at(n).mean() for row in ranked]
    colours = [theme.SELECTED if row in chosen else theme.MUTED for row in ranked]
    trace = bars(recalls, colours, [f"{recall:.4f}" for recall in recalls])
    x = axis(f"Test Recall@{n}", range=[0, 1.2 * max(recalls) or 1])
    return figure([trace], x, rows_axis([row.title for row in ranked]))


def ladder_figure(ladder: Sequence[AblationStep]) -> Spec:
    """A bar for each step, whose coloured end is what it adds to the bar above, or takes away."""
    kept, ends, colours, texts = [], [], [], []
    for _, recall, gain in ladder:
        change, sign = (gain.difference, gain.sign) if gain else (0, 0)
        kept.append(recall - max(change, 0))
        ends.append(recall - min(change, 0))
        colours.append(theme.BAD if change < 0 else theme.GOOD if sign else theme.SELECTED)
        texts.append(f"<b>{recall:.4f}</b>  {gain.text() if gain else ''}")
    traces = bars(ends, colours, texts), bars(kept, [theme.MUTED] * len(kept))
    x = axis(_RECALL, range=[0, 1.6 * max(ends) or 1])
    return figure(traces, x, rows_axis([step.title for step in ladder]), barmode="overlay")


def gains_figure(breakdown: Breakdown) -> Spec:
    """A line for each group: its change in recall, with the interval."""
    whiskers, labels = [], []
    for place, gain in enumerate(breakdown.gains.values()):
        colour = _SIGN_COLOURS[gain.sign]
        dot = line(Stroke("", colour if gain.sign else theme.MUTED), [gain.difference], [place])
        dot["error_x"] = {"array": [gain.margin], "width": 0}
        dot["hovertemplate"] = f"From {gain.base:.4f} to {gain.mean:.4f}<extra></extra>"
        whiskers.append(dot)
        labels.append(label(gain.text(), (0.65, place), colour, xref="paper", xanchor="left"))
    reach = max(abs(gain.difference) + gain.margin for gain in breakdown.gains.values()) or 1
    x = {"range": [-1.05 * reach, 1.05 * reach], "domain": [0, 0.64], "nticks": 5}
    y = rows_axis([theme.shorten(name, 22) for name in breakdown.gains], 12) | {"automargin": False}
    margin = {"l": 130, "t": 0, "b": 18, "r": 0}
    return figure(whiskers, x, y, shapes=[rule("x", 0)], margin=margin, annotations=labels)


def gains_height(breakdown: Breakdown) -> int:
    return 22 + 20 * len(breakdown.gains)
