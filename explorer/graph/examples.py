"""The graphs that ship with the program."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from explorer.errors import InputError
from explorer.graph.generator import Planted
from explorer.graph.graph import Graph
from explorer.graph.podcasts import podcasts
from explorer.graph.recipes import plant_recipes
from explorer.locations import bundled


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    synthetic: bool = True


EXAMPLES = {
    "dinner-party": Example(
        "Dinner party", "Sixteen guests, each with two hidden likes: layers find them."
    ),
    "supper-club": Example(
        "Supper club", "Eight friends and their dishes: small enough to follow every path."
    ),
    "chain": Example("Chain", "Three users in a row: a signal moves one link with each layer."),
    "taste-broker": Example(
        "Taste broker", "One user joins two tastes that would otherwise never meet."
    ),
    "southern-women": Example(
        "Southern Women",
        "Which of 18 women attended which of 14 events (Davis, Gardner and Gardner, 1941).",
        synthetic=False,
    ),
    "noise": Example("Noise", "Edges drawn at random: no honest model can beat chance here."),
    "recipes": Example(
        "Recipes", "2,000 cooks and 600 dishes, drawn from tastes in cuisine, spice and sweetness."
    ),
    "podcasts": Example(
        "Podcasts", "600 listeners who follow each other, and episodes that come in series."
    ),
}


@cache
def example(name: str) -> Graph:
    if name not in EXAMPLES:
        raise InputError(f'There is no example "{name}". Choose from {", ".join(EXAMPLES)}.')
    if truth := planted(name):
        return truth.graph
    if name == "podcasts":
        return podcasts()
    if name == "noise":
        return _noise()
    if name == "southern-women":
        return _southern_women()
    return Graph.from_histories(_histories()[name])


@cache
def hidden_likes(name: str) -> Graph | None:
    """The test edges that come with the example of this name, if any do."""
    hidden = _histories()["hidden"].get(name)
    return Graph.from_histories(hidden) if hidden else None


@cache
def planted(name: str) -> Planted | None:
    """The tastes behind the example of this name, if it was drawn from any."""
    return plant_recipes() if name == "recipes" else None


def _histories() -> dict[str, Any]:
    return tomllib.loads((bundled("data") / "examples.toml").read_text(encoding="utf-8"))


def _noise(users: int = 120, items: int = 200, edges: int = 1200) -> Graph:
    cells = np.random.default_rng(0).choice(users * items, edges, replace=False)
    return Graph.from_pairs(
        [f"u{cell // items + 1}" for cell in cells], [f"i{cell % items + 1}" for cell in cells]
    )


def _southern_women() -> Graph:
    import networkx

    network = networkx.davis_southern_women_graph()
    return Graph.from_histories({woman: network[woman] for woman in network.graph["top"]})
