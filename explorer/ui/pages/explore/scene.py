"""The one selection that all of the page's views show."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import streamlit as st

from explorer.errors import InputError
from explorer.explanation.flows import LISTED, Flows, flows_of, is_large, trace_flows
from explorer.explanation.hidden import held_out_items
from explorer.explanation.hops import FIRST_NEW_ITEMS, Reach, reach, reach_towards
from explorer.explanation.layers import Probe
from explorer.explanation.what_if import with_history
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.links import USUAL_WEIGHTS
from explorer.graph.nodes import find_node, first_tag, item_node, link_count, node_count, node_kind
from explorer.recommenders.abilities import FOLLOWS_EDGES
from explorer.recommenders.links import link_defaults
from explorer.recommenders.registry import card, model_class
from explorer.runs.run import Run
from explorer.ui import trained
from explorer.ui.pages.explore import choices, inputs
from explorer.ui.pages.explore.results import awaited, remembered
from explorer.ui.state import current
from explorer.ui.widgets.diagram import describe
from explorer.ui.widgets.network import nodes_around
from explorer.ui.widgets.subject import subject_of
from explorer.ui.widgets.text import safe

HEIGHT = 480  # of a view and its panel in a window of 768 pixels; `--spare` fits them to others


@dataclass(frozen=True, eq=False)
class Scene:
    """`graph` and `probe` have every override in them: You, a what-if, K and typed numbers."""

    graph: Graph  # the edges that messages pass along: without any that are held out
    stored: Graph  # the same without You or a what-if
    known: Graph  # all edges
    run: Run | None
    probe: Probe | None
    model: str
    layers: int
    user: int | None  # You are the last user of `graph`
    asked: int | None  # the item that the visitor asked about

    @cached_property
    def centre(self) -> int | None:
        """The node that the views start from. It is None only in an empty graph."""
        node = find_node(self.graph, current().link.get("centre"))
        return (self.user or 0) if node is None and node_count(self.graph) else node

    @property
    def is_you(self) -> bool:
        return self.user == self.stored.n_users

    @property
    def is_changed(self) -> bool:
        """Whether the subject is You, or has a what-if."""
        return self.graph is not self.stored

    @property
    def history(self) -> Indices:
        return self.graph.items[:0] if self.user is None else self.graph.history(self.user)

    @property
    def has_depth(self) -> bool:
        """Whether K applies, and each of the model's layers is one step along the edges."""
        return model_class(self.model).can(FOLLOWS_EDGES) and not card(self.model).no_layers

    @property
    def hops_passed(self) -> int:
        return self.layers if self.has_depth else 0

    @property
    def user_is_cold(self) -> bool:
        if self.user is None:
            return False
        return self.probe.is_cold(self.user) if self.probe else not len(self.history)

    @cached_property
    def top(self) -> tuple[Indices, np.ndarray]:
        """The user's list and its scores. Without a model, the weight of paths ranks it."""
        if self.user is None:
            return np.empty(0, int), np.empty(0)
        if self.probe:
            return self.probe.top(self.user, LISTED)
        if self.user_is_cold:
            items, degrees = self.graph.item_tie_order, self.graph.item_degrees
            items = items[np.argsort(-degrees[items], kind="stable")[:LISTED]]
            return items, degrees[items]
        given = self.graph, self.user, FIRST_NEW_ITEMS
        walks = remembered(f"candidates {self.is_changed}", given, partial(reach, *given))
        nodes = walks.first_reached(FIRST_NEW_ITEMS)
        nodes = nodes[(nodes >= self.graph.n_users) & (nodes < first_tag(self.graph))][:LISTED]
        return nodes - self.graph.n_users, walks.weights[FIRST_NEW_ITEMS, nodes]

    @cached_property
    def before(self) -> "Scene | None":
        """The same user without the what-if, if there is one."""
        if not self.is_changed or self.is_you:
            return None
        return replace(self, graph=self.stored, probe=self.probe and self.probe.base, asked=None)

    @cached_property
    def ranks_before(self) -> dict[int, int]:
        """Where the listed items and the one in question stood before the what-if, from 1."""
        if not self.before or self.user is None or self.item is None:
            return {}
        if not self.probe:
            return {item: rank for rank, item in enumerate(self.before.top[0].tolist(), start=1)}
        ranks, items = self.probe.base.ranks(self.user), [*self.top[0].tolist(), self.item]
        return {item: int(ranks[item]) for item in items if ranks[item]}

    @property
    def item(self) -> int | None:
        """The item in question."""
        return self.asked if self.asked is not None else next(iter(self.top[0].tolist()), None)

    @cached_property
    def target(self) -> int | None:
        """That item's node, while the views start from the user."""
        if self.item is None or self.centre != self.user:
            return None
        return item_node(self.graph, self.item)

    @property
    def opened(self) -> int:
        """The node whose arithmetic is shown."""
        node = find_node(self.graph, current().link.get("open"))
        return (self.centre or 0) if node is None else node

    @cached_property
    def listed(self) -> list[int]:
        return [item_node(self.graph, item) for item in self.top[0]]

    @cached_property
    def hidden(self) -> set[int]:
        """The user's items that the model never saw. Lists tick them."""
        if self.user is None or self.is_you:
            return set()
        unseen = held_out_items(self.stored, self.known, current().dataset.test, self.user)
        return unseen - set(self.history.tolist())

    @property
    def wanted(self) -> list[int]:
        """The nodes whose paths are drawn first."""
        return [] if self.target is None else [self.target, *self.listed]

    @cached_property
    def walks(self) -> Reach:
        assert self.centre is not None
        given = self.graph, self.centre, self.target, max(self.hops_passed, FIRST_NEW_ITEMS)
        return remembered("walks", given, partial(reach_towards, *given))

    @property
    def has_flows(self) -> bool:
        """Flows start from a history, so an item has none, nor a user who has only friends."""
        if not is_large(self.stored) or self.target is None or self.user is None:
            return False
        return self.is_changed or bool(len(self.history) or not link_count(self.graph, self.user))

    @property
    def flows(self) -> Flows:
        """The headline, the picture and the panel share these."""
        graph, probe, user, listed = self.graph, self.probe, self.user, self.top[0].tolist()
        item = None if self.asked in listed else self.asked
        assert user is not None

        def trace() -> Flows:
            if self.before:
                return self.before.flows.changed(graph, listed, item)
            if probe:
                return flows_of(probe, user, item)
            return trace_flows(graph, user, listed, item, stored=self.stored)

        return remembered(f"flows {self.is_changed}", (graph, probe, user, item), trace)

    @property
    def network_nodes(self) -> list[int]:
        if choices.clicks_edit() or self.centre is None:
            return list(range(node_count(self.graph)))
        return nodes_around(self.graph, self.centre, self.wanted, self.walks)

    def describe(self, node: int) -> dict[str, Any]:
        item = node - self.graph.n_users
        is_item = self.user is not None and node_kind(self.graph, node) == "item"
        own = is_item and item in self.history
        marks = {"candidate": is_item and not own, "own": own, "hit": item in self.hidden}
        return describe(self.graph, node) | marks


