"""Starting a comparison, following it, and stating its verdict."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from explorer.cluster import executor_for
from explorer.comparison.comparison import Comparison
from explorer.comparison.request import Sweep
from explorer.comparison.verdict import CAVEAT, matches, method, verdict_of
from explorer.graph.split import why_not_split
from explorer.recommenders.plugins import plugin_of
from explorer.theme import shorten
from explorer.ui import hosting, navigation, trained
from explorer.ui.pages.compare import options, outside
from explorer.ui.pages.compare.lineup import CUT_OFFS
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.ui.widgets.components import mount
from explorer.ui.widgets.controls import select
from explorer.ui.widgets.page_download import page_download
from explorer.ui.widgets.text import action, in_app_words, refusing, safe, showing_errors
from explorer.workspace.entries import ComparisonEntry
from explorer.workspace.race import Race

_BOXES = {1: st.success, -1: st.warning, 0: st.info}


def show(race: Race | None, running: bool) -> tuple[Comparison | None, Race | None]:
    """Draw the top of the page. Returns the comparison to show, and its race if it has one.

    That comparison is the one that was picked, or else the one under way, or else the newest.
    """
    state = current()
    row = st.container(horizontal=True, vertical_alignment="center", key="compare_row")
    row.title(f"Does depth help on {safe(shorten(state.dataset.title))}?", width="content")
    if reason := why_not_split(state.graph):
        recipes = partial(state.use_example, "recipes")
        row.button("Try it on Recipes", key="compare_recipes", type="primary", on_click=recipes)
        row.button("Load real data", key="compare_data", on_click=navigation.go("data"))
        st.info(f"This graph is too small for a verdict. {reason}")
        return None, None
    entries = {entry.id: entry for entry in state.workspace.comparisons(state.dataset)}
    newest = race.id if race and running else next(iter(entries), "")
    id = state.choice("comparison", entries, newest) if entries else newest
    entry, own_race = entries.get(id), race if race and (race.id == id or not entries) else None
    below = st.container(horizontal=True, vertical_alignment="center", key="compare_below")
    notes, kept = below.container(key="verdict", gap="xxsmall"), None
    is_live = bool(own_race and running)
    if own_race and is_live:
        kept = own_race.so_far
    elif entry:
        with notes, showing_errors():
            kept = state.workspace.comparison(entry)
    comparison = kept and _as_viewed(kept)
    sweep = options.chosen_sweep(kept.sweep if kept else None)
    is_ready = comparison and comparison.best_depth and not (own_race and own_race.is_on)
    judged = comparison if is_ready else None
    with row:
        if race and running:
            _transport(race)
        else:
            _start_button(sweep, kept, entry)
        options.show(sweep)
        outside.show(entry, kept.outside if kept else (), sweep, running)
        st.space("stretch")
        if judged and not is_live:
            _method(judged)
            _report(judged)
    with below:
        if race and running:
            with st.container(width=400 if judged else "stretch"):
                mount("lines.js", status(race), key="compare_status")
        if len(entries) > 1 and entry:
            _comparison_control(entry, entries)
    with notes:
        job.failure(race.job if race else None)
        if judged:
            _verdict(judged, is_live)
        elif is_live:
            st.info("All depths train side by side. The verdict follows from these same runs.")
        elif (kept and kept.results) or (own_race and not own_race.job.error):
            st.info("Stopped before two depths had a result, so there is no verdict.")
        elif not kept:
            st.info("Press Compare to train every depth on this graph.")
        else:
            for note in (text for row in kept.outside for text in row.notes_at(kept.sweep.at)):
                st.caption(in_app_words(note, where=""))
    return comparison or (own_race.so_far if own_race else None), own_race


def status(race: Race) -> dict[str, Any]:
    doing, share = race.status()
    if race.is_paused:
        doing = f"Paused. {doing}"
    elif race.is_on and 0.05 < share < 1:
        doing += f". The depths need about {_roughly(race.seconds * (1 - share) / share)} more."
    return {"lines": [("", doing)], "share": share}


def _roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{5 * math.ceil(seconds / 5)} s"
    return f"{seconds / 60:.0f} minutes" if seconds < 90 * 60 else f"{seconds / 3600:.1f} hours"


def _transport(race: Race) -> None:
    """Pause and Play have a key each, so that a late click on one cannot undo itself."""
    label, icon = ("Play", "play_arrow") if race.is_paused else ("Pause", "pause")
    st.button(
        label,
        key=f"compare_{label.lower()}",
        icon=f":material/{icon}:",
        type="primary",
        on_click=partial(setattr, race, "is_paused", not race.is_paused),
        disabled=not (race.is_on or race.is_paused),
        width=92,
    )
    st.button("Stop", key="compare_cancel", icon=":material/stop:", on_click=race.job.stop.set)


def _start_button(sweep: Sweep, kept: Comparison | None, entry: ComparisonEntry | None) -> None:
    is_same = bool(kept and kept.results and kept.sweep == sweep)
    unfinished = entry if is_same and kept and not kept.complete else None
    is_again = bool(kept and kept.complete and kept.results)
    st.button(
        "Continue" if unfinished else "Compare again" if is_again else "Compare",
        key="compare_start",
        type="secondary" if is_again else "primary",
        on_click=action(_start, sweep, kept, unfinished),
    )


def start_if_small() -> None:
    """A small graph's first comparison takes a few seconds, so it does not wait to be asked."""
    state = current()
    is_new = not (
        state.dataset.key in state.visitor.compared or state.workspace.comparisons(state.dataset)
    )
    is_small = state.graph.n_edges <= trained.SMALL_EDGES and not why_not_split(state.graph)
    if is_new and is_small and state.link.get("compare", "depths") == "depths":
        with refusing():
            _start(options.chosen_sweep(None), None, None, is_asked=False)


