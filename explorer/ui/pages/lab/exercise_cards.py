"""The cards of the exercises: a question on the left, and the graph on the right."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

import streamlit as st

from explorer.errors import InputError
from explorer.explanation.neighbourhood import edges_between
from explorer.graph.graph import Graph
from explorer.graph.nodes import degree, node_count, node_key, node_name
from explorer.lab import exercises
from explorer.lab.bpr_step import LEARNING_RATE, Step, Triple, step_questions, take_step
from explorer.lab.figures import step_figure
from explorer.lab.marking import written
from explorer.ui.pages.lab.answering import answer_sheet, given_vectors
from explorer.ui.pages.lab.card import Card
from explorer.ui.pages.lab.choices import pick
from explorer.ui.state import current
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.controls import row
from explorer.ui.widgets.network import EdgeStyle, NodeStyle, network

_MOST_NODES_SHOWN, _MOST_EDGES_TO_COUNT = 20, 40
# A note replaces the weight that an edge would otherwise give away on hover.
_PLAIN = EdgeStyle("ink", width=2, opacity=0.5, note=" ")
_ASKED = replace(_PLAIN, colour="accent", width=4, opacity=1)
_BARE, _RINGED = NodeStyle(), NodeStyle(ring="accent")


def _weights(graph: Graph) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        with row():
            node = _pick_node(graph, "The edges of", "of", _with_edges(graph))
            st.latex(r"\quad w_{ui} = 1 \big/ \sqrt{d_u\, d_i}", width="content")
        others = exercises.neighbours(graph, node)
        questions = [exercises.weight_question(graph, node, other) for other in others]
        known = answer_sheet(questions, ("weights", node))
    styles = _degrees(graph, [node, *others]) if known else dict.fromkeys([node, *others], _BARE)
    styles[node] = replace(styles[node], ring="accent")
    with right:
        _picture(graph, styles, {(node, other): _ASKED for other in others})


def _layer(graph: Graph) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        with row():
            node = _pick_node(graph, "Layer 1 of", "of", _with_edges(graph))
            kind = pick("Starting vectors", "start", {"varied": "Varied", "same": "All [1, 0]"})
            st.latex(r"e_u^{(1)} = \sum_{i} \frac{e_i^{(0)}}{\sqrt{d_u\, d_i}}", width="content")
        senders = exercises.neighbours(graph, node)
        start = exercises.easy_start(graph, current().seed, [node, *senders])
        if kind == "same":
            start[:] = 1, 0
        start = given_vectors(start, [node, *senders])
        answer_sheet([exercises.layer_question(graph, node, start)], ("layer", node, kind))
    styles = {end: NodeStyle(note=written(start[end])) for end in (node, *senders)}
    styles[node] = replace(styles[node], ring="accent")
    with right:
        _picture(graph, styles, {(sender, node): replace(_ASKED, arrow=True) for sender in senders})


def _reach(graph: Graph) -> None:
    left, right = st.columns(2, gap="medium")
    nodes = range(node_count(graph))
    with left:
        with row():
            source = _pick_node(graph, "The signal of", "from", nodes, nodes[-1])
            target = _pick_node(graph, "reaches", "to", (n for n in nodes if n != source))
        question = exercises.reach_question(graph, source, target)
        known = answer_sheet([question], ("reach", source, target), 'A whole number, or "never".')
    path = exercises.shortest_path(graph, source, target) if known else ()
    styles = {source: replace(_RINGED, note="from"), target: replace(_RINGED, note="to")}
    styles |= {node: replace(_RINGED, note=f"K={hop}") for hop, node in enumerate(path)}
    steps = dict.fromkeys(pairwise(path), replace(_ASKED, arrow=True))
    with right:
        _picture(graph, styles, steps, whole=True)


def _bpr_step(graph: Graph) -> None:
    if not (users := exercises.users_with_a_triple(graph)):
        raise InputError("A triple needs a user who has one item and lacks another.")
    left, right = st.columns(2, gap="medium")
    with left:
        st.markdown(
            r"$m = e_u \cdot e_i - e_u \cdot e_j \qquad \text{loss} = -\ln \sigma(m)$"
            "\n\n"
            rf"$e_u \leftarrow e_u + {LEARNING_RATE}\,\sigma(-m)\,(e_i - e_j)$ &emsp; "
            r"${\sigma(m) = 1/(1 + \exp(-m))}$"
        )
        with row():
            user = _pick_node(graph, "User u", "of", users)
            own = exercises.neighbours(graph, user)
            unseen = (node for node in range(graph.n_users, node_count(graph)) if node not in own)
            liked = _pick_node(graph, "Their item i", "liked", own)
            triple = Triple(user, liked, _pick_node(graph, "Unseen item j", "unseen", unseen))
        start = given_vectors(exercises.easy_start(graph, current().seed, triple), triple)
        step = take_step(graph, triple, start)
        taken = answer_sheet(step_questions(graph, step), ("step", triple))
    styles = {node: NodeStyle(note=letter) for node, letter in zip(triple, "uij", strict=True)}
    with right:
        plane, words = st.columns(2)
        with words:
            if taken:
                step = _step_at_depth(graph, step)
                styles |= {n: replace(styles.get(n, _RINGED), ring="accent") for n in step.moved}
            else:
                st.caption("The three vectors. Once you have the answers, arrows show the step.")
        with plane:
            figure = step_figure(step, taken=taken)
            chart(figure, key="lab_plane", height=270, description="The triple's vectors")
        edges = {
            (user, liked): replace(_ASKED, colour="good"),
            (user, triple.other): replace(_ASKED, colour="bad", dashed=True, note="Not an edge"),
        }
        _picture(graph, styles, edges, whole=True, height=290)


def _step_at_depth(graph: Graph, step: Step) -> Step:
    layers = pick("The same step at K", "depth", {depth: depth for depth in "0123"})
    step = take_step(graph, step.triple, step.before, int(layers))
    st.markdown(f"It moves **{len(step.moved)} of {len(step.before)} starting vectors** (ringed).")
    for name, (before, after) in (("Margin", step.margins), ("Loss", step.losses)):
        st.markdown(f"{name}: {written(before)} → {written(after)}")
    if layers != "0":
        st.caption("The gradient flows back along the edges to the triple's neighbours.")
    return step


def _degrees(graph: Graph, nodes: Iterable[int]) -> dict[int, NodeStyle]:
    return {node: NodeStyle(note=f"degree {degree(graph, node)}") for node in nodes}


def _with_edges(graph: Graph) -> list[int]:
    return [node for node in range(node_count(graph)) if degree(graph, node)]


def _pick_node(
    graph: Graph, label: str, key: str, nodes: Iterable[int], default: int | None = None
) -> int:
    by_key = {node_key(graph, node): node for node in nodes}
    names = [node_name(graph, node) for node in by_key.values()]
    # Streamlit tells options apart by their labels, and user 7 is not item 7.
    labels = {
        key: name if names.count(name) == 1 else f"{name} ({key.replace(':', ' ', 1)})"
        for key, name in zip(by_key, names, strict=True)
    }
    first = None if default is None else node_key(graph, default)
    return by_key[pick(label, key, labels, first, st.selectbox, width=145)]


def _picture(
    graph: Graph,
    styles: Mapping[int, NodeStyle],
    edges: Mapping[tuple[int, int], EdgeStyle],
    *,
    whole: bool = False,
    height: int = 420,
) -> None:
    """A larger graph is cut down to the styled nodes, with their edges or else their degrees."""
    nodes = list(range(node_count(graph)))
    if len(nodes) > _MOST_NODES_SHOWN and not whole:
        nodes = sorted({*styles, *exercises.neighbours(graph, *styles)})
    if len(edges_between(graph, nodes, nodes)) > 2 * _MOST_EDGES_TO_COUNT and not whole:
        nodes = sorted(styles)
        styles = {n: replace(it, ring=styles[n].ring) for n, it in _degrees(graph, nodes).items()}
    looks: dict[str, Any] = {"node_styles": styles, "edge_styles": edges, "other_edges": _PLAIN}
    network(graph, nodes, key="lab_graph", height=height, **looks)


EXERCISES = {
    "weights": Card(
        "Edge weights",
        "An edge's weight depends on the degree d of each of its ends: how many edges that node "
        "has. Find them in the picture, and work out the weights.",
        _weights,
    ),
    "layer": Card(
        "A layer-1 embedding",
        "A node's next layer is the sum of its neighbours' vectors, each weighted by the two "
        "degrees d. Use the vectors below, or type your own into the table.",
        _layer,
    ),
    "reach": Card(
        "The first K that reaches",
        "With how many layers K does one node's starting vector first become part of another "
        "node's embedding?",
        _reach,
    ),
    "step": Card(
        "One BPR step",
        "BPR learns from a triple: a user, an item of theirs, and an unseen item that should score "
        "lower. Take one step by hand, with no layers (K=0) and no penalty.",
        _bpr_step,
    ),
}
