"""A comparison as one HTML file that needs no network, and holds no user's id or history."""

from collections.abc import Iterator
from datetime import date
from html import escape

from explorer import theme
from explorer.comparison.advice import LADDER_MEANING, advice_of
from explorer.comparison.comparison import Comparison
from explorer.comparison.figures import (
    DEPTH_MEANING,
    GROUPS_MEANING,
    depth_figure,
    gains_figure,
    gains_height,
    ladder_figure,
)
from explorer.comparison.gains import breakdowns, relations_of
from explorer.comparison.people import tally_sentence
from explorer.comparison.results import Result, Row, fair_cut_off
from explorer.comparison.standings import by_recall, fair_cut_offs, meanings, standings
from explorer.comparison.verdict import CAVEAT, matches, method, verdict_of
from explorer.errors import InputError
from explorer.maps.page import framed, map_page
from explorer.maps.settling import Series
from explorer.progress import SILENT, Progress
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
table {{ width: 100%; border-collapse: collapse; font-size: 0.75rem; }}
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


def report_html(comparison: Comparison, data_name: str, progress: Progress = SILENT) -> str:
    from plotly.offline import get_plotlyjs

    verdict = verdict_of(comparison)
    if verdict is None:
        raise InputError("There is nothing to report until K=0 and another depth have results.")
    graph, results = comparison.split.data, by_recall(list(comparison.results.values()))
    pairs = [(comparison.depths[verdict.layers], comparison.depths[0]), *matches(comparison)]
    title = escape(f"Does depth help on {data_name}?")
    rows, at = comparison.rows, comparison.sweep.at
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
{"".join(f'<p class="verdict">{escape(each)}</p>' for each in verdict.on_matches)}
<p>{escape(" ".join([*verdict.notes, CAVEAT]))}</p>
<h2>Accuracy against depth</h2>
{_chart(depth_figure(comparison), 380)}
<p class="small">{escape(DEPTH_MEANING)}</p>
{_maps(comparison, verdict.layers, progress)}
{_advice(comparison)}
<h2>Models</h2>
<div class="wide">{standings(rows, comparison.base, at).to_html(index=False, border=0)}</div>
{_definitions(meanings(fair_cut_offs(at, rows, comparison.base)))}
{"".join(part for pair in pairs for part in _gains(*pair, fair_cut_off(at[0], *pair)))}
<h2>Method</h2>
<p>{escape(method(comparison))} Intervals are 95%, paired, over users and seeds.
Each command below trains a model's first seed again.</p>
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


def _maps(comparison: Comparison, depth: int, progress: Progress) -> str:
    """K=0 beside the best other depth. Users are left off."""
    results = [comparison.depths[0], comparison.depths[depth]]
    series = Series([result.run.model for result in results], first=1)
    while not series.done:
        progress.part("Drawing the report's maps")(series.share)
        series.work(0.5)
    titles = (f"{result.title}: test Recall@{TOP} {result.recall:.3f}" for result in results)
    maps = [(title, flat) for title, flat in zip(titles, series.maps, strict=True) if flat]
    page = map_page(maps, side_by_side=True, users=False, theme="light")
    return f"<h2>The items, as each depth places them</h2>\n{framed(page, 540)}"


def _gains(result: Result, base: Row, n: int) -> Iterator[str]:
    yield f"<h2>Who gains from {escape(result.title)} over {escape(base.title)}</h2>"
    yield f"<p>{escape(tally_sentence(result, base, n))}</p>"
    for each in breakdowns(result, base, n):
        yield f"<p><b>{each.title}.</b> {escape(each.sentence)}</p>"
        yield _chart(gains_figure(each), gains_height(each))
    yield f'<p class="small">{GROUPS_MEANING}</p>'


def _chart(figure: theme.Figure, height: int) -> str:
    return f'<div style="height: {height}px" data-figure="{escape(theme.to_json(figure))}"></div>'


def _definitions(terms: dict[str, str], tag: str = "span") -> str:
    rows = (f"<dt>{escape(k)}</dt><dd><{tag}>{escape(v)}</{tag}></dd>" for k, v in terms.items())
    return f"<dl>{''.join(rows)}</dl>"
