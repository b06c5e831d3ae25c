"""The classic mistakes. Each is one change to a sound training: to its settings, or its data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from explorer.explanation.layers import last_layer_weights
from explorer.graph.graph import Graph
from explorer.lab import clues
from explorer.recommenders.registry import model_class
from explorer.recommenders.settings import MOST_LAYERS, Settings
from explorer.training.recipes import settings_for

_NGCF_PARTS = ("transforms", "activation", "self_terms", "joined")


@dataclass(frozen=True)
class Training:
    title: str
    settings: dict[str, Any] = field(default_factory=dict)  # over LightGCN's default recipe
    leaks: bool = False  # held-out edges stay in the graph
    data: Callable[[Graph, int], Graph] | None = None  # what replaces the graph, given a seed
    ngcf_parts: tuple[str, ...] = ()  # added to LightGCN

    @property
    def label(self) -> str:
        return f"{self.title} (invalid)" if self.leaks else self.title

    def settings_on(self, graph: Graph, seed: int) -> Settings:
        """Nothing is tuned, so that the mistake is the only difference between two trainings."""
        settings = settings_for(graph, "lightgcn", seed=seed, choose=(), **self.settings)
        if not self.ngcf_parts:
            return settings
        # With every part off and no dropout, NGCF is exactly LightGCN.
        parts = {part: part in self.ngcf_parts for part in _NGCF_PARTS}
        shared = settings.model_dump(include=set(model_class("ngcf").settings_class.model_fields))
        shared.update(parts, model="ngcf", dropout=0)
        return settings_for(graph, **shared)


@dataclass(frozen=True)
class Mistake:
    title: str
    story: str
    sound: Training
    broken: dict[str, Training]  # the ways to make it; the first is the usual one
    clue: clues.Clue
    example: str = "recipes"  # a graph on which it can be measured

    def trainings(self, way: str | None = None) -> tuple[Training, Training]:
        return self.sound, self.broken[way or next(iter(self.broken))]


def as_noise(graph: Graph, seed: int) -> Graph:
    """Each user keeps their number of edges, which now lead to items drawn uniformly."""
    rng = np.random.default_rng(seed)
    spread = graph.events.spread
    items = [rng.choice(graph.n_items, degree, replace=False) for degree in graph.user_degrees]
    return graph.with_edges(spread(graph.users), spread(np.concatenate(items)), graph.events)


MISTAKES = {
    "leak": Mistake(
        "Leave the test edges in",
        "The graph is built before the data is split, so the model propagates along, and learns "
        "from, the very edges on which it is later tested.",
        Training("Training edges only"),
        {"leak": Training("Held-out edges left in", leaks=True)},
        clues.TEST_RANK,
        example="noise",
    ),
    "pointwise": Mistake(
        "Treat unseen as disliked",
        "BPR only asks that a user's item outscore an unseen one. A pointwise loss goes further "
        "and labels the unseen item a 0, though the user may simply not have met it yet.",
        Training("BPR loss", {"loss": "bpr"}),
        {"pointwise": Training("Pointwise loss", {"loss": "pointwise"})},
        clues.TEST_RANK,
    ),
    "deep": Mistake(
        "Go too deep",
        "LightGCN averages all its layers, so each node keeps something of its own. Here it "
        f"propagates {MOST_LAYERS} times and keeps the last layer alone.",
        Training("K=3, layers averaged", {"layers": 3}),
        {
            "last": Training(
                f"K={MOST_LAYERS}, last layer alone",
                {"layers": MOST_LAYERS, "layer_weights": last_layer_weights(MOST_LAYERS)},
            ),
            "average": Training(f"K={MOST_LAYERS}, layers averaged", {"layers": MOST_LAYERS}),
        },
        clues.USER_SIMILARITY,
    ),
    "unnormalised": Mistake(
        "Drop the normalisation",
        "An edge normally weighs 1/√(user's degree × item's degree). Here every edge weighs 1, so "
        "a node with many edges sends and receives more at every layer.",
        Training("Edges weighted by degree"),
        {"ones": Training("Every edge weighs 1", {"degree_exponent": 0})},
        clues.LISTED_POPULARITY,
    ),
    "noise": Mistake(
        "Train on noise",
        "Every user keeps their number of edges, but the edges now lead to items drawn at random. "
        "Watch the training loss, and then the recall.",
        Training("The graph as it is"),
        {"uniform": Training("Random edges", data=as_noise)},
        clues.TEST_RANK,
    ),
    "sampler": Mistake(
        "Change the negative sampler",
        "Each step pushes down some items that the user lacks: the negatives. Only the way in "
        "which they are drawn changes here.",
        Training("Uniform negatives", {"sampler": "uniform"}),
        {
            "popular": Training("Popular negatives", {"sampler": "popularity"}),
            "hard": Training("Ever harder negatives", {"sampler": "curriculum"}),
        },
        clues.LISTED_POPULARITY,
    ),
    "ngcf": Mistake(
        "Put NGCF's parts back",
        "LightGCN came from stripping NGCF of its weight matrices (the transforms) and its "
        "activation function. Here LightGCN gets them back, and nothing else changes.",
        Training("LightGCN"),
        {
            "both": Training("With both", ngcf_parts=("transforms", "activation")),
            "transforms": Training("With transforms", ngcf_parts=("transforms",)),
            "activation": Training("With activation", ngcf_parts=("activation",)),
        },
        clues.TEST_RANK,
    ),
}
