"""The one selection that all of the page's views show."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import streamlit as st

from explorer.errors import InputError
from explorer.explanation.hidden import hidden_items
from explorer.explanation.hops import FIRST_NEW_ITEMS, Reach, reach_towards
from explorer.explanation.layers import Probe
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.links import USUAL_WEIGHTS
from explorer.graph.nodes import find_node, first_tag, item_node, node_count, node_key, node_kind
from explorer.recommenders.abilities import FOLLOWS_EDGES
from explorer.recommenders.builtin.popularity import most_popular
from explorer.recommenders.registry import card, model_class
from explorer.runs.run import Run
from explorer.ui import trained
from explorer.ui.pages.explore import choices, inputs
from explorer.ui.pages.explore.waiting import awaited
from explorer.ui.state import current, whole_number
from explorer.ui.widgets.diagram import describe
from explorer.ui.widgets.text import safe

TOP = 5
HEIGHT = 480  # of a view and its panel in a window of 768 pixels; `--spare` fits them to others


@dataclass(frozen=True, eq=False)
class Scene:
    graph: Graph  # the edges that messages pass along: without any that are held out
    known: Graph  # all edges
    run: Run | None
    probe: Probe | None
    model: str
    layers: int
    user: int | None
    centre: int | None  # the node that the views start from; None only in an empty graph
    asked: int | None  # the item that the visitor asked about

    @property
    def follows_edges(self) -> bool:
        """Whether each of the model's layers is one step along the graph's edges."""
        return model_class(self.model).can(FOLLOWS_EDGES)

    @property
    def hops_passed(self) -> int:
        return self.layers * self.follows_edges

    @property
    def user_is_cold(self) -> bool:
        if self.user is None or self.graph.user_degrees[self.user]:
            return False
        return not (self.probe and self.probe.model.known_by_friends[self.user])

    @cached_property
    def top(self) -> tuple[Indices, np.ndarray]:
        """The user's list and its scores. Without a model: the heaviest items at 3 hops."""
        if self.user is None:
            return np.empty(0, int), np.empty(0)
        if self.user_is_cold:
            return self._popular()
        if self.probe:
            return self.probe.top(self.user, TOP)
        walks = self._walks("candidates", self.user, None)
        nodes = walks.first_reached(FIRST_NEW_ITEMS)
        nodes = nodes[(nodes >= self.graph.n_users) & (nodes < first_tag(self.graph))][:TOP]
        return nodes - self.graph.n_users, walks.weights[FIRST_NEW_ITEMS, nodes]

    def top_by(self, probe: Probe, count: int) -> tuple[Indices, np.ndarray]:
        """The user's list from another model, which may know less of a newcomer."""
        assert self.user is not None
        if probe.graph.user_degrees[self.user] or probe.model.known_by_friends[self.user]:
            return probe.top(self.user, count)
        return self._popular()

    def _popular(self) -> tuple[Indices, np.ndarray]:
        (items,), (scores,) = most_popular(self.known, np.array([self.user]), TOP, self.known)
        return items[items >= 0], scores[items >= 0]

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
        assert self.centre is not None
        node = find_node(self.graph, current().link.get("open"))
        return self.centre if node is None else node

    @cached_property
    def listed(self) -> list[int]:
        return [item_node(self.graph, item) for item in self.top[0]]

    @cached_property
    def hidden(self) -> set[int]:
        """The user's items among the test edges that came with the graph."""
        test = current().dataset.test
        if test is None or self.user is None:
            return set()
        return set(hidden_items(self.graph, test, self.user).tolist())

    @property
    def wanted(self) -> list[int]:
        """The nodes whose paths are drawn first."""
        return [] if self.target is None else [self.target, *self.listed]

    @cached_property
    def walks(self) -> Reach:
        assert self.centre is not None
        return self._walks("walks", self.centre, self.target)

    def describe(self, node: int) -> dict[str, Any]:
        item = node - self.graph.n_users
        candidate = (
            self.user is not None
            and node_kind(self.graph, node) == "item"
            and item not in self.known.history(self.user)
        )
        return describe(self.graph, node) | {"candidate": candidate, "hit": item in self.hidden}

    def shared_by_views(self) -> dict[str, Any]:
        graph, hops = self.graph, self.hops_passed
        can_deepen = self.follows_edges and not card(self.model).no_layers
        return {
            "centre": None if self.centre is None else describe(graph, self.centre),
            "target": None if self.target is None else node_key(graph, self.target),
            "listed": {node - graph.n_users: node_key(graph, node) for node in self.listed},
            "layers": hops,
            "layer": whole_number(current().link.get("layer"), hops, hops),
            "still": "Raise K to see messages pass." if can_deepen else "",
        }

    def _walks(self, slot: str, source: int, target: int | None) -> Reach:
        hops = max(self.hops_passed, FIRST_NEW_ITEMS)
        given = (self.graph, source, target, hops)
        return choices.remembered(slot, given, lambda: reach_towards(*given))


def bare_scene() -> Scene:
    """The selection on all of the graph's edges, with no model: it needs no training."""
    state = current()
    graph, layers = state.graph, state.plan().layers
    centre = find_node(graph, state.link.get("centre"))
    if centre is None and node_count(graph):
        centre = state.user or 0
    shows_links = choices.panel() == "edit" or model_class(state.model).opened_by(graph)
    linked = graph.linked(*USUAL_WEIGHTS) if shows_links else graph
    return Scene(linked, graph, None, None, state.model, layers, state.user, centre, state.item)


def trained_scene() -> Scene:
    """Also draws any note on the run, such as its training's progress."""
    bare, state = bare_scene(), current()
    try:
        run = trained.shown()
    except InputError as error:
        st.caption(safe(f"Nothing can be trained. {error}"))
        run = None
    model, layers = bare.model, bare.layers
    if run and inputs.start_kind() == "trained":
        model = run.settings.model
        can_view_any_depth = inputs.is_linear(model) and not card(model).no_layers
        layers = state.layers if can_view_any_depth else run.settings.layers
    graph = run.model.graph if run else bare.graph
    probe = inputs.probe_for(graph, run, layers) if graph.n_users and graph.n_items else None
    if probe:
        probe = awaited("ready", (probe,), "Working out the embeddings", probe.prepared)
    return replace(bare, graph=graph, run=run, probe=probe, model=model, layers=layers)
