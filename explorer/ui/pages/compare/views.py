"""The views of accuracy: by depth, by model and by who gains. And the way out for a run."""

from functools import partial

import streamlit as st

from explorer.comparison.figures import depth_caption, depth_figure, gains_figure, models_figure
from explorer.comparison.standings import BREAKDOWNS, MEASURES, standings
from explorer.comparison.verdict import method
from explorer.ui import navigation, trained
from explorer.ui.pages.compare.lineup import Lineup, choose_runs, nothing_yet
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.run_actions import keep_and_export
from explorer.workspace.entries import run_id

_WHAT_HAPPENS = """
**Compare depths** answers in one sentence whether passing signals along the graph makes for better
recommendations.

1. Some edges are set aside for validation, and as many again for the test.
2. LightGCN is trained with no layers (K=0, which is matrix factorisation) and at each depth. Every
   depth gets the same tuning, and several seeds.
3. The depth that does best on validation meets K=0 on the test edges. So do three simple
   baselines: popularity, ItemKNN and EASE.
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
    with controls.row():
        titles = choose_runs("models", lineup.runs, list(lineup.runs), most=None)
        form = controls.switch(
            "Form", "form", {"table": "Table", "chart": "Chart"}, label_visibility="collapsed"
        )
    with st.spinner("Scoring"):
        results = lineup.results(titles)
    if results and form == "chart":
        height, description = 50 + 32 * len(results), "Each model's measures"
        chart(models_figure(results), key="models_chart", height=height, description=description)
    elif results:
        base = lineup.comparison.depths.get(0) if lineup.comparison else None
        columns = {
            measure.title: st.column_config.Column(help=measure.meaning, alignment="right")
            for measure in MEASURES.values()
        }
        st.dataframe(
            standings(results, base),
            hide_index=True,
            column_config=columns,
            height="content",
            key="models_table",
        )
    st.caption(
        "On test edges, best first. Tail recall counts only items outside the most popular fifth. "
        "Coverage is the share of items offered at all. Gini is 0 when all are offered equally."
    )
    lineup.note_left_out()


def gains(lineup: Lineup) -> None:
    depths = lineup.comparison.depths if lineup.comparison else {}
    deeper = [layers for layers in depths if layers]
    if 0 not in depths or not deeper:
        nothing_yet("The gains from depth")
        return
    usual = lineup.verdict.layers if lineup.verdict else deeper[0]
    with st.container(horizontal=True, vertical_alignment="center"):
        offered = {str(layers): f"K={layers}" for layers in deeper}
        layers = int(
            controls.switch("Depth", "gains", offered, str(usual), label_visibility="collapsed")
        )
        st.caption("Against no layers, with 95% intervals. Green and red mark clear differences.")
    columns = st.columns(len(BREAKDOWNS), gap="large")
    for number, (axis, gains_of) in enumerate(BREAKDOWNS.items()):
        figure = gains_figure(gains_of(depths[layers], depths[0]), depths[layers].title, axis)
        with columns[number]:
            chart(figure, key=f"gains_chart_{number}", height=370, description=axis)


def export(lineup: Lineup) -> None:
    state = current()
    titles = {run: title for title, run in lineup.runs.items()}
    titles |= {run: state.visitor.title(run) for run in trained.runs() if run not in titles}
    if not titles:
        nothing_yet("Runs to keep and export")
        return
    by_id, verdict = {run_id(run.record): run for run in titles}, lineup.verdict
    usual = (verdict.rival or verdict.best).run if verdict else next(iter(titles))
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