def bare_scene() -> Scene:
    """The selection on all of the graph's edges, with no model, so that it needs no training."""
    state = current()
    graph, layers = state.graph, state.plan().layers
    shows_links = choices.panel() == "edit" or link_defaults(model_class(state.model), graph)
    linked = graph.linked(*USUAL_WEIGHTS) if shows_links else graph
    return Scene(linked, linked, graph, None, None, state.model, layers, state.user, state.item)


def trained_scene() -> Scene:
    """The selection with its model. This also draws any note on the run, such as its progress."""
    bare, state = bare_scene(), current()
    try:
        run = trained.shown()
    except InputError as error:
        st.caption(safe(f"Nothing can be trained. {error}"))
        run = None
    model, layers = bare.model, bare.layers
    if run and inputs.start_kind() == "trained":
        model = run.settings.model
        layers = state.layers if inputs.takes_any_depth(model) else run.settings.layers
    graph = run.model.graph if run else bare.graph
    probe = inputs.probe_for(graph, run, layers) if graph.n_users and graph.n_items else None
    if probe:
        probe = awaited("ready", (probe,), "Working out the embeddings", probe.prepared)
    stored = probe.graph if probe else graph
    scene = replace(bare, graph=stored, stored=stored, run=run, probe=probe)
    return _with_subject(replace(scene, model=model, layers=layers))


def _with_subject(scene: Scene) -> Scene:
    """Apply You or the what-if, except in the editor, which works on the stored graph."""
    state = current()
    if choices.is_editing():
        return scene
    if scene.probe:
        probe, user = subject_of(scene.probe)
        return replace(scene, graph=probe.graph, probe=probe, user=user)
    if (items := state.changed_history(scene.stored)) is None:
        return scene
    user = None if state.is_you else scene.user
    change = partial(with_history, scene.stored, user, np.array(items, int))
    graph = remembered("changed", (scene.stored, user, items), change)
    return replace(scene, graph=graph, user=scene.stored.n_users if user is None else user)
