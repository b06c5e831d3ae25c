"""The starting vectors and layer weights that the page works with, and their controls."""

from functools import partial
from typing import Any

import streamlit as st

from explorer.editor.typed import typed_start, typed_weights, unknown_names
from explorer.errors import InputError
from explorer.explanation.layers import (
    Probe,
    average_weights,
    last_layer_weights,
    lightgcn_from,
    random_start,
)
from explorer.graph.graph import Graph
from explorer.graph.ids import some_of
from explorer.recommenders.abilities import LINEAR
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.registry import card, model_class
from explorer.runs.run import Run
from explorer.ui.pages.explore.results import remembered
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import refusing, safe, showing_errors

STARTS = {"trained": "Trained", "random": "Random", "typed": "Typed"}
MIXES = {"model": "Average", "last": "Last layer", "hand": "By hand"}
VECTORS = "vectors"
FIRST_TYPED_START = "*: 1, 0"


def is_linear(model: str) -> bool:
    return model_class(model).can(LINEAR)


def takes_any_depth(model: str) -> bool:
    """Whether one run's starting vectors can be viewed at another K, or with other weights."""
    return is_linear(model) and not card(model).no_layers


def start_kind() -> str:
    return current().choice("start", STARTS) if is_linear(current().model) else "trained"


def mix_kind() -> str:
    return current().choice("mix", MIXES) if takes_any_depth(current().model) else "model"


def trained_probe(run: Run) -> Probe:
    return remembered("trained", (run,), lambda: Probe(run.model))


def probe_for(graph: Graph, run: Run | None, layers: int) -> Probe | None:
    """The run's model, or LightGCN with the inputs that the visitor has put in place of its own."""
    _keep_linked_texts()
    seed, start = current().seed, start_kind()
    trained = trained_probe(run) if run else None
    if start == "trained" and not (trained and trained.linear):
        return trained
    own = trained.linear.layer_weights if trained and trained.linear else ()
    weights = _weights(layers, own)
    if trained and start == "trained":
        if weights == own:
            return trained
        return remembered("probe", (run, weights), lambda: trained.mixed(weights))

    def untrained() -> Probe:
        vectors = random_start(graph, seed) if start == "random" else typed_start(graph, text)
        return Probe(lightgcn_from(graph, vectors, weights))

    text = _typed(VECTORS, FIRST_TYPED_START) if start == "typed" else ""
    try:
        return remembered("probe", (graph, start, seed, text, weights), untrained)
    except InputError as error:
        st.error(safe(f"The typed starting vectors, under Maths, cannot be used. {error}"))
        return None


def departure(graph: Graph, run: Run | None, layers: int) -> str | None:
    """Say how the numbers on the page differ from the trained model's, if they do."""
    if start_kind() != "trained":
        words = f"{STARTS[start_kind()]} starting vectors: nothing here is learned."
        if start_kind() == "typed" and (names := unknown_names(graph, _typed(VECTORS, ""))):
            words += f" Not in this graph, so not used: {some_of(names)}."
        return words
    if run and isinstance(run.model, GradientRecommender) and not run.record.steps:
        return "This run stands at step 0: nothing here is learned."
    if run and run.settings.layers != layers:
        return f"Trained at K={run.settings.layers}, viewed at K={layers}."
    if run and mix_kind() != "model" and is_linear(run.settings.model):
        return "Viewed with other layer weights than it was trained with."
    return None


def input_controls(run: Run | None, layers: int) -> None:
    linear = trained_probe(run).linear if run else None
    own = linear.layer_weights if linear else ()
    mixes = MIXES | ({"model": "As trained"} if len(set(own)) > 1 else {})
    with controls.row():
        start = controls.switch("Starting vectors", "start", STARTS, key="explore_start")
        is_fixed = not takes_any_depth(current().model)
        controls.switch("Layer weights α", "mix", mixes, key="explore_mix", disabled=is_fixed)
    if start == "trained" and mix_kind() != "hand":
        return
    with st.container(horizontal=True):
        if start == "random":
            with st.container(width=150):
                controls.seed_control()
        if start == "typed":
            label = "Vectors (\\* is every other node)"
            tied = _kept(VECTORS, FIRST_TYPED_START)
            hint = "One node a line, such as Ana: 0.5, 2. Press Ctrl+Enter to apply."
            controls.control(
                st.text_area, label, key="typed_start", help=hint, height="content", **tied
            )
        if mix_kind() == "hand":
            label, tied = f"α for layers 0 to {layers}", _kept(*_typed_weights(layers))
            controls.control(st.text_input, label, key=f"typed_weights_{layers}", **tied)


def _kept(name: str, otherwise: str) -> dict[str, Any]:
    return {"value": _typed(name, otherwise), "on_change": partial(keep_typed, name)}


def _weights(layers: int, own: tuple[float, ...]) -> tuple[float, ...]:
    if mix_kind() == "last":
        return last_layer_weights(layers)
    if mix_kind() == "hand":
        with showing_errors():
            return typed_weights(_typed(*_typed_weights(layers)), layers)
    return own if len(own) == layers + 1 else average_weights(layers)


def _typed_weights(layers: int) -> tuple[str, str]:
    return f"weights.{layers}", ", ".join([f"1/{layers + 1}"] * (layers + 1))


def _typed(name: str, otherwise: str) -> str:
    """What the address says, or else what was last typed for this graph, which then joins it."""
    state = current()
    text = state.link.get(name, typed_for(state.dataset.id, name))
    state.choose(name, text)
    return otherwise if text is None else text


def typed_for(graph_id: str, name: str) -> str | None:
    linked = st.session_state.get("linked_texts", {})
    return linked.get((graph_id, name), current().workspace.note(graph_id, name))


def _keep_linked_texts() -> None:
    """A change of graph clears the address, so this tab keeps what a link brought for each.

    The workspace keeps it too, unless that would overwrite what the visitor typed there.
    """
    state = current()
    for name, text in state.link.items():
        if name.partition(".")[0] in (VECTORS, "weights"):
            st.session_state.setdefault("linked_texts", {})[state.dataset.id, name] = text
            if state.workspace.note(state.dataset.id, name) is None:
                with refusing():
                    state.workspace.write_note(state.dataset.id, name, text)


def keep_typed(name: str, text: str) -> None:
    state = current()
    state.choose(name, text)
    state.workspace.write_note(state.dataset.id, name, text)
