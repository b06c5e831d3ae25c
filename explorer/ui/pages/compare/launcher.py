"""Starting a sweep, following it, and stating its verdict."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import streamlit as st

from explorer.cluster import executor_for
from explorer.comparison.bench import Bench
from explorer.comparison.estimate import about, estimate_seconds
from explorer.comparison.report import report_html
from explorer.comparison.request import MOST_SEEDS, Sweep, optional_models
from explorer.comparison.results import Comparison
from explorer.comparison.verdict import CAVEAT, matches, method, verdict_of
from explorer.errors import InputError
from explorer.graph.split import why_not_split
from explorer.recommenders.plugins import plugin_of
from explorer.recommenders.registry import DEFAULT_MODEL, applies, card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.runs.run import Run
from explorer.ui import hosting, navigation
from explorer.ui.pages.compare import outside
from explorer.ui.pages.compare.lineup import CUT_OFFS
from explorer.ui.state import current, whole_number
from explorer.ui.widgets import job
from explorer.ui.widgets.controls import control, select
from explorer.ui.widgets.download import download
from explorer.ui.widgets.run_actions import QUICK_NODES
from explorer.ui.widgets.text import refusing, safe, showing_errors
from explorer.workspace.entries import ComparisonEntry
from explorer.workspace.jobs import Job

_BOXES = {1: st.success, -1: st.warning, 0: st.info}
_NO_MORE = "none"


def show() -> Comparison | None:
    """The comparison to show. An earlier one stays until a new one has ended."""
    state = current()
    if reason := why_not_split(state.graph):
        _too_small(reason)
        return None
    comparing = next(iter(state.jobs.under("compare", state.dataset.key)), None)
    running = bool(comparing and comparing.running)
    entries = state.workspace.comparisons(state.dataset)
    entry = min(
        entries, key=lambda e: (e.id != state.link.get("comparison"), not e.complete), default=None
    )
    row = st.container(horizontal=True, vertical_alignment="center", key="compare_row")
    notes, kept = st.container(key="verdict", gap="xxsmall"), None
    if entry:
        with notes, showing_errors():
            kept = state.workspace.comparison(entry)
    is_live = running and not (kept and kept.results)
    comparison = comparing.so_far if comparing and is_live else kept
    comparison = comparison and _as_viewed(comparison)
    judged = comparison if comparison and comparison.best_depth and not is_live else None
    with row:
        st.button(
            "Compare again" if judged else "Compare",
            key="compare_start",
            type="secondary" if judged else "primary",
            on_click=partial(_start, kept),
            disabled=running,
        )
        _options(running)
        outside.show(entry, kept.outside if kept else (), _sweep(), running)
        if comparing and running:
            news = partial(_findings, comparing if is_live else None)
            job.follow(comparing, "compare_cancel", news=news)
        elif judged and judged.complete and _is_asked_for(judged):
            st.caption(f"{judged.total} trainings took {judged.seconds:,.0f} s.")
        else:
            _estimate()
        if entry and len(entries) > 1:
            _comparison_control(entry, entries)
        if judged:
            _report(judged)
    with notes:
        job.failure(comparing)
        if judged:
            _verdict(judged)
        elif not running and ((kept and kept.results) or (comparing and not comparing.error)):
            st.info("Stopped before two depths had a result, so there is no verdict.")
        elif kept and not running:
            for note in (text for row in kept.outside for text in row.notes_at(kept.sweep.at)):
                st.caption(safe(note))
    return comparison


def _verdict(comparison: Comparison) -> None:
    """A match that was asked for comes before the question of depth."""
    verdict = verdict_of(comparison)
    assert verdict
    gains = [result.gain_over(base, comparison.sweep.at[0]) for result, base in matches(comparison)]
    first, *rest = map(safe, [*verdict.on_matches, verdict.sentence])
    doubt = "" if comparison.complete else "Stopped early, so not the final word. "
    if any(_has_changed(result.run) for result in comparison.asked):
        doubt += "The plug-in has been edited since. "
    box = _BOXES[0 if doubt else [*gains, verdict.gain][0].sign]
    box("  \n".join([f"{doubt}**{first}**", *rest]))
    count = len(verdict.notes)
    with st.expander(
        "Method" + f", and {count} note{'s' * (count > 1)}" * bool(count), type="compact"
    ):
        st.caption(safe(f"{method(comparison)} {CAVEAT}"))
        st.caption("\n".join(f"- {safe(note)}" for note in verdict.notes))


def _has_changed(run: Run) -> bool:
    plugin = plugin_of(run.settings.model)
    return bool(plugin and plugin.digest != run.record.plugin_digest)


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
    own = ",".join(filter(plugin_of, _further_models()))  # whoever plugs one in wants it compared
    more = state.link.get("more", own).split(",")
    return Sweep(
        layers=tuple(range(deepest + 1)),
        models=tuple(name for name in _further_models() if name in more),
        seeds=whole_number(state.link.get("seeds"), MOST_SEEDS, 0) or usual.seeds,
        seed=state.seed,
        train_last_layer="last-layer" in state.link,
        recipe=state.choice("sweep-recipe", _recipes()) if "sweep-recipe" in state.link else None,
        allow_repeats="repeats" in state.link and outside.has_fixed_test(),
    )


def _further_models() -> list[str]:
    """Those that suit the graph, and are not in already."""
    graph = current().graph
    return [
        name
        for name in optional_models()
        if applies(name, graph) and not (card(name).compared_with_times and graph.times is not None)
    ]


@refusing()
def _start(shown: Comparison | None) -> None:
    state, sweep = current(), _sweep()
    lists = [row.file for row in shown.outside if row.file] if shown else []
    executor = partial(executor_for, hosting.scheduler, sweep.device)
    state.visitor.compare(state.dataset, sweep, executor, lists)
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
            _further_models(),
            key="compare_more_models",
            value=list(sweep.models),
            on_change=lambda names: state.choose("more", ",".join(names) or _NO_MORE),
            format_func=lambda name: safe(card(name).title),
            selection_mode="multi",
            help="Each gets the same tuning as LightGCN, and a sentence in the verdict.",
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
            disabled=not outside.has_fixed_test(),
            help='It adds a "Buy it again" row, and needs a test file, or a day under Your lists.',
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
    graph, sweep, rows = comparison.split.data, comparison.sweep, comparison.rows
    title = current().dataset.title
    download(
        "comparison.html",
        lambda advance: report_html(comparison, title, advance).encode(),
        key="compare_report",
        inputs=(sweep, comparison.seconds, [(row.title, row.recall) for row in rows]),
        is_quick=graph.n_users + graph.n_items <= QUICK_NODES,
        name="report",
    )


def _estimate() -> None:
    state, sweep = current(), _sweep()
    dataset = state.dataset

    def work(job: Job[float]) -> float:
        bench = Bench.of(dataset.graph, dataset.split, dataset.test, sweep)
        return estimate_seconds(bench, sweep, job.stop)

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
    st.caption(f"This graph is too small for a verdict. {reason}")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Try it on Recipes",
            key="compare_recipes",
            type="primary",
            on_click=current().use_example,
            args=("recipes",),
        )
        st.button("Load real data", key="compare_data", on_click=navigation.go("data"))
