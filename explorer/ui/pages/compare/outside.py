"""Adding the visitor's own lists, to a comparison or ahead of one."""

from dataclasses import replace
from functools import partial

import streamlit as st

from explorer.comparison.bench import Bench
from explorer.comparison.outside import outside_rows
from explorer.comparison.request import Sweep
from explorer.comparison.results import Comparison, Row
from explorer.formats.files import File
from explorer.graph.split_kinds import chosen_day
from explorer.ui.state import current
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.text import action, in_app_words, safe
from explorer.workspace.entries import ComparisonEntry
from explorer.workspace.reading import changed


def has_fixed_test() -> bool:
    dataset = current().dataset
    return bool(dataset.test or chosen_day(dataset.split))


def show(entry: ComparisonEntry | None, rows: tuple[Row, ...], sweep: Sweep, busy: bool) -> None:
    dataset = current().dataset
    label = "Your lists" + f" ({len(rows)})" * bool(rows)
    with st.popover(label, disabled=busy, key="compare_outside"), st.container(width=420):
        st.markdown("Do the models beat the lists that you serve today?")
        if dataset.test:
            st.caption("They must have been made without the data's test file.")
        elif dataset.origin and dataset.graph.dated:
            if _choose_day():
                return
        else:
            st.caption(
                "They must not have seen the test. So load data that has dates, or add a test "
                "file on the Data page."
            )
        controls.uploader(
            "A table of user, item, and rank or score",
            "compare_lists",
            partial(_add, entry, sweep),
            disabled=not has_fixed_test(),
        )
        for number, row in enumerate(rows if entry else ()):
            st.button(
                f"Remove {safe(row.title)}",
                key=f"compare_remove_{number}",
                type="tertiary",
                icon=":material/close:",
                on_click=action(_keep, entry, row.title),
            )


def _choose_day() -> bool:
    """It is the day of the data's split. Returns whether the data is still being cut at it."""
    state = current()
    dataset, reader = state.dataset, state.visitor.reader
    origin = dataset.origin
    assert origin
    attempt = reader.attempt(dataset.id)
    if attempt and job.follow(attempt.job, "lists_day_stop"):
        return True
    controls.day_control(
        "The day on which they were made",
        dataset.graph,
        chosen_day(dataset.split),
        key="lists_day",
        on_change=lambda day: reader.start(dataset.id, changed(origin, split=str(day or "auto"))),
        help="From {first} to {last}. All from that day on is the test.",
    )
    if attempt and attempt.job.result and attempt.job.result.error:
        st.error(in_app_words(attempt.job.result.error))
    return False


def _add(entry: ComparisonEntry | None, sweep: Sweep, file: File) -> None:
    state = current()
    dataset, workspace = state.dataset, state.workspace
    if entry:
        comparison = workspace.comparison(entry)
        _keep(entry, file.name, *outside_rows(file, comparison.bench, comparison.sweep.at))
    else:
        bench = Bench.of(dataset.graph, dataset.split, dataset.test, sweep)
        rows = outside_rows(file, bench, sweep.at)
        workspace.add_comparison(dataset, Comparison(sweep, bench, outside=rows))
    state.choose("compare", "models")


def _keep(entry: ComparisonEntry, without: str, *added: Row) -> None:
    workspace = current().workspace
    comparison = workspace.comparison(entry)
    rows = (*(row for row in comparison.outside if row.title != without), *added)
    if rows or comparison.results:
        workspace.revise_comparison(entry, replace(comparison, outside=rows))
    else:
        workspace.delete(entry.id)
