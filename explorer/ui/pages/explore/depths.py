"""Several depths at once: K = 0 to 4 side by side, or one map with a slider."""

from typing import Any

import numpy as np
import streamlit as st

from explorer.errors import InputError
from explorer.explanation.hops import UNREACHED, reach
from explorer.explanation.layers import Probe, average_weights, last_layer_weights
from explorer.graph.nodes import first_tag, is_user, item_node
from explorer.kernels.ranking import Watch
from explorer.maps.view import LAYOUTS, meaning
from explorer.recommenders.registry import card
from explorer.recommenders.settings import MOST_LAYERS
from explorer.training.metrics import VALIDATION_USERS, evaluate
from explorer.ui import trained
from explorer.ui.pages.explore import choices, inputs, maps
from explorer.ui.pages.explore.scene import HEIGHT, TOP, Scene
from explorer.ui.pages.explore.waiting import awaited
from explorer.ui.state import current
from explorer.ui.widgets import controls
from explorer.ui.widgets.diagram import diagram
from explorer.ui.widgets.text import safe

DEPTHS = range(5)
NOTE_HEIGHT, SWITCH_HEIGHT, LISTS_HEIGHT = 52, 44, 206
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
        recalls = _recalls(scene, {depth: probe for depth, (probe, _) in probes.items()})
    if not probes or recalls is None:
        return
    height = HEIGHT - SWITCH_HEIGHT - (0 if complete else NOTE_HEIGHT)
    if arrange == "slider":
        maps.show_depth_maps(scene, probes, recalls, arrange=arrange, height=height)
        return
    with st.container(gap=None):
        room = max(height - LISTS_HEIGHT, 180)
        maps.show_depth_maps(
            scene, probes, recalls, arrange=arrange, height=room, compact=True, gap="4.5%"
        )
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
    walks = choices.remembered("depths", (graph, centre), lambda: reach(graph, centre, DEPTHS[-1]))
    distances = walks.distances[: first_tag(graph)]

    def column(depth: int) -> dict[str, Any]:
        users, items = np.split((distances != UNREACHED) & (distances <= depth), [graph.n_users])
        reached = {"user": int(users.sum()), "item": int(items.sum())}
        return {
            "layers": depth,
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
            probe, basis = inputs.trained_probe(run, f"trained {depth}"), ""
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


def _recalls(scene: Scene, probes: dict[int, Probe]) -> dict[int, float] | None:
    """None until every depth is ready to be drawn. Without validation edges, it is empty."""
    held_out = maps.validation(scene)

    def score(advance: Watch) -> dict[int, float]:
        recalls = {}
        for done, (depth, probe) in enumerate(probes.items()):
            advance(done / len(probes))
            probe.prepared(lambda _: None)
            if scene.user is not None:
                probe.top(scene.user, maps.LISTED)
            if held_out:
                recalls[depth] = evaluate(probe.model, held_out, most_users=VALIDATION_USERS).recall
        return recalls

    return awaited("recalls", (held_out, *probes.values()), "Working out each depth", score)


def _mixed(probe: Probe, weights: tuple[float, ...]) -> Probe:
    slot = f"mixed {len(weights)}"
    return choices.remembered(slot, (probe, weights), lambda: probe.mixed(weights))
