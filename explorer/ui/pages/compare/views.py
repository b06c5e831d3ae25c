"""The views of accuracy by depth, by idea and by model, and the export of a run."""

from functools import partial
from typing import Any

import streamlit as st

from explorer.comparison.advice import LADDER_MEANING, advice_of
from explorer.comparison.comparison import Comparison
from explorer.comparison.figures import DEPTH_MEANING, depth_figure, ladder_figure, ranking_figure
from explorer.comparison.gains import relations_of
from explorer.comparison.results import Row
from explorer.comparison.standings import cells, fair_cut_offs, meanings
from explorer.comparison.tables import table_contents
from explorer.ui import navigation
from explorer.ui.pages.compare.lineup import CUT_OFFS, Lineup
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.run_actions import keep_and_export, latest_fit
from explorer.ui.widgets.text import safe
from explorer.workspace.entries import run_id

_LETTER_WIDTH = 7  # pixels


def depth(lineup: Lineup) -> None:
    comparison = lineup.comparison
    assert comparison
    depths, others = st.columns([4, 3], gap="large")
    with depths:
        chart(depth_figure(comparison), key="depth_chart", height=440, description="Recall by K")
        st.caption(DEPTH_MEANING)
    with others:
        chart(ranking_figure(comparison), key="ranking", height=440, description="Models, ranked")


def advice(lineup: Lineup) -> None:
    comparison = lineup.comparison
    found = comparison and advice_of(comparison)
    assert comparison and found

    def take_it() -> None:
        current().choose("export", run_id(found.best.run.record))
        current().choose("compare", "export")

    words, figure = st.columns([3, 5], gap="large")
    with words:
        st.container(key="advice").markdown(safe(found.sentence))
        label = "Export the model's lists" if found.keep else "Export its lists"
        st.button(label, key="take_advice", on_click=take_it)
        with st.container(key="relations", gap="xsmall"):
            for relation in relations_of(comparison):
                st.caption(safe(relation.sentence))
    with figure:
        height = 70 + 50 * len(found.ladder)
        chart(ladder_figure(found.ladder), key="ladder", height=height, description=LADDER_MEANING)
        st.caption(LADDER_MEANING)


def models(lineup: Lineup) -> None:
    comparison, rows = lineup.comparison, lineup.results(lineup.titles)
    base = comparison.base if comparison else None
    with st.container(horizontal=True, vertical_alignment="center"):
        at = (int(controls.switch("Cut-off", "cutoff", CUT_OFFS, label_visibility="collapsed")),)
        if comparison and base and comparison.results:
            _table_controls(comparison, base, rows)
        st.caption("On the test edges, best first. Point at a heading for its meaning.")
    columns: dict[Any, Any] = {
        title: st.column_config.Column(help=meaning, alignment="right")
        for title, meaning in meanings(fair_cut_offs(at, rows, base)).items()
    }
    # The table would otherwise narrow this column, and cut off the K that tells rows apart.
    longest = max(len(row.title) for row in rows)
    columns["Model"] = st.column_config.Column(width=24 + _LETTER_WIDTH * longest)
    table = cells(rows, base if len(rows) > 1 else None, at)
    sortable = table.map(lambda cell: cell[0]).style  # It sorts by value, and shows the text.
    for name in table:
        sortable.format(dict(table[name].tolist()).get, [name], na_rep="")
    st.dataframe(
        sortable,
        placeholder="",
        hide_index=True,
        column_config=columns,
        height="content",
        row_height=30,
        key="models_table",
    )
    if lineup.left_out:
        st.caption(f"Left out: {lineup.left_out} of your runs, fitted or scored on other edges.")


def _table_controls(comparison: Comparison, base: Row, rows: list[Row]) -> None:
    controls.select(
        "Against",
        {row.title: f"Against {row.title}" for row in comparison.rows},
        key="compare_against",
        value=base.title,
        on_change=partial(current().choose, "runs.against"),
        label_visibility="collapsed",
        width=380,
    )
    for label, suffix in (("CSV", ".csv"), ("LaTeX", ".tex")):
        st.download_button(
            label,
            partial(table_contents, comparison, rows, suffix),
            f"comparison{suffix}",
            icon=":material/download:",
            on_click="ignore",
            key=f"table_{suffix[1:]}",
        )


def export(lineup: Lineup) -> None:
    state, titles = current(), lineup.exportable
    by_id = {run_id(run.record): run for run in titles}
    best = lineup.comparison and lineup.comparison.best
    run = by_id[state.choice("export", by_id, run_id(best.run.record) if best else None)]
    with controls.row():
        controls.select(
            "Run",
            {id: titles[each] for id, each in by_id.items()},
            key="export_run",
            value=run_id(run.record),
            on_change=partial(state.choose, "export"),
            label_visibility="collapsed",
            width=380,
        )
        st.button(
            "Explain its lists in Explore",
            key="export_explore",
            on_click=navigation.go("explore", first=lambda: state.select_run(latest_fit(run))),
        )
    keep_and_export(run)
