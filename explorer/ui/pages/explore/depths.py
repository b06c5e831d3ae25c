"""Several depths at once: K = 0 to 4 side by side, and what too many layers do."""

from typing import Any

import numpy as np
import streamlit as st

from explorer.errors import InputError
from explorer.explanation.figures.smoothing import filter_figure, smoothing_figure
from explorer.explanation.hops import UNREACHED, reach
from explorer.explanation.layers import Probe, average_weights, last_layer_weights
from explorer.explanation.smoothing import smoothing, spectrum
from explorer.graph.nodes import first_tag, is_user, item_node
from explorer.maps.view import LAYOUTS, meaning
from explorer.recommenders.registry import card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.ui import trained
from explorer.ui.pages.explore import choices, inputs, maps
from explorer.ui.pages.explore.scene import HEIGHT, TOP, Scene
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.chart import chart
from explorer.ui.widgets.diagram import diagram
from explorer.ui.widgets.text import safe

DEPTHS = range(5)
NOTE_HEIGHT, SWITCH_HEIGHT, LISTS_HEIGHT = 52, 44, 238
ARRANGEMENTS = {"side": "Side by side", "slider": "One map, with a K slider"}
MIXES = {"model": "Average of the layers", "last": "Last layer alone"}


def show_depths(scene: Scene) -> None:
    if reason := card(current().model).no_layers:
        st.info(f"There are no depths to compare. {reason}")
        return
    if not scene.graph.n_edges or scene.centre is None:
        st.info("Add an edge first: without one, no layer passes anything on.")
        return
    arrange = _switches()
    with st.container():
        try:
            probes, complete = _probes(
                scene, DEPTHS if arrange == "side" else range(MOST_LAYERS + 1)
            )
        except InputError as error:
            st.info(safe(f"There are no depths to compare. {error}"))
            return
    if not probes:
        return
    height = HEIGHT - SWITCH_HEIGHT - (0 if complete else NOTE_HEIGHT)
    if arrange == "slider":
        maps.show_depth_maps(scene, probes, arrange=arrange, height=height)
        return
    with st.container(gap=None):
        room = max(height - LISTS_HEIGHT, 180)
        maps.show_depth_maps(scene, probes, arrange=arrange, height=room, compact=True, gap="4.5%")
        _show_lists(scene, probes)


def _switches() -> str:
    hidden: dict[str, Any] = {"label_visibility": "collapsed"}
    with st.container(horizontal=True, vertical_alignment="center"):
        arrange = controls.switch("Maps", "depths", ARRANGEMENTS, key="depths_arranged", **hidden)
        if inputs.is_linear(current().model) and inputs.mix_kind() in MIXES:
            controls.switch("Layers", "mix", MIXES, key="depths_mix", **hidden)
        if inputs.mix_kind() == "last":
            note = "Vectors that become alike merge, and a map's size is the spread that is left."
            st.caption(note, width="content")
        elif arrange == "side":
            st.caption(
                meaning(current().graph, current().choice("layout", LAYOUTS)), width="content"
            )
    return arrange


def _show_lists(scene: Scene, probes: dict[int, tuple[Probe, str]]) -> None:
    graph, centre = scene.graph, scene.centre
    assert centre is not None
    for_user = is_user(graph, centre)
    lists = {
        depth: scene.top_by(probe, TOP)
        if for_user
        else probe.nearest_items(centre - graph.n_users, TOP)
        for depth, (probe, _) in probes.items()
    }
    distances = reach(graph, centre, DEPTHS[-1]).distances[: first_tag(graph)]

    def column(depth: int) -> dict[str, Any]:
        users, items = np.split((distances != UNREACHED) & (distances <= depth), [graph.n_users])
        reached = {"user": int(users.sum()), "item": int(items.sum())}
        return {
            "layers": depth,
            "basis": probes[depth][1],
            "reach": reached if scene.follows_edges else None,
            "list": [
                scene.describe(item_node(graph, item)) | {"score": float(score)}
                for item, score in zip(*lists[depth], strict=True)
            ],
        }

    view = scene.shared_by_views() | {
        "view": "depths",
        "depths": [column(depth) for depth in probes],
        "totals": {"user": graph.n_users, "item": graph.n_items},
        "measure": ("users" if scene.user_is_cold else "score") if for_user else "cosine",
        "current": scene.layers,
    }
    diagram(view, key="depths", height=LISTS_HEIGHT, on_event=choices.follow)


