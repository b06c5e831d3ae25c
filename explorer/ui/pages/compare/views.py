"""The views of accuracy: by depth, by model and by who gains. And the way out for a run."""

from functools import partial
from itertools import product
from typing import Any

import streamlit as st

from explorer.comparison.advice import advice_of
from explorer.comparison.figures import (
    NO_LAYERS,
    depth_caption,
    depth_figure,
    gains_figure,
    models_figure,
)
from explorer.comparison.results import Comparison, Result, Row
from explorer.comparison.standings import BREAKDOWNS, TEST_MEANINGS, all_measures, sortable
from explorer.comparison.tables import table_contents
from explorer.comparison.verdict import challengers, method
from explorer.training.metrics import TOP
from explorer.ui import navigation, trained
from explorer.ui.pages.compare.lineup import CUT_OFFS, Lineup, choose_runs, nothing_yet
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.run_actions import keep_and_export
from explorer.ui.widgets.text import safe
from explorer.workspace.entries import run_id

_WHAT_HAPPENS = """
**Compare depths** answers in one sentence whether passing signals along the graph makes for better
recommendations.

1. Some edges are set aside for validation, and as many again for the test.
2. LightGCN is trained with no layers (K=0, which is matrix factorisation) and at each depth. Every
   depth gets the same tuning, and several seeds.
3. The depth that does best on validation meets K=0 on the test edges. So do three simple
   baselines: popularity, ItemKNN and EASE. With times, so do recent best sellers and the blend.
"""


def go_to(view: str) -> None:
    current().link["compare"] = view


def depth(lineup: Lineup) -> None:
    comparison = lineup.comparison
    if not (comparison and comparison.results):
        st.container(width=760).markdown(_WHAT_HAPPENS)
        return
    figure, notes = st.columns([3, 1], gap="medium")
    with figure:
        description = "Test recall against the number of layers"
        chart(depth_figure(comparison), key="depth_chart", height=420, description=description)
    notes.caption(depth_caption(comparison))
    notes.caption(method(comparison))


def models(lineup: Lineup) -> None:
    if not lineup.held_out:
        nothing_yet("The models' scores")
        return
    comparison = lineup.comparison
    with controls.row():
        titles = choose_runs("models", lineup.titles, lineup.titles, most=None)
        form = controls.switch(
            "Form", "form", {"table": "Table", "chart": "Chart"}, label_visibility="collapsed"
        )
    with st.spinner("Scoring"):
        results = lineup.results(titles)
    if results and form == "chart":
        height, description = 50 + 32 * len(results), "Each model's measures"
        chart(models_figure(results), key="models_chart", height=height, description=description)
    elif results:
        _table(results, comparison)
    st.caption(
        "On test edges, best first. Tail recall counts only items outside the most popular fifth. "
        "Coverage is the share of items offered at all. Gini is 0 when all are offered equally."
    )
    lineup.note_left_out()


def _table(rows: list[Row], comparison: Comparison | None) -> None:
    at = (int(current().choice("cutoff", CUT_OFFS)),)
    base = comparison.base if comparison else None
    meanings = {measure.title: measure.meaning for measure in all_measures(at).values()}
    columns: dict[Any, Any] = {
        title: st.column_config.Column(help=meaning, alignment="right")
        for title, meaning in (meanings | TEST_MEANINGS).items()
    }
    st.dataframe(
        sortable(rows, base, at),
        placeholder="",
        hide_index=True,
        column_config=columns,
        height="content",
        key="models_table",
    )
    with st.container(horizontal=True, vertical_alignment="center"):
        controls.switch("Cut-off", "cutoff", CUT_OFFS, label_visibility="collapsed")
        if not (comparison and base):
            return
        controls.select(
            "Against",
            {row.title: f"Against {row.title}" for row in comparison.rows},
            key="compare_against",
            value=base.title,
            on_change=partial(current().choose, "runs.against"),
            label_visibility="collapsed",
            width=280,
        )
        for label, suffix in (("CSV", ".csv"), ("LaTeX", ".tex")):
            st.download_button(
                label,
                partial(table_contents, comparison, suffix),
                f"comparison{suffix}",
                icon=":material/download:",
                on_click="ignore",
                key=f"table_{suffix[1:]}",
            )


def gains(lineup: Lineup) -> None:
    comparison = lineup.comparison
    depths = comparison.depths if comparison else {}
    if not comparison or 0 not in depths or len(depths) < 2:
        nothing_yet("The gains from depth")
        return
    pairs: dict[str, tuple[Result, Row]] = {str(k): (depths[k], depths[0]) for k in depths if k}
    offered = {key: f"K={key}" for key in pairs}
    for number, (model, lists) in enumerate(product(challengers(comparison), comparison.outside)):
        pairs[f"lists{number}"] = model, lists
        offered[f"lists{number}"] = safe(f"{model.title} over {lists.title}")
    usual = str(lineup.verdict.layers) if lineup.verdict else None
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = controls.switch("Depth", "gains", offered, usual, label_visibility="collapsed")
        st.caption("With 95% intervals. Green and red mark clear differences.")
    (result, base), n = pairs[chosen], comparison.sweep.at[0]
    gains_charts(result, base, NO_LAYERS if base is depths[0] else base.title, n)


def gains_charts(result: Result, base: Row, against: str, n: int = TOP, height: int = 370) -> None:
    columns = st.columns(len(BREAKDOWNS), gap="large")
    for number, (axis, gains_of) in enumerate(BREAKDOWNS.items()):
        figure = gains_figure(gains_of(result, base, n), result.title, axis, against, n)
        with columns[number]:
            chart(figure, key=f"gains_chart_{number}", height=height, description=axis)


def export(lineup: Lineup) -> None:
    state = current()
    titles = {run: title for title, run in lineup.runs.items()}
    titles |= {run: state.visitor.title(run) for run in trained.runs() if run not in titles}
    if not titles:
        nothing_yet("Runs to keep and export")
        return
    by_id = {run_id(run.record): run for run in titles}
    advice = advice_of(lineup.comparison) if lineup.comparison else None
    usual = advice.best.run if advice else next(iter(titles))
    chosen = state.choice("export", by_id, run_id(usual.record))
    with controls.row():
        controls.select(
            "Run",
            {id: titles[run] for id, run in by_id.items()},
            key="export_run",
            value=chosen,
            on_change=partial(state.choose, "export"),
            width=380,
        )
        explain = st.button("Explain its lists in Explore", key="export_explore")
    run = keep_and_export(by_id[chosen])
    if explain:
        state.select_run(run)
        st.switch_page(navigation.page("explore"))
