"""The steps. Every number in them is computed, and only when its step is opened."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from explorer.editor.typed import typed_start
from explorer.explanation.hidden import found_in_first_places, hidden_items
from explorer.explanation.hops import power_block, reach, reach_towards
from explorer.explanation.layers import Probe, average_weights
from explorer.explanation.smoothing import smoothing
from explorer.graph.examples import example, hidden_likes
from explorer.graph.graph import Graph
from explorer.graph.links import USUAL_WEIGHTS
from explorer.graph.nodes import adjacency, degree, item_node
from explorer.graph.podcasts import NEW_EPISODE, NEW_LISTENER
from explorer.lab.marking import written
from explorer.runs.make import train
from explorer.runs.run import Run
from explorer.training.metrics import gini

PARTY, LARGER, PODCASTS = "dinner-party", "recipes", "podcasts"
OWN = "own"  # stands for the visitor's own graph, or else for LARGER
GUEST, DEPTH = "Ana", 3
_TYPED = "Pancakes: 1, 0\nScones: 0, 1"


class Words(NamedTuple):
    text: str
    task: str  # one thing to try, or to predict
    answer: str = ""  # shown on request


@dataclass(frozen=True)
class Step:
    title: str
    page: str
    view: dict[str, str]  # as in the page's address
    words: Callable[[], Words]


def _party() -> tuple[Graph, Graph, int]:
    """The graph, its hidden likes, and the guest whom the lesson follows."""
    graph, hidden = example(PARTY), hidden_likes(PARTY)
    assert hidden is not None
    return graph, hidden, graph.user_index(GUEST)


@cache
def _run(layers: int) -> Run:
    """The same as the pages show by default."""
    return train(example(PARTY), layers=layers)


def _trained(layers: int) -> Probe:
    return Probe(_run(layers).model)


def _found(layers: int) -> str:
    return "{} of the {}".format(*found_in_first_places(_trained(layers), _party()[1]))


def _dishes(items: np.ndarray) -> str:
    return " and ".join(example(PARTY).titles[items])


def _matrix() -> Words:
    graph, _, guest = _party()
    cells = graph.n_users * graph.n_items
    return Words(
        f"At a made-up party, {graph.n_users} guests have tried some of {graph.n_items} dishes. "
        "Each tasting is an [edge] of a graph, and a 1 in the matrix R. "
        f"Only {graph.n_edges} of its {cells} cells are filled: to recommend is to guess which "
        "blanks are likes.",
        f"{GUEST} tried {_dishes(graph.history(guest))}. Which two other dishes would you "
        "offer her?",
        f"Her [hidden likes|hidden like] are {_dishes(hidden_items(*_party()))}. The guests who "
        "share a dish with her tried them.",
    )


def _factors() -> Words:
    return Words(
        f"[Factorisation|factorisation] learns an [embedding] of {_trained(0).start.shape[1]} "
        "numbers for each guest and each dish, so that their [scores|score] are high where R has "
        "a 1. That also fills in the blanks. But so few edges can be fitted in many ways: the "
        f"guests' top two picks find only {_found(0)} [hidden likes|hidden like].",
        f"This is LightGCN with no layers. Set K to {DEPTH}: how many crosses are left?",
        f"With {DEPTH} layers the picks find {_found(DEPTH)}. The next steps show why.",
    )


def _hops() -> Words:
    graph, _, guest = _party()
    counts = reach(graph, guest, DEPTH + 2).counts
    return Words(
        f"One [hop] from {GUEST} lie her {counts[1]} dishes. Hop 2 brings the {counts[2]} guests "
        f"who share them, and hop 3 the {counts[3]} other dishes that those guests tried. Each "
        "[layer] carries vectors one hop, so it takes three for a new dish to reach her.",
        f"Press Play. Would a fourth layer bring {GUEST} any new dish?",
        f"No. Hops alternate between dishes and guests, so hop 4 brings {counts[4]} guests, and "
        f"the next {counts[5]} dishes come at hop 5.",
    )


def _one_layer() -> Words:
    graph, _, guest = _party()
    dish = item_node(graph, graph.item_index("Scones"))
    start = typed_start(graph, _TYPED)
    start[dish] *= 2
    return Words(
        "A [layer] is only a weighted sum of the neighbours' vectors. An edge weighs 1 over the "
        "square root of its two ends' [degrees|degree], so that busy nodes count for less. "
        f"{GUEST} and Scones have degrees {degree(graph, guest)} and {degree(graph, dish)}, so "
        f"their edge weighs {written(adjacency(graph)[guest, dish])}.",
        f"What will layer 1 of {GUEST} be if Scones starts at 0, 2? Type it, and press Ctrl+Enter.",
        f"({written((adjacency(graph) @ start)[guest]).strip('[]')}): only the second number "
        "doubles.",
    )


def _average() -> Words:
    graph, _, guest = _party()
    returning = power_block(graph, np.array([guest]), DEPTH)[:, 0, 0]
    weights = average_weights(DEPTH)
    return Words(
        f"A node's [embedding] is the average of its layers: at K={DEPTH}, each of the "
        f"{len(weights)} counts for {written(weights[0])}. So it mixes the node's own [starting "
        "vector] with what comes from near and far. Nothing else is learned.",
        f"Switch the layer weights to Last layer. How much of {GUEST}'s own starting vector is "
        "left in her embedding?",
        f"None: no walk of {DEPTH} hops returns to where it began. In the average, its weight "
        f"is {written(returning @ weights)}.",
    )


def _bpr() -> Words:
    level, ahead = np.logaddexp(0, [0, -1])
    return Words(
        "A blank is not a dislike, so [BPR] asks only that a user's item outscore a [negative]. "
        f"Its [loss] is {level:.2f} when the two tie, and {ahead:.2f} when the user's item leads "
        "by 1. A step moves the user towards the one and away from the other.",
        "Take one step by hand, and press Check. Then repeat it at K=1: do more vectors move?",
        "Yes. With layers, the gradient flows back along the edges to the neighbours too.",
    )


def _training() -> Words:
    run = _run(DEPTH)
    return Words(
        f"Training takes that step for many edges at once, {run.record.steps} times over. "
        f"It tunes {run.model.parameter_count()} numbers, the [starting vectors|starting vector], "
        "from a random start. The map shows the [embeddings|embedding], flattened to two "
        "dimensions.",
        f"Press Play. Which two dishes will climb to the top of {GUEST}'s list?",
        f"{_dishes(_trained(DEPTH).top(_party()[2], 2)[0])}, though she tried neither.",
    )


def _depth() -> Words:
    linear = _trained(DEPTH).linear
    curves = smoothing(linear) if linear else None
    assert curves
    return Words(
        "Every layer blends neighbours, so with many layers all guests grow alike: "
        f"[over-smoothing]. In the last layer alone, their mean [cosine] goes from "
        f"{curves.last_layer[DEPTH]:.2f} at K={DEPTH} to {curves.last_layer[-1]:.2f} at "
        f"K={curves.depths[-1]}.".replace("-0.", "−0."),
        "LightGCN averages its layers instead. Find that curve: why does it rise so much later?",
        f"The average keeps the early layers, and is still at {curves.average[-1]:.2f}. The best K "
        "depends on the data, so Compare measures it.",
    )


def _ngcf() -> Words:
    graph = example(LARGER)
    return Words(
        "[NGCF] came first, with a weight matrix and an activation in each layer. But a node here "
        "has no features to transform, only a freely learned vector, so LightGCN drops both. "
        f"Test that on {graph.n_edges:,} made-up edges.",
        "Predict what putting them back does to [Recall@20], and press Run.",
    )


def _loop() -> Words:
    return Words(
        "Users can only click on what they are shown, and their clicks become the next model's "
        "edges. So a recommender shapes its own data. Before the first round, the [Gini] of this "
        f"graph's items is {gini(example(LARGER).item_degrees):.2f}.",
        "Predict where attention goes, and press Run. Does exploration slow that down?",
    )


def _links() -> Words:
    graph = example(PODCASTS).linked(*USUAL_WEIGHTS)
    listener, episode = graph.user_index(NEW_LISTENER), graph.item_index(NEW_EPISODE)
    hops = reach_towards(graph, listener, item_node(graph, episode)).distances
    return Words(
        f"On a made-up podcast service, {NEW_LISTENER} has heard nothing yet, and nobody has heard "
        f"{NEW_EPISODE}. No [edge] reaches either. But she follows "
        f"{graph.friend_counts[listener]} people, and the episode is in a series. Such "
        "[links|link] carry messages too, with weights that are chosen on held-out edges.",
        f"Follow the dashed lines. How many [hops|hop] lead from {NEW_LISTENER} to the episode?",
        f"{hops[item_node(graph, episode)]}: a friend, an episode that they heard, its series, and "
        "the new one. Without links, she could only be offered what is popular.",
    )


def _own_data() -> Words:
    return Words(
        "The party was built to suit layers, and real data may not. Any table with a column of "
        "users and one of items will do, and a second table can give the items' titles.",
        "Upload a file, or fetch a public data set, and press Next. Without one, the last step "
        "uses made-up recipes.",
    )


def _own_story() -> Words:
    return Words(
        "These are the same three [hops|hop]: what the user chose, who else chose that, and what "
        "else those people chose. A large graph has too many paths to draw, so they are summed "
        "into bands. The line under the question names the items that carry the most.",
        "Press Train, if the page asks. Take the widest group out with its ×, and watch the ranks "
        "move. Then add three items that you like, in the box marked You. Afterwards, Compare "
        "measures each depth against simple [baselines|baseline].",
    )


def _on_party(layers: int, **view: str) -> dict[str, str]:
    return {"graph": PARTY, "user": GUEST, "k": str(layers), **view}


STEPS = (
    Step(
        "A graph, and its matrix",
        "explore",
        _on_party(DEPTH, view="matrix", matrix="twins"),
        _matrix,
    ),
    Step(
        "Factorisation, and where it fails",
        "explore",
        _on_party(0, view="matrix", matrix="factors"),
        _factors,
    ),
    Step("Hops", "explore", _on_party(DEPTH, view="hops"), _hops),
    Step(
        "One layer's arithmetic",
        "explore",
        _on_party(1, item="Trifle", panel="arithmetic", start="typed", vectors=_TYPED),
        _one_layer,
    ),
    Step(
        "The layer average",
        "explore",
        _on_party(DEPTH, item="Trifle", panel="arithmetic", start="random"),
        _average,
    ),
    Step("Learning to rank", "lab", {"graph": "chain", "card": "step"}, _bpr),
    Step("Training, live", "train", _on_party(DEPTH), _training),
    Step("Can it be too deep?", "explore", _on_party(DEPTH, view="deep"), _depth),
    Step("Why NGCF's parts go", "lab", {"graph": LARGER, "card": "ngcf"}, _ngcf),
    Step("The feedback loop", "lab", {"graph": LARGER, "card": "loop"}, _loop),
    Step(
        "Friends and series",
        "explore",
        {"graph": PODCASTS, "user": NEW_LISTENER, "item": NEW_EPISODE, "k": str(DEPTH)},
        _links,
    ),
    Step("Your own data", "data", {"graph": OWN}, _own_data),
    Step("Why, on your data", "explore", {"graph": OWN}, _own_story),
)


@cache
def words_of(number: int) -> Words:
    """Steps are numbered from 1."""
    return STEPS[number - 1].words()
