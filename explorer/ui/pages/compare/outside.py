"""Adding the visitor's own lists, to a comparison or ahead of one."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from explorer.comparison.bench import Bench
from explorer.comparison.comparison import Comparison
from explorer.comparison.outside import outside_rows
from explorer.comparison.request import Sweep
from explorer.comparison.results import Row
from explorer.errors import InputError
from explorer.formats.files import File
from explorer.formats.id_lists import read_lists
from explorer.formats.reading import Reading
from explorer.graph.split_kinds import chosen_day
from explorer.ui.state import current
from explorer.ui.widgets import controls, job
from explorer.ui.widgets.file_panel import show_file, show_trouble
from explorer.ui.widgets.text import action, in_app_words, refusing, safe
from explorer.workspace.entries import ONLY_LISTS, ComparisonEntry
from explorer.workspace.reading import changed

_LAST_TEST = "lists' test"  # a graph's note: the key of the data that its lists were last scored on


def has_fixed_test() -> bool:
    dataset = current().dataset
    return bool(dataset.test or chosen_day(dataset.split))


def files_of(rows: tuple[Row, ...]) -> list[File]:
    """A file with several algorithms' lists has a row for each."""
    return list(dict.fromkeys(row.file for row in rows if row.file))


def show(entry: ComparisonEntry | None, rows: tuple[Row, ...], sweep: Sweep, busy: bool) -> None:
    dataset, files = current().dataset, files_of(rows)
    if has_fixed_test() and not busy:
        _follow_the_test(entry, files, sweep)
    label = f"Your lists ({len(rows)})" if rows else "Your lists"
    with st.popover(label, disabled=busy, key="compare_outside"), st.container(width=660):
        st.markdown("Do the models beat the lists that you serve today?")
        with controls.row():
            if dataset.test:
                st.caption("They must have been made without the data's test file.")
            elif dataset.origin and dataset.graph.dated:
                if _choose_day():
                    return
            else:
                st.caption(
                    "They must not have seen the test. So load data that has dates, or add a "
                    "test file on the Data page."
                )
            controls.uploader(
                "A table of user, item, and rank or score",
                "compare_lists",
                partial(_replace, entry, sweep, None),
                disabled=not has_fixed_test(),
            )
        if files or _refused():
            _show_one(entry, sweep, rows)


def _show_one(entry: ComparisonEntry | None, sweep: Sweep, rows: tuple[Row, ...]) -> None:
    """Show the panel of the file that was picked, or else of the newest."""
    memo, files = current().memo, [*_refused(), *reversed(files_of(rows))]
    titles = {row.file: row.title for row in reversed(rows)}
    titles |= {file: f"{file.name} (not used)" for file in _refused()}
    file = memo["list_shown"] if memo.get("list_shown") in files else files[0]
    with controls.row():
        controls.select(
            "File",
            {number: titles[each] for number, each in enumerate(files)},
            key="lists_file",
            value=files.index(file),
            on_change=lambda number: memo.update(list_shown=files[number]),
        )
        st.button("Remove", key="remove_lists", on_click=action(_replace, entry, sweep, file, None))

    @refusing()
    def choose(**choices: object) -> None:
        _replace(entry, sweep, file, file.choosing(**choices))

    if memo.get("list_reading", (None,))[0] != file:
        readings: dict[str, Reading] = {}
        with suppress(InputError):
            read_lists(file, readings)
        memo["list_reading"] = file, readings["lists"]
    reading = memo["list_reading"][1]
    if error := reading.error or _refused().get(file):
        show_trouble("lists", error, file.options, choose)
    for note in (note for row in rows if row.file == file for note in row.notes):
        if note not in (*reading.changes, *reading.worded_notes):  # the panel has those
            st.caption(safe(note))
    show_file(reading, file.options, choose)


def _choose_day() -> bool:
    """Show the day of the data's split. Return whether the data is still being split at it."""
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
        width=240,
    )
    if attempt and attempt.job.result and attempt.job.result.error:
        st.error(in_app_words(attempt.job.result.error))
    return False


def _refused() -> dict[File, InputError]:
    """The files that wait for an answer or a correction. Only this tab has them."""
    return current().memo.setdefault("refused_lists", {})


def _follow_the_test(entry: ComparisonEntry | None, files: list[File], sweep: Sweep) -> None:
    """When the day or the data has changed, score the uploaded lists again."""
    dataset, workspace = current().dataset, current().workspace
    last = workspace.note(dataset.id, _LAST_TEST)
    workspace.write_note(dataset.id, _LAST_TEST, dataset.key)
    entries = (each for each in workspace.entries.values() if isinstance(each, ComparisonEntry))
    earlier = next((each for each in entries if each.data == last != dataset.key), None)
    if earlier:
        missing = [f for f in files_of(workspace.comparison(earlier).outside) if f not in files]
        if _replace(entry, sweep, None, *missing) and earlier.scope == ONLY_LISTS:
            workspace.delete(earlier.id)
        st.rerun()


def _replace(
    entry: ComparisonEntry | None, sweep: Sweep, old: File | None, *new: File | None
) -> bool:
    """Score the new files, in place of any old one. Returns whether all were taken."""
    state, refused = current(), _refused()
    dataset, workspace = state.dataset, state.workspace
    if entry:
        comparison = workspace.comparison(entry)
    else:
        comparison = Comparison(sweep, Bench.of(dataset.graph, dataset.split, dataset.test, sweep))
    if old in refused:
        del refused[old]
    rows = tuple(row for row in comparison.outside if old is None or row.file != old)
    for file in (file for file in new if file and file not in files_of(rows)):
        taken, state.memo["list_shown"] = {row.title for row in rows}, file
        titles = (file.name if n == 1 else f"{file.name} #{n}" for n in range(1, len(rows) + 2))
        title = next(title for title in titles if not any(each.startswith(title) for each in taken))
        try:
            rows += outside_rows({title: file}, comparison.bench, comparison.sweep.at)
        except InputError as error:
            refused[file] = error.with_traceback(None)
    if entry and (rows or comparison.results):
        workspace.revise_comparison(entry, replace(comparison, outside=rows))
    elif entry:
        workspace.delete(entry.id)
    elif rows:
        workspace.add_comparison(dataset, replace(comparison, outside=rows))
    if rows:
        state.choose("compare", "models")
    return not any(file in refused for file in new)
