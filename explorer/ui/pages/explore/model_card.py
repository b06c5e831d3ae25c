"""A model's card: its equation, what it changes, its size, and the switches that take it apart."""

from dataclasses import replace
from functools import partial
from typing import Any

import streamlit as st

from explorer.recommenders.registry import card
from explorer.runs.run import Run
from explorer.training.recipes import settings_for
from explorer.ui import trained
from explorer.ui.pages.explore.scene import Scene
from explorer.ui.state import current
from explorer.ui.widgets import job
from explorer.ui.widgets.controls import control
from explorer.ui.widgets.text import safe
from explorer.workspace.visitor import DEFAULT_RUN

ONE_LINE = 120  # characters of LaTeX that fit the card's width


def show_model_card(scene: Scene) -> None:
    if not (run := scene.run):
        st.info("The model's card appears once it is trained on this graph.")
        return
    about, count = card(run.settings.model), run.model.parameter_count()
    size = f"{count:,} learned parameters" if count else "No learned parameters"
    with st.container(border=True, gap="xsmall", key="model_card"):
        step = ""
        if about.after and about.change:
            step = f"**Compared with {safe(card(about.after).title)}:** "
        st.markdown(f"**{safe(about.title)}** · {size}  \n{step}{safe(about.change)}")
        if equation := run.model.equation():
            broken = equation.replace(r"\qquad", r"\\[0.5em]")
            lines = broken if len(equation) > ONE_LINE else equation
            st.latex(rf"\begin{{gathered}} {lines} \end{{gathered}}")
        is_flat = not (about.no_layers or run.settings.layers)
        flat = "At K=0 it has no layer, so nothing passes between nodes." if is_flat else ""
        for note in filter(None, [flat, about.symbols, safe(about.paper)]):
            st.caption(note)
        if about.switches:
            _switches(run)


def _switches(run: Run) -> None:
    """Each change trains the model again, and the result becomes the run that all pages show."""
    changed, wished, training = current().memo.get("model_variant", (None, {}, None))
    training = training if changed is run else None
    busy = bool(training and training.running)
    values = _variant(run) | (wished if busy else {})
    with st.container(horizontal=True, vertical_alignment="center"):
        for name, label in run.model.card.switches.items():
            tied: dict[str, Any] = {"on_change": partial(_change, run, name), "disabled": busy}
            if isinstance(label, str):
                key = f"{run.settings.model}_{name}"
                control(st.toggle, label, key=key, value=bool(values[name]), **tied)
            else:
                tied |= {
                    "format_func": label.get,
                    "required": True,
                    "label_visibility": "collapsed",
                }
                control(st.segmented_control, name, label, key=name, value=values[name], **tied)
    job.follow(training, "variant_stop")
    _show_variants(run)


def _show_variants(run: Run) -> None:
    about, variants = run.model.card, sorted(_variants(run), key=lambda other: other.record.created)
    if len(variants) == 1:
        if about.switches_note:
            st.caption(about.switches_note)
        return
    rows = []
    for other in variants:
        name = f"▸ {_describe(other)}" if other is run else _describe(other)
        rows.append({"Variant": name, "Parameters": f"{other.model.parameter_count():,}"})
        if recalls := [check.recall for check in other.record.checks]:
            rows[-1]["Validation Recall@20"] = f"{max(recalls):.4f}"
    st.table(rows, hide_index=True, border="horizontal")
    note = f"One seed each, with {about.title}'s settings: a small gap may be chance."
    if not run.record.checks:
        note = "Nothing is held out of this graph. Pick Recipes to measure each step."
    elif about.all_off:
        note += f" {about.all_off} has settings of its own: pick it above to see its score."
    st.caption(note)


def _describe(run: Run) -> str:
    about, values = run.model.card, _variant(run)
    labels = about.switches.items()
    chosen = [label[values[name]] for name, label in labels if not isinstance(label, str)]
    off = [label.lower() for name, label in labels if isinstance(label, str) and not values[name]]
    if about.all_off and len(off) == len(labels):
        return f"Every part off: {about.all_off}'s equation, {about.title}'s settings"
    return ", ".join([*chosen, f"Without {', '.join(off)}"] if off else chosen) or about.title


def _variant(run: Run) -> dict[str, Any]:
    return run.settings.model_dump(include=set(run.model.card.switches))


def _variants(run: Run) -> list[Run]:
    """This run, and the newest run of each variant that differs from it only in its switches."""

    def rest(other: Run) -> tuple:
        settings = other.settings.model_dump(exclude=set(run.model.card.switches))
        return settings, other.record.split_digest

    alike = [other for other in trained.runs(run.settings.model) if rest(other) == rest(run)]
    return list({_describe(other): other for other in [*alike[::-1], run]}.values())


def _change(run: Run, name: str, value: Any) -> None:
    if isinstance(value, bool) and not isinstance(getattr(run.settings, name), bool):
        value *= getattr(
            settings_for(run.model.graph, run.settings.model), name
        )  # the default amount, or 0
    state, used, wished = current(), run.settings, _variant(run) | {name: value}
    if earlier := [other for other in _variants(run) if _variant(other) == wished]:
        entry = state.visitor.entry(earlier[0])
        state.choose("run", entry.id if entry else DEFAULT_RUN)
        return
    plan = replace(
        state.plan(used.layers, used.model),
        seed=used.seed,
        recipe=run.record.recipe,
        settings=used.model_dump(exclude={"model", "layers", "seed"}) | wished,
    )
    training = state.visitor.train([plan])
    state.memo["model_variant"] = run, wished, training
    state.choose("run", None)  # the newest is shown
    training.wait(trained.PATIENCE)