def _start(
    sweep: Sweep,
    shown: Comparison | None,
    unfinished: ComparisonEntry | None,
    is_asked: bool = True,
) -> None:
    """Runs that are kept are used again, unless this very comparison is asked for once more."""
    state = current()
    lists = outside.files_of(shown.outside) if shown else []
    # A run that Explore made unasked is trained again, or its depth would be missing from the race.
    runs = [run for run in trained.runs() if state.visitor.entry(run)]
    if shown and shown.results:
        runs += [result.run for result in shown.results.values()]
        if shown.complete and shown.sweep == sweep:
            runs = []
    executor = partial(executor_for, hosting.scheduler, sweep.device)
    state.visitor.compare(state.dataset, sweep, executor, lists, runs, unfinished, is_asked)
    if race := state.visitor.race_on(state.dataset):
        race.has_begun.wait(0.3)  # This saves drawing the page once without the race.
    for key in ("comparison", "runs.replay"):
        state.choose(key, None)


def _verdict(comparison: Comparison, is_live: bool) -> None:
    """A match that was asked for comes before the question of depth."""
    verdict = verdict_of(comparison)
    assert verdict
    gains = [result.gain_over(base, comparison.sweep.at[0]) for result, base in matches(comparison)]
    first, *rest = map(safe, [*verdict.on_matches, verdict.sentence])
    doubt = "" if comparison.complete else "Stopped early, so not the final word. "
    if is_live:
        doubt = "" if comparison.depth_is_final else "So far: "
    plugins = {it.run: plugin_of(it.run.settings.model) for it in comparison.asked}
    if any(now and now.digest != run.record.plugin_digest for run, now in plugins.items()):
        doubt += "The plug-in has been edited since. "
    box = _BOXES[0 if doubt else [*gains, verdict.gain][0].sign]
    box("  \n".join([f"{doubt}**{first}**", *rest]))


def _method(comparison: Comparison) -> None:
    verdict = verdict_of(comparison)
    assert verdict
    count = len(verdict.notes)
    label = f"Method, and {count} note{'s' if count > 1 else ''}" if count else "Method"
    with st.popover(label, key="compare_method"), st.container(width=560, key="method"):
        st.markdown(safe(f"{method(comparison)} {CAVEAT}"))
        st.caption(f"{comparison.done} trainings took {comparison.seconds:,.0f} s.")
        st.markdown("\n".join("- " + in_app_words(note, where="") for note in verdict.notes))


def _as_viewed(comparison: Comparison) -> Comparison:
    """Apply the cut-off and the base that the visitor chose. Neither needs a new training."""
    state, titles = current(), [row.title for row in comparison.rows]
    at, against = int(state.choice("cutoff", CUT_OFFS)), state.link.get("runs.against")
    sweep = replace(comparison.sweep, at=(at,), against=against if against in titles else None)
    return replace(comparison, sweep=sweep)


def _comparison_control(shown: ComparisonEntry, entries: dict[str, ComparisonEntry]) -> None:
    select(
        "Comparison",
        {id: entry.title for id, entry in entries.items()},
        key="shown_comparison",
        value=shown.id,
        on_change=lambda id: options.open_comparison(entries[id]),
        label_visibility="collapsed",
        width=300,
    )


def _report(comparison: Comparison) -> None:
    rows = [(row.title, row.recall) for row in comparison.rows]
    inputs = comparison.sweep, comparison.seconds, rows
    with st.popover("Report", icon=":material/download:"):
        page_download(comparison, "comparison.html", key="compare_report", inputs=inputs)
