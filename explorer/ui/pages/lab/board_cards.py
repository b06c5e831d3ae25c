"""The cards that stand in for a whiteboard: negatives, plain code, and inference by partition."""

import inspect
import math
from dataclasses import asdict

import streamlit as st

from explorer.errors import InputError
from explorer.explanation.hidden import hidden_items
from explorer.explanation.layers import Probe
from explorer.graph.graph import Graph
from explorer.graph.nodes import user_name
from explorer.lab import plain
from explorer.lab.equations import equations, gap_to_tuned
from explorer.lab.figures import negatives_figure
from explorer.lab.negatives import negatives_of
from explorer.lab.partitions import infer
from explorer.ui import trained
from explorer.ui.pages.lab.card import Card, show_finding
from explorer.ui.pages.lab.choices import pick
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.diagram import diagram
from explorer.ui.widgets.text import safe


def _negatives(graph: Graph) -> None:
    state = current()
    with controls.row():
        controls.user_control()
        controls.model_control()
        controls.layers_control()
    with st.container():
        run = trained.shown()
    if run is None or state.user is None:
        return
    probe, test = Probe(run.model), run.held_out.targets if run.held_out else state.dataset.test
    found = negatives_of(probe, state.user)
    hidden = set() if test is None else set(hidden_items(graph, test, state.user).tolist())
    name, hardest = user_name(graph, state.user), math.ceil(len(found.items) / 10)
    figure, about = negatives_figure(graph, found, hidden), f"Negatives of {name}, hardest first"
    chart(figure, key="lab_negatives", height=390, description=about)
    liked = len(hidden.intersection(found.items[:hardest].tolist()))
    sentence = (
        f"The hardest {hardest:,} of the {len(found.items):,} items that {name} lacks take "
        f"{found.pushes[:hardest].sum() / (found.pushes.sum() or 1):.0%} of all the push."
    )
    if liked:
        sentence += f" But {liked} of them {'is' if liked == 1 else 'are'} liked after all: "
        sentence += "the hardest negatives are the model's own recommendations."
    show_finding(safe(sentence))


def _plain_code(graph: Graph) -> None:
    state = current()
    with st.container(key="lab_equations", gap=None):
        for title, formula, code in equations():
            left, middle, right = st.columns([1.1, 2.6, 6], vertical_alignment="center")
            left.markdown(f"**{title}**")
            middle.markdown(formula)
            right.code(code, "python", wrap_lines=True)
    with st.container(horizontal=True, vertical_alignment="center"):
        source = inspect.getsource(plain)
        label = "Download it, with its training loop"
        st.download_button(label, source, "plain_lightgcn.py", on_click="ignore")
        gap = gap_to_tuned(graph, state.layers, state.seed)
        st.caption(
            f"Checked just now: on this graph at K={state.layers}, these lines and the app's own "
            f"tuned code give embeddings that {_differ(gap)}."
        )


def _partitions(graph: Graph) -> None:
    if graph.n_items < 2:
        raise InputError("Partitions need at least two items.")
    with controls.row():
        layers = pick("Layers", "rounds_of", {count: count for count in "123"}, "2")
        partitions = pick("Partitions", "partitions", {count: count for count in "234"}, "3")
    found = infer(graph, int(layers), int(partitions), current().seed)
    diagram({"view": "flow"} | asdict(found.flow), key="lab_rounds_drawn", height=400)
    show_finding(
        f"Layer by layer, there are **{found.poolings:,} poolings**. If each item worked out "
        f"its own neighbourhood, there would be **{found.poolings_by_tree:,}**. Violet wires "
        "carry vectors between partitions. The results and those of one process "
        f"{_differ(found.gap)}."
    )


def _differ(gap: float) -> str:
    return f"differ by at most {gap:.0e}" if gap else "are identical"


BOARDS = {
    "negatives": Card(
        "Easy and hard negatives",
        "BPR pushes an unseen item down in proportion to how nearly it outscores a liked one. "
        "An easy negative is already far below, and teaches almost nothing.",
        _negatives,
        "dinner-party",
        any_size=True,
    ),
    "code": Card(
        "LightGCN in plain PyTorch",
        "The whole model, an equation to a line. R has a row for each user and a column for each "
        "item; every other matrix has a row for each node.",
        _plain_code,
    ),
    "partitions": Card(
        "PinSage by partition",
        "Items share neighbours, so PinSage computes one whole layer at a time, as MapReduce: "
        "each partition projects its own items, and then pools what their neighbours sent.",
        _partitions,
        "dinner-party",
    ),
}
