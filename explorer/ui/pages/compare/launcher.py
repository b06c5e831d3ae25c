"""Starting a sweep, following it, and stating its verdict."""

from dataclasses import replace

import streamlit as st

from explorer.cluster import executor_for
from explorer.comparison.estimate import about, estimate_seconds
from explorer.comparison.report import report_html
from explorer.comparison.request import MOST_SEEDS, Sweep, optional_models
from explorer.comparison.results import Comparison
from explorer.comparison.sweep import compare, split_for
from explorer.comparison.verdict import CAVEAT, Verdict, verdict_of
from explorer.graph.split import why_not_split
from explorer.recommenders.registry import card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui import hosting, navigation
from explorer.ui.state import current
from explorer.ui.widgets.text import safe, showing_errors
from explorer.workspace.jobs import Job

MOST_KEPT = 3  # comparisons, each of another graph
_BOXES = {"helps": st.success, "hurts": st.warning, "unclear": st.info}


def show() -> tuple[Comparison | None, Verdict | None]:
    """This graph's comparison so far, and its verdict once it has ended."""
    state = current()
    if reason := why_not_split(state.graph):
        _too_small(reason)
        return None, None
    job = _jobs().get(state.dataset.key)
    running = bool(job and job.running)
    comparison = job.progress if job else None
    verdict = verdict_of(comparison) if comparison and not running else None
    with st.container(horizontal=True, vertical_alignment="center", height=46, border=False):
        st.button(
            "Compare again" if verdict else "Compare depths",
            key="compare_start",
            type="secondary" if verdict else "primary",
            on_click=_start,
            disabled=running,
        )
        _options(running)
        if job and running:
            _progress(job, _findings(comparison))
            st.button("Cancel", key="compare_cancel", on_click=job.stop.set, help="Keeps results.")
        elif comparison and verdict and comparison.complete and comparison.sweep == _sweep():
            st.caption(f"{comparison.total} trainings took {comparison.seconds:,.0f} s.")
        else:
            _estimate()
        if comparison and verdict:
            title = state.dataset.title
            st.download_button(
                "Report",
                lambda: report_html(comparison, title),
                "comparison.html",
                help="One HTML file with the verdict, the charts and the method.",
                icon=":material/download:",
                on_click="ignore",
                key="compare_report",
            )
    with st.container(key="verdict", gap="xsmall"):
        if job and job.error:
            st.error(safe(job.error))
        if verdict:
            _BOXES[verdict.answer](f"**{safe(verdict.sentence)}**")
            st.caption(safe(" ".join([*verdict.notes, CAVEAT])))
        elif job and not running and not job.error:
            st.info("Cancelled before two depths had a result, so there is no verdict.")
    return comparison, verdict


def _jobs() -> dict[tuple, Job[None]]:
    return current().store.kept.setdefault("comparisons", {})


def _sweep() -> Sweep:
    state = current()
    return replace(state.store.kept.get("sweep") or Sweep(), seed=state.seed)


def _start() -> None:
    dataset, sweep, jobs = current().dataset, _sweep(), _jobs()
    if dataset.key in jobs and jobs[dataset.key].running:  # a double click
        return

    def work(job: Job[None]) -> None:
        with executor_for(hosting.scheduler) as executor:
            compare(
                dataset.graph,
                sweep,
                split=dataset.split,
                source=dataset.words,
                executor=executor,
                stop=job.stop,
                report=job.report,
            )

    with showing_errors():
        current().store.jobs.discard("estimate")
        job = current().store.jobs.start("compare", work)
        jobs.pop(dataset.key, None)
        jobs[dataset.key] = job
        for key in list(jobs)[:-MOST_KEPT]:
            del jobs[key]
        st.session_state.pop("compare_choices", None)


def _options(running: bool) -> None:
    sweep = _sweep()
    with st.popover("Options", disabled=running, key="compare_options"):
        deepest = st.segmented_control(
            "Deepest K",
            range(1, MOST_LAYERS + 1),
            default=max(sweep.layers),
            required=True,
            key="compare_deepest",
        )
        seeds = st.slider(
            "Seeds",
            1,
            MOST_SEEDS,
            sweep.seeds,
            help="Trainings of each model, each from other random vectors.",
            key="compare_seeds",
        )
        models = st.pills(
            "More models",
            optional_models(),
            default=sweep.models,
            format_func=lambda name: card(name).title,
            selection_mode="multi",
            help="Popularity, ItemKNN and EASE are always included, and MF is K=0.",
            key="compare_more_models",
        )
        last_layer = st.toggle(
            "Train the last layer alone as a model of its own",
            sweep.train_last_layer,
            help="Otherwise the vectors that were trained for the average are ranked by layer K.",
            key="compare_last_layer",
        )
    layers = tuple(range(deepest + 1))
    current().store.kept["sweep"] = Sweep(layers, tuple(models), seeds, train_last_layer=last_layer)


def _estimate() -> None:
    state, sweep = current(), _sweep()
    dataset, store = state.dataset, state.store
    job = store.jobs.get("estimate")
    if job is None or store.kept.get("estimating") != (dataset.key, sweep):
        store.kept["estimating"] = (dataset.key, sweep)
        job = store.jobs.start(
            "estimate",
            lambda job: estimate_seconds(
                split_for(dataset.graph, dataset.split, sweep.seed), sweep, job.stop
            ),
        )
    if job.running:
        _estimating(job)
    elif job.result is None:
        st.caption(safe(job.error or ""))
    else:
        where = " on this machine alone; it runs on the cluster" if hosting.scheduler else ""
        st.caption(f"Takes {about(job.result)}{where}. Results appear as they finish.")


@st.fragment(run_every=0.4)
def _estimating(job: Job[float]) -> None:
    if not job.running:
        st.rerun()
    st.caption("Timing a few steps, to estimate how long it takes…")


@st.fragment(run_every=0.4)
def _progress(job: Job[None], findings_shown: int) -> None:
    so_far: Comparison | None = job.progress
    if not job.running or _findings(so_far) != findings_shown:
        st.rerun()
    if job.stop.is_set():
        text = "Cancelling"
    elif so_far:
        text = f"{so_far.doing} ({so_far.done} of {so_far.total} trainings done)"
    else:
        reaching = "Reaching the cluster" if hosting.scheduler else "Splitting the edges"
        text = "Waiting for a turn" if job.waiting else reaching
    st.progress(so_far.done / so_far.total if so_far else 0, text)


def _findings(comparison: Comparison | None) -> int:
    return sum(len(result.repeats) for result in comparison.results.values()) if comparison else -1


def _too_small(reason: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            "Try it on Recipes",
            key="compare_recipes",
            type="primary",
            on_click=current().use_example,
            args=("recipes",),
        )
        st.page_link(navigation.page("data"), label="or on your own data")
        st.caption(f"This graph is too small for a verdict. {reason}")