def _probes(scene: Scene, depths: range) -> tuple[dict[int, tuple[Probe, str]], bool]:
    """For each depth, its own run where there is one, else the shown vectors viewed at that K."""
    learned = inputs.start_kind() == "trained"
    runs = trained.depths(DEPTHS) if learned else {}
    last_only = inputs.mix_kind() == "last"
    probes = {}
    for depth in depths:
        if run := runs.get(depth):
            probe, basis = inputs.trained_probe(run, f"trained {depth}"), "trained"
            if entry := current().visitor.entry(run):
                basis = entry.label
        elif scene.probe and scene.probe.linear:
            probe, basis = scene.probe, "untrained"
            if learned and scene.run:
                basis = f"trained at K={scene.run.settings.layers}"
        else:
            continue
        if inputs.mix_kind() == "hand" and depth == scene.layers and scene.probe:
            probe, basis = scene.probe, "your layer weights"
        elif last_only or not run:
            weights = (last_layer_weights if last_only else average_weights)(depth)
            probe = _mixed(probe, weights)
        probes[depth] = (probe, "last layer only" if last_only else basis)
    return probes, not learned or len(runs) == len(DEPTHS)


def _mixed(probe: Probe, weights: tuple[float, ...]) -> Probe:
    slot = f"mixed {len(weights)}"
    return choices.remembered(slot, (probe, weights), lambda: probe.mixed(weights))


def _start_at_random(wanted: bool) -> None:
    choices.choose("deep", "random" if wanted else None)


def show_too_deep(scene: Scene) -> None:
    graph = scene.graph
    if np.count_nonzero(graph.user_degrees) < 2:
        st.info("Users can only grow alike once at least two of them have an edge.")
        return
    own = scene.probe.linear if scene.probe else None
    at_random = choices.chosen("deep", ("shown", "random")) == "random"
    model = inputs.random_probe(graph, current().layers).linear if at_random or not own else own
    assert model
    with st.container(), st.spinner("Passing the vectors through many layers"):
        curves = choices.remembered("smoothing", (model,), lambda: smoothing(model))
    assert curves
    left, right = st.columns(2, gap="medium")
    with left:
        st.subheader("Users grow alike")
        chart(
            smoothing_figure(curves, scene.layers),
            key="smoothing",
            height=HEIGHT - 135,
            description="Users' mean similarity against K",
        )
        last, average = (
            f"**{curve[MOST_LAYERS]:.3f}** at K={MOST_LAYERS} and "
            f"**{curve[-1]:.3f}** at K={curves.depths[-1]}"
            for curve in (curves.last_layer, curves.average)
        )
        st.markdown(f"Last layer alone: {last}.  \nAverage: {average}.")
        if own:
            controls.control(
                st.toggle,
                "Start from random vectors",
                key="deep_random",
                value=at_random,
                on_change=_start_at_random,
            )
        else:
            st.caption("This is LightGCN's propagation, from random starting vectors.")
    with right:
        st.subheader("Because each layer is a filter")
        with st.spinner("Finding the graph's eigenvalues"):
            found = choices.remembered("spectrum", (graph,), lambda: spectrum(graph))
        chart(
            filter_figure(found, (own or model).layer_weights),
            key="filter",
            height=HEIGHT - 135,
            description="The filter over the graph's eigenvalues",
        )
        which = "all" if found.complete else "the outermost"
        st.markdown(
            "Any set of vectors is a mix of the graph's patterns, its eigenvectors. Each layer "
            "multiplies a pattern by its eigenvalue λ, so only those near ±1 last. "
            f"The grey bars count {which} {len(found.eigenvalues):,} eigenvalues."
        )
