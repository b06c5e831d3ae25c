"""Adding the visitor's own lists to a comparison."""

from dataclasses import replace
from functools import partial

import streamlit as st

from explorer.comparison.outside import outside_rows
from explorer.comparison.results import Comparison, Row
from explorer.formats.files import File
from explorer.graph.split_kinds import chosen_day
from explorer.ui import navigation
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import action, safe
from explorer.workspace.entries import ComparisonEntry


def show(entry: ComparisonEntry | None, comparison: Comparison | None, running: bool) -> None:
    state = current()
    count = f" ({len(comparison.outside)})" if comparison and comparison.outside else ""
    with st.popover(f"Your lists{count}", disabled=running, key="compare_outside"):
        st.markdown("Do the models beat the lists that you serve today?")
        if not (day := chosen_day(state.dataset.split)):
            st.caption(
                "Your lists must not have seen the test. So choose the day on which they were "
                "made as the split's day, which needs data with dates. For a test file, use "
                "`compare --test`."
            )
            st.page_link(navigation.page("data"), label="Choose the day on the Data page")
            return
        st.caption(
            f"They must have been made before {day}. The file has the columns `user`, `item`, and "
            "`rank` or `score`."
        )
        if not (entry and comparison):
            st.caption("Press **Compare depths** first, then add them here.")
            return
        controls.uploader(
            "Lists", "compare_lists", partial(_add, entry), label_visibility="collapsed"
        )
        for number, row in enumerate(comparison.outside):
            st.button(
                f"Remove {safe(row.title)}",
                key=f"compare_remove_{number}",
                type="tertiary",
                icon=":material/close:",
                on_click=action(_keep, entry, row.title),
            )


def _add(entry: ComparisonEntry, file: File) -> None:
    comparison = current().workspace.comparison(entry)
    _keep(entry, file.name, *outside_rows({file.name: file}, comparison.bench, comparison.sweep.at))
    current().choose("compare", "models")
    current().choose("runs.models", None)


def _keep(entry: ComparisonEntry, without: str, *added: Row) -> None:
    workspace = current().workspace
    comparison = workspace.comparison(entry)
    rows = (*(row for row in comparison.outside if row.title != without), *added)
    workspace.revise_comparison(entry, replace(comparison, outside=rows))
