"""A model's card: its equation, what it changes, its size, and the switches that take it apart."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import streamlit as st

from explorer.recommenders.registry import MODELS, card
from explorer.runs.run import Run
from explorer.ui import trained
from explorer.ui.plan import standard_plan
from explorer.ui.state import current
from explorer.ui.widgets.controls import bound
from explorer.ui.widgets.text import safe, showing_errors
from explorer.workspace.jobs import Job

NGCF_PARTS = {
    "transforms": "Transforms",
    "activation": "Activation",
    "self_terms": "Self terms",
    "joined": "Joining",
    "dropout": "Dropout",
}
CORRUPTIONS = {"edges": "Drop edges", "nodes": "Drop nodes", "walk": "Drop edges in each layer"}
ONE_LINE = 120  # characters of LaTeX that fit the card's width
SWITCHES = {"ngcf": tuple(NGCF_PARTS), "sgl": ("corruption",)}


def model_card(run: Run) -> None:
    about, count = card(run.settings.model), run.model.parameter_count()
    size = f"{count:,} learned parameters" if count else "No learned parameters"
    with st.container(border=True, gap="xsmall", key="model_card"):
        before = dict(pairwise(reversed(MODELS))).get(run.settings.model)
        step = f"**After {card(before).title}:** " if before else ""
        st.markdown(f"**{about.title}** · {size}  \n{step}{safe(about.change)}")
        equation = _ngcf_equation(run) if run.settings.model == "ngcf" else about.equation
        lines = equation.replace(r"\qquad", r"\\[0.5em]") if len(equation) > ONE_LINE else equation
        st.latex(rf"\begin{{gathered}} {lines} \end{{gathered}}")
        st.caption(about.symbols)
        st.caption(safe(about.paper))
        if run.settings.model in SWITCHES:
            _switches(run)


def _ngcf_equation(run: Run) -> str:
    """With the parts that are switched off left out."""
    on = _variant(run)
    terms = ["(S + E)", r"(S \odot E)"] if on["self_terms"] else ["S"]
    if on["transforms"]:
        terms = [rf"{term}\,W_{number}" for number, term in enumerate(terms, 1)]
    layer = " + ".join(terms)
    if on["activation"]:
        layer = rf"\text{{LeakyReLU}}\big({layer}\big)"
    return rf"S = \tilde A E \qquad E' = {layer}"


def _switches(run: Run) -> None:
    """Each change trains the model again, and the result becomes the run that all pages show."""
    job = current().store.jobs.get(_job_name())
    busy = bool(job and job.running)
    wished = st.session_state.get("model_variant", {}) if busy else {}
    values = _variant(run) | wished
    with st.container(horizontal=True, vertical_alignment="center"):
        if run.settings.model == "sgl":
            st.segmented_control(
                "Corruption",
                CORRUPTIONS,
                format_func=lambda name: CORRUPTIONS[name],
                required=True,
                disabled=busy,
                label_visibility="collapsed",
                **bound("corruption", values["corruption"], partial(_change, run, "corruption")),
            )
        else:
            for name, label in NGCF_PARTS.items():
                tied = bound(f"ngcf_{name}", bool(values[name]), partial(_change, run, name))
                st.toggle(label, disabled=busy, **tied)
    if job and busy:
        with st.container(horizontal=True, vertical_alignment="center"):
            trained.progress(job)
            st.button("Stop", key="variant_stop", on_click=job.stop.set)
    elif job and job.error:
        st.error(safe(job.error))
    _measured(run)


def _measured(run: Run) -> None:
    variants = sorted(_variants(run), key=lambda other: other.record.created)
    if len(variants) == 1:
        if run.settings.model == "ngcf":
            st.caption(
                "Switch the parts off one by one: what is left is LightGCN. The self terms are the "
                "two with $E$. Joining sets the layers end to end, in place of averaging them."
            )
        return
    rows = [
        {
            "Variant": ("▸ " if other is run else "") + _describe(other),
            "Parameters": f"{other.model.parameter_count():,}",
        }
        | _recall(other)
        for other in variants
    ]
    st.table(rows, hide_index=True, border="horizontal")
    if run.record.checks:
        st.caption("One seed each, with the same settings: a small gap may be chance.")
    else:
        st.caption("Nothing is held out of this graph. Pick Recipes to measure each step.")


def _describe(run: Run) -> str:
    values = _variant(run)
    if "corruption" in values:
        return CORRUPTIONS[values["corruption"]]
    off = [label.lower() for name, label in NGCF_PARTS.items() if not values[name]]
    if len(off) == len(NGCF_PARTS):
        return "Every part off: LightGCN"
    return f"Without {', '.join(off)}" if off else "NGCF"


def _recall(run: Run) -> dict[str, str]:
    recalls = [check.recall for check in run.record.checks]
    return {"Validation Recall@20": f"{max(recalls):.4f}"} if recalls else {}


def _variant(run: Run) -> dict[str, Any]:
    return run.settings.model_dump(include=set(SWITCHES[run.settings.model]))


def _variants(run: Run) -> list[Run]:
    """This run, and the newest of each kind that differs from it only in its switches."""

    def rest(other: Run) -> tuple:
        settings = other.settings.model_dump(exclude=set(SWITCHES[run.settings.model]))
        return settings, other.record.split_digest

    alike = [other for other in trained.runs() if rest(other) == rest(run)]
    return list({_describe(other): other for other in [*alike[::-1], run]}.values())


def _change(run: Run, name: str, value: Any) -> None:
    if name == "dropout":
        value = card("ngcf").defaults["dropout"] * value
    wished = st.session_state.model_variant = _variant(run) | {name: value}
    if earlier := [other for other in _variants(run) if _variant(other) == wished]:
        trained.add(earlier[0])
        return
    store, used = current().store, run.settings
    plan = replace(
        standard_plan(used.layers, used.model),
        seed=used.seed,
        recipe=run.record.recipe,
        settings=used.model_dump(exclude={"model", "layers", "seed"}) | wished,
    )

    def work(job: Job[None]) -> None:
        variant = plan.train(job.stop, job.report)
        if not variant.record.stopped:
            store.runs.add(plan.dataset.key, variant)

    with showing_errors():
        store.jobs.start(_job_name(), work).wait(trained.PATIENCE)


def _job_name() -> str:
    state = current()
    return f"variant of {state.model} {id(state)}"
