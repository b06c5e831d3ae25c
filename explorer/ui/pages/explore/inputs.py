"""The starting vectors and layer weights that the page works with, and their controls."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from explorer.editor.typed import typed_start, typed_weights
from explorer.explanation.layers import (
    Probe,
    average_weights,
    last_layer_weights,
    lightgcn_from,
    random_start,
)
from explorer.graph.graph import Graph
from explorer.recommenders.abilities import LINEAR
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.registry import card, model_class
from explorer.runs.run import Run
from explorer.ui.pages.explore.choices import chosen, remembered, switch
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.text import showing_errors

STARTS = {"trained": "Trained", "random": "Random", "typed": "Typed"}
MIXES = {"model": "Average", "last": "Last layer", "hand": "By hand"}
VECTORS = "vectors"
FIRST_TYPED_START = "*: 1, 0"


def is_linear(model: str) -> bool:
    return model_class(model).can(LINEAR)


def start_kind() -> str:
    return chosen("start", STARTS) if is_linear(current().model) else "trained"


def mix_kind() -> str:
    model = current().model
    return chosen("mix", MIXES) if is_linear(model) and not card(model).no_layers else "model"


def trained_probe(run: Run) -> Probe:
    return remembered("trained", (run,), lambda: Probe(run.model))


def probe_for(graph: Graph, run: Run | None, layers: int) -> Probe | None:
    """The run's model, or LightGCN with the inputs that the visitor has put in place of its own."""
    state, start = current(), start_kind()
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
        vectors = random_start(graph, state.seed) if start == "random" else typed_start(graph, text)
        return Probe(lightgcn_from(graph, vectors, weights))

    text = _typed(VECTORS, FIRST_TYPED_START) if start == "typed" else ""
    with showing_errors():
        return remembered("probe", (graph, start, state.seed, text, weights), untrained)
    return None


def random_probe(graph: Graph, layers: int) -> Probe:
    """A stand-in where the model has no starting vectors to propagate."""
    seed, weights = current().seed, average_weights(layers)
    return remembered(
        "random",
        (graph, seed, layers),
        lambda: Probe(lightgcn_from(graph, random_start(graph, seed), weights)),
    )


def departure(run: Run | None, layers: int) -> str | None:
    """How the numbers on the page differ from the trained model's, if they do."""
    if start_kind() != "trained":
        return f"{STARTS[start_kind()]} starting vectors: nothing here is learned."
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
        start = switch("Starting vectors", "start", STARTS)
        switch("Layer weights α", "mix", mixes, disabled=bool(card(current().model).no_layers))
    if start == "trained" and mix_kind() != "hand":
        return
    with st.container(horizontal=True):
        if start == "random":
            with st.container(width=150):
                controls.seed_control()
        if start == "typed":
            _typing(
                st.text_area,
                "Vectors (\\* is every other node)",
                VECTORS,
                FIRST_TYPED_START,
                help="One node a line, such as Ana: 0.5, 2. Press Ctrl+Enter to apply.",
                height="content",
            )
        if mix_kind() == "hand":
            _typing(st.text_input, f"α for layers 0 to {layers}", *_typed_weights(layers))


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
    text = state.link.get(name, state.workspace.note(state.dataset.id, name))
    state.choose(name, text)
    return otherwise if text is None else text


def keep_typed(name: str, text: str) -> None:
    state = current()
    state.choose(name, text)
    state.workspace.write_note(state.dataset.id, name, text)


def _typing(
    widget: Callable[..., Any], label: str, name: str, otherwise: str, **looks: Any
) -> None:
    controls.control(
        widget,
        label,
        key=f"typed_{'start' if name == VECTORS else name.replace('.', '_')}",
        value=_typed(name, otherwise),
        on_change=partial(keep_typed, name),
        **looks,
    )
