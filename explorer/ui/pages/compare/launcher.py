"""Starting a sweep, following it, and stating its verdict."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from explorer.cluster import executor_for
from explorer.comparison.bench import split_for
from explorer.comparison.estimate import about, estimate_seconds
from explorer.comparison.report import report_html
from explorer.comparison.request import MOST_SEEDS, Sweep, optional_models
from explorer.comparison.results import Comparison
from explorer.comparison.verdict import CAVEAT, Verdict, verdict_of
from explorer.errors import InputError
from explorer.graph.split import why_not_split
from explorer.graph.split_kinds import chosen_day
from explorer.recommenders.registry import DEFAULT_MODEL, card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui import hosting, navigation
from explorer.ui.pages.compare import outside
from explorer.ui.pages.compare.lineup import CUT_OFFS
from explorer.ui.state import current, whole_number
from explorer.ui.widgets import job
from explorer.ui.widgets.controls import control, select
from explorer.ui.widgets.text import refusing, safe, showing_errors
from explorer.workspace.entries import ComparisonEntry
from explorer.workspace.jobs import Job

_BOXES = {"helps": st.success, "hurts": st.warning, "unclear": st.info}


def show() -> tuple[Comparison | None, Verdict | None]:
    """The comparison to show, and its verdict. An earlier one stays until a new one has ended."""
    state = current()
    if reason := why_not_split(state.graph):
        _too_small(reason)
        return None, None
    comparing = next(iter(state.jobs.under("compare", state.dataset.key)), None)
    running = bool(comparing and comparing.running)
    entries = state.workspace.comparisons(state.dataset)
    entry = min(
        entries, key=lambda e: (e.id != state.link.get("comparison"), not e.complete), default=None
    )
    row = st.container(horizontal=True, vertical_alignment="center", key="compare_row")
    notes = st.container(key="verdict", gap="xsmall")
    comparison, verdict = comparing.so_far if comparing and running else None, None
    if entry:
        with notes, showing_errors():
            comparison = _as_viewed(state.workspace.comparison(entry))
            verdict = verdict_of(comparison)
    with row:
        st.button(
            "Compare again" if verdict else "Compare depths",
            key="compare_start",
            type="secondary" if verdict else "primary",
            on_click=partial(_start, comparison),
            disabled=running,
        )
        _options(running)
        outside.show(entry, comparison, running)
        if comparing and running:
            news = partial(_findings, None if entry else comparing)
            job.follow(comparing, "compare_cancel", stop="Cancel", news=news)
        elif comparison and verdict and comparison.complete and _is_asked_for(comparison):
            st.caption(f"{comparison.total} trainings took {comparison.seconds:,.0f} s.")
        else:
            _estimate()
        if entry:
            _comparison_control(entry, entries)
        if comparison and verdict:
            _report(comparison)
    with notes:
        job.failure(comparing)
        if comparison and verdict:
            stopped = "" if comparison.complete else "Stopped early, so not the final word. "
            box = _BOXES[verdict.answer if comparison.complete else "unclear"]
            box(f"{stopped}**{safe(verdict.sentence)}**")
            for sentence in verdict.on_lists:
                st.markdown(f"**{safe(sentence)}**")
            st.caption(safe(" ".join([*verdict.notes, CAVEAT])))
        elif not running and (entry or (comparing and not comparing.error)):
            st.info("Cancelled before two depths had a result, so there is no verdict.")
    return comparison, verdict


def _as_viewed(comparison: Comparison) -> Comparison:
    """With the cut-off and the base that the visitor chose. Neither needs a new training."""
    state, titles = current(), [row.title for row in comparison.rows]
    at, against = int(state.choice("cutoff", CUT_OFFS)), state.link.get("runs.against")
    sweep = replace(comparison.sweep, at=(at,), against=against if against in titles else None)
    return replace(comparison, sweep=sweep)


def _is_asked_for(comparison: Comparison) -> bool:
    return replace(comparison.sweep, at=Sweep.at, against=None) == _sweep()


def _sweep() -> Sweep:
    """Settings that a link or a change of models has made unusable are left out."""
    sweep, link = _plain_sweep(), current().link
    with suppress(InputError):
        return replace(sweep, set=tuple(link.get("set", "").split()))
    return sweep


@refusing()
def _choose_settings(text: str) -> None:
    sweep = replace(_plain_sweep(), set=tuple(text.split()))
    for candidate in sweep.candidates(current().graph):
        sweep.settings(candidate, current().graph)  # so that a bad value is refused now
    current().choose("set", " ".join(sweep.set) or None)


def _plain_sweep() -> Sweep:
    state, usual = current(), Sweep()
    deepest = whole_number(state.link.get("deepest"), MOST_LAYERS, 0) or max(usual.layers)
    more = state.link.get("more", "").split(",")
    return Sweep(
        layers=tuple(range(deepest + 1)),
        models=tuple(name for name in optional_models() if name in more),
        seeds=whole_number(state.link.get("seeds"), MOST_SEEDS, 0) or usual.seeds,
        seed=state.seed,
        train_last_layer="last-layer" in state.link,
        recipe=state.choice("sweep-recipe", _recipes()) if "sweep-recipe" in state.link else None,
        allow_repeats="repeats" in state.link and bool(chosen_day(state.dataset.split)),
    )


@refusing()
def _start(shown: Comparison | None) -> None:
    state, sweep = current(), _sweep()
    lists = shown.outside if shown and shown.sweep.allow_repeats == sweep.allow_repeats else ()
    state.visitor.compare(state.dataset, sweep, partial(executor_for, hosting.scheduler), lists)
    state.choose("comparison", None)


def _options(running: bool) -> None:
    state, sweep = current(), _sweep()
    with st.popover("Options", disabled=running, key="compare_options"):
        control(
            st.segmented_control,
            "Deepest K",
            range(1, MOST_LAYERS + 1),
            key="compare_deepest",
            value=max(sweep.layers),
            on_change=partial(state.choose, "deepest"),
            required=True,
        )
        control(
            st.slider,
            "Seeds",
            key="compare_seeds",
            value=sweep.seeds,
            on_change=partial(state.choose, "seeds"),
            min_value=1,
            max_value=MOST_SEEDS,
            help="Trainings of each model, each from other random vectors.",
        )
        control(
            st.pills,
            "More models",
            optional_models(),
            key="compare_more_models",
            value=list(sweep.models),
            on_change=lambda names: state.choose("more", ",".join(names) or None),
            format_func=lambda name: card(name).title,
            selection_mode="multi",
            help="Popularity, ItemKNN and EASE are always included, and MF is K=0. Where there "
            "are times, so are Trending and Blend.",
        )
        control(
            st.toggle,
            "Train the last layer alone as a model of its own",
            key="compare_last_layer",
            value=sweep.train_last_layer,
            on_change=lambda wanted: state.choose("last-layer", "yes" if wanted else None),
            help="Otherwise the vectors that were trained for the average are ranked by layer K.",
        )
        control(
            st.toggle,
            "Offer, and count, items that users take again",
            key="compare_repeats",
            value=sweep.allow_repeats,
            on_change=lambda wanted: state.choose("repeats", "yes" if wanted else None),
            disabled=not chosen_day(state.dataset.split),
            help='It adds a "Buy it again" row, and needs a split at a day of your choice.',
        )
        with st.container(horizontal=True):
            control(
                st.selectbox,
                "Recipe",
                _recipes(),
                key="compare_recipe",
                value=sweep.recipe_of(DEFAULT_MODEL),
                on_change=partial(state.choose, "sweep-recipe"),
                width=150,
            )
            control(
                st.text_input,
                "Settings",
                key="compare_set",
                value=" ".join(sweep.set),
                on_change=_choose_settings,
                placeholder="loss=bpr loss=pointwise",
                help="For LightGCN and the further models. A second value of a key adds a row.",
            )


def _recipes() -> list[str]:
    return list(card(DEFAULT_MODEL).recipes)


def _comparison_control(shown: ComparisonEntry, entries: list[ComparisonEntry]) -> None:
    select(
        "Comparison",
        {entry.id: entry.title for entry in entries},
        key="shown_comparison",
        value=shown.id,
        on_change=partial(current().choose, "comparison"),
        label_visibility="collapsed",
        width=380,
    )


def _report(comparison: Comparison) -> None:
    st.download_button(
        "Report",
        partial(report_html, comparison, current().dataset.title),
        "comparison.html",
        help="One HTML file with the verdict, the charts and the method.",
        icon=":material/download:",
        on_click="ignore",
        key="compare_report",
    )


def _estimate() -> None:
    state, sweep = current(), _sweep()
    dataset = state.dataset

    def work(job: Job[float]) -> float:
        return estimate_seconds(
            split_for(dataset.graph, dataset.split, sweep.seed), sweep, job.stop
        )

    key = "estimate", dataset.key, repr(sweep)
    timing = state.jobs.get(key)
    if timing is None or timing.stop.is_set():
        with refusing():
            title = f"Timing a comparison on {dataset.title}"
            timing = state.jobs.start(key, title, work, slot=f"estimate {id(state)}")
    if timing and timing.running:
        job.watch(timing, lambda: st.caption("Timing a few steps, to estimate how long it takes…"))
    elif timing and timing.result is not None:
        where = " on this machine alone; it runs on the cluster" if hosting.scheduler else ""
        st.caption(f"Takes {about(timing.result)}{where}. Results appear as they finish.")
    else:
        st.caption(safe(timing.error or "") if timing else "")


def _findings(comparing: Job[None] | None) -> int:
    so_far: Comparison | None = comparing.so_far if comparing else None
    return sum(len(result.repeats) for result in so_far.results.values()) if so_far else -1


def _too_small(reason: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Try it on Recipes",
            key="compare_recipes",
            type="primary",
            on_click=current().use_example,
            args=("recipes",),
        )
        label = "or on real data: a public set, or your own"
        st.page_link(navigation.page("data"), label=label, query_params=current().address)
        st.caption(f"This graph is too small for a verdict. {reason}")
