"""A comparison as one HTML file that needs no network, and holds no user's id or history."""

from collections.abc import Iterator
from datetime import date
from html import escape
from itertools import product

from explorer import theme
from explorer.comparison.advice import LADDER_MEANING, advice_of
from explorer.comparison.figures import (
    depth_caption,
    depth_figure,
    gains_figure,
    ladder_figure,
    models_figure,
)
from explorer.comparison.relations import relations_of
from explorer.comparison.results import Comparison
from explorer.comparison.standings import (
    BREAKDOWNS,
    P_MEANING,
    P_TITLE,
    all_measures,
    by_recall,
    standings,
)
from explorer.comparison.verdict import CAVEAT, challengers, method, verdict_of
from explorer.errors import InputError
from explorer.maps.page import framed, map_page
from explorer.maps.settling import Series
from explorer.runs.exports import reproducing_command
from explorer.training.metrics import TOP

_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)
_STYLE = f"""
body {{ max-width: 1120px; margin: 2rem auto; padding: 0 1.5rem; background: {theme.PAPER};
  color: {theme.INK}; font: 16px/1.5 system-ui, sans-serif; }}
h2 {{ margin: 2.2rem 0 0.5rem; font-size: 1.2rem; }}
.verdict {{ padding: 0.8rem 1rem; border-left: 5px solid {theme.MUTED}; background: #f1f1ec;
  font-size: 1.25rem; }}
.helps {{ border-color: {theme.GOOD}; }}
.hurts {{ border-color: {theme.BAD}; }}
.small, dl {{ color: #5b6270; font-size: 0.875rem; }}
.wide {{ overflow-x: auto; }}
table {{ width: 100%; border-collapse: collapse; font-size: 0.8rem; white-space: nowrap; }}
th, td {{ padding: 0.3rem 0.4rem; border-bottom: 1px solid {theme.GRID}; text-align: left; }}
dl {{ display: grid; grid-template-columns: max-content 1fr; gap: 0.2rem 1rem; }}
dd {{ margin: 0; overflow-wrap: anywhere; }}
"""
_DRAW = """
for (const place of document.querySelectorAll("[data-figure]")) {
  const { data, layout } = JSON.parse(place.dataset.figure);
  Plotly.newPlot(place, data, layout, { displayModeBar: false, responsive: true });
}
"""


def report_html(comparison: Comparison, data_name: str) -> str:
    from plotly.offline import get_plotlyjs

    verdict = verdict_of(comparison)
    if verdict is None:
        raise InputError("There is nothing to report until K=0 and another depth have results.")
    graph, results = comparison.split.data, by_recall(list(comparison.results.values()))
    base, deep = comparison.depths[0], comparison.depths[verdict.layers]
    title = escape(f"Does depth help on {data_name}?")
    gains = (gains_figure(of(deep, base), deep.title, axis) for axis, of in BREAKDOWNS.items())
    rows, at = comparison.rows, comparison.sweep.at
    meanings = {measure.title: measure.meaning for measure in all_measures(at).values()}
    meanings |= {"±": "The standard deviation of recall over seeds.", P_TITLE: P_MEANING}
    commands = {result.title: reproducing_command(result.run) for result in results}
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{title}</title>
<style>{_STYLE}</style>
<h1>{title}</h1>
<p class="small">{graph.n_users:,} users, {graph.n_items:,} items, {graph.n_edges:,} edges.
LightGCN Explorer, {date.today()}.</p>
<p class="verdict {verdict.answer}">{escape(verdict.sentence)}</p>
{"".join(f'<p class="verdict">{escape(each)}</p>' for each in verdict.on_lists)}
<p>{escape(" ".join([*verdict.notes, CAVEAT]))}</p>
<h2>Accuracy against depth</h2>
{_chart(depth_figure(comparison), 380)}
<p class="small">{escape(depth_caption(comparison))}</p>
{_maps(comparison, verdict.layers)}
{_advice(comparison)}
<h2>Models</h2>
{_chart(models_figure(rows), 50 + 28 * len(rows))}
<div class="wide">{standings(rows, comparison.base, at).to_html(index=False, border=0)}</div>
{_definitions(meanings)}
<h2>Who gains from depth</h2>
{"".join(_chart(figure, 320) for figure in gains)}
{"".join(_gains_over_lists(comparison))}
<h2>Method</h2>
<p>{escape(method(comparison))} Each command below trains a model's first seed again.</p>
{_definitions(commands, "code")}
<script>{get_plotlyjs()}</script>
<script>{_DRAW}</script>
</html>
"""


def _advice(comparison: Comparison) -> str:
    advice = advice_of(comparison)
    assert advice
    return f"""<h2>What should I use?</h2>
<p>{escape(advice.sentence)}</p>
{"".join(f"<p>{escape(each.sentence)}</p>" for each in relations_of(comparison))}
{_chart(ladder_figure(advice.ladder), 70 + 50 * len(advice.ladder))}
<p class="small">{escape(LADDER_MEANING)}</p>"""


def _maps(comparison: Comparison, best: int) -> str:
    """K=0 beside the best other depth. Users are left off."""
    depth = best or max(filter(None, comparison.depths), key=lambda k: comparison.depths[k].recall)
    results = [comparison.depths[0], comparison.depths[depth]]
    series = Series([result.run.model for result in results], first=1)
    series.work()
    titles = (f"{result.title}: test Recall@{TOP} {result.recall:.3f}" for result in results)
    maps = [(title, flat) for title, flat in zip(titles, series.maps, strict=True) if flat]
    page = map_page(maps, side_by_side=True, users=False, theme="light")
    return f"<h2>The items, as each depth places them</h2>\n{framed(page, 540)}"


def _gains_over_lists(comparison: Comparison) -> Iterator[str]:
    n = comparison.sweep.at[0]
    for model, lists in product(challengers(comparison), comparison.outside):
        yield f"<h2>Who gains from {escape(model.title)} over {escape(lists.title)}</h2>"
        for axis, of in BREAKDOWNS.items():
            yield _chart(gains_figure(of(model, lists, n), model.title, axis, lists.title, n), 320)


def _chart(figure: theme.Figure, height: int) -> str:
    return f'<div style="height: {height}px" data-figure="{escape(theme.to_json(figure))}"></div>'


def _definitions(terms: dict[str, str], tag: str = "span") -> str:
    rows = (f"<dt>{escape(k)}</dt><dd><{tag}>{escape(v)}</{tag}></dd>" for k, v in terms.items())
    return f"<dl>{''.join(rows)}</dl>"
