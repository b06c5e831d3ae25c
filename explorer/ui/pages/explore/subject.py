"""What a model's picture is about, and the means of drawing it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import streamlit as st

from explorer.explanation.layers import Probe
from explorer.graph.graph import Graph
from explorer.graph.nodes import item_node, node_count, node_name
from explorer.theme import shorten
from explorer.ui.pages.explore.waiting import awaited
from explorer.ui.widgets.network import Colour, EdgeStyle, NodeStyle, network
from explorer.ui.widgets.text import safe

CONTROL_HEIGHT = 48
FAINT = EdgeStyle(opacity=0.35, width=1)

Pair = tuple[int, int]
Value = TypeVar("Value")


@dataclass(frozen=True)
class Subject:
    probe: Probe
    centre: int  # the user's node or the item's
    user: int
    item: int
    nodes: Sequence[int]  # those that the page draws
    height: int

    @property
    def model(self) -> Any:
        """Each picture knows its own model's class."""
        return self.probe.model

    @property
    def score(self) -> float:
        return self.probe.score(self.user, self.item)

    @property
    def graph(self) -> Graph:
        return self.model.graph

    @property
    def target(self) -> int:
        return item_node(self.graph, self.item)

    def name(self, node: int) -> str:
        return f"**{safe(shorten(node_name(self.graph, node)))}**"

    def worked_out(self, work: Callable[..., Value], *given: object) -> Value | None:
        """`work(model, *given)`, which passes over the whole graph. None until it is ready."""
        inputs, doing = (self.probe, work, *given), "Working out the picture"
        return awaited("picture", inputs, doing, lambda _: work(self.model, *given))

    def draw(
        self,
        node_styles: Mapping[int, NodeStyle],
        edge_styles: Mapping[Pair, EdgeStyle],
        *,
        controls: bool = False,
        walks: Sequence[Sequence[int]] = (),
    ) -> None:
        """All of a small graph; of a large one, only the nodes that the picture is about."""
        whole = len(self.nodes) == node_count(self.graph)
        about = {*node_styles, *(node for nodes in (*edge_styles, *walks) for node in nodes)}
        network(
            self.graph,
            self.nodes if whole else sorted(about),
            key="model_picture",
            height=self.height - CONTROL_HEIGHT * controls,
            node_styles=node_styles,
            edge_styles=edge_styles,
            other_edges=FAINT,
            walks=walks,
        )


def arrows_to(values: Mapping[int, float], end: int) -> dict[Pair, EdgeStyle]:
    """An arrow from each node, as wide as its value. Red is negative."""
    most = max(map(abs, values.values()), default=1)

    def arrow(value: float) -> EdgeStyle:
        colour: Colour = "accent" if value > 0 else "bad"
        return EdgeStyle(colour, 1 + 3 * abs(value) / most, 0.8, arrow=True, note=f"{value:.3g}")

    return {(node, end): arrow(value) for node, value in values.items()}


def layer_control(layers: int) -> int:
    return st.segmented_control(
        "Layer",
        range(1, layers + 1),
        default=1,
        required=True,
        format_func=lambda layer: f"Layer {layer}",
        label_visibility="collapsed",
        key=f"model_layer_{layers}",
    )
