"""What a model's picture is about, and the means of drawing it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import streamlit as st

from explorer.explanation.titles import short_name
from explorer.graph.nodes import item_node, node_count
from explorer.ui.pages.explore.results import awaited
from explorer.ui.pages.explore.scene import Scene
from explorer.ui.widgets.network import Colour, EdgeStyle, NodeStyle, network
from explorer.ui.widgets.text import safe

CONTROL_HEIGHT = 48
FAINT = EdgeStyle(opacity=0.35, width=1)

Pair = tuple[int, int]
Value = TypeVar("Value")


class Subject:
    """The user and the item in question. `centre` is either's node, and `target` the item's."""

    def __init__(self, scene: Scene, height: int) -> None:
        probe, user, centre, item = scene.probe, scene.user, scene.centre, scene.item
        assert probe and user is not None and centre is not None and item is not None
        self.probe, self.graph, self.user, self.centre = probe, scene.graph, user, centre
        self.model: Any = probe.model  # each picture knows its own model's class
        self.item = item if centre < self.graph.n_users else centre - self.graph.n_users
        self.target, self.score = item_node(self.graph, self.item), probe.score(user, self.item)
        self.nodes, self.height = scene.network_nodes, height

    def name(self, node: int) -> str:
        return f"**{safe(short_name(self.graph, node))}**"

    def worked_out(self, work: Callable[..., Value], *given: object) -> Value | None:
        """Run `work(model, *given)`, which may be slow. The result is None until it is ready."""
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
        """Draw all of a small graph, and of a large one only the nodes that have a style."""
        whole = len(self.nodes) == node_count(self.graph)
        about = {*node_styles, *(node for nodes in (*edge_styles, *walks) for node in nodes)}
        network(
            self.graph,
            self.nodes if whole else sorted(about),
            key="model_picture",
            height=self.height - CONTROL_HEIGHT if controls else self.height,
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
