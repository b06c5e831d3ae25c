"""The steps. Every number in them is computed, and only when its step is opened."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from explorer.editor.typed import typed_start
from explorer.explanation.hidden import found_in_first_places, hidden_items
from explorer.explanation.hops import power_block, reach
from explorer.explanation.layers import Probe, average_weights
from explorer.explanation.smoothing import smoothing
from explorer.graph.examples import example, hidden_likes
from explorer.graph.graph import Graph
from explorer.graph.nodes import adjacency, degree, item_node
from explorer.graph.podcasts import NEW_EPISODE, NEW_LISTENER
from explorer.lab.marking import written
from explorer.recommenders.settings import MOST_LAYERS
from explorer.runs.make import train
from explorer.runs.run import Run
from explorer.training.metrics import gini

PARTY, LARGER, PODCASTS = "dinner-party", "recipes", "podcasts"
OWN = "own"  # stands for the visitor's own graph, or else for LARGER
GUEST, DEPTH = "Ana", 3
_TYPED = "Pancakes: 1, 0\nScones: 0, 1"
_ARITHMETIC = {"item": "Trifle", "panel": "arithmetic", "start": "typed"}
_VIEW, _PANEL = ".st-key-explore_body", ".st-key-explore_side"
_PREDICTION = ".st-key-lab_predict button:enabled"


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
    control: str  # a CSS selector for what the task begins with
    subject: str  # a CSS selector for what a small screen should scroll to


STEPS: list[Step] = []


def _step(
    title: str, page: str, view: dict[str, str], control: str = "", subject: str = "h1"
) -> Callable[[Callable[[], Words]], None]:
    """Make the decorated function the words of the lesson's next step."""
    return lambda words: STEPS.append(Step(title, page, view, cache(words), control, subject))


def _party(layers: int, **view: str) -> dict[str, str]:
    return {"graph": PARTY, "user": GUEST, "k": str(layers), **view}


def _guest() -> tuple[Graph, int]:
    return example(PARTY), example(PARTY).user_index(GUEST)


def _hidden() -> Graph:
    hidden = hidden_likes(PARTY)
    assert hidden is not None
    return hidden


@cache
def _run(layers: int) -> Run:
    """This is the run that the pages show by default."""
    return train(example(PARTY), layers=layers)


def _dishes(items: np.ndarray) -> str:
    return " and ".join(example(PARTY).titles[items])


@_step(
    "A graph, and its matrix", "explore", _party(DEPTH, view="matrix", matrix="twins"), "", _VIEW
)
def _matrix() -> Words:
    graph, guest = _guest()
    cells, liked = graph.n_users * graph.n_items, hidden_items(graph, _hidden(), guest)
    return Words(
        f"At a made-up party, {graph.n_users} guests have tried some of {graph.n_items} dishes. "
        "Each tasting is an [edge] of a graph, and a 1 in the matrix R. "
        f"Only {graph.n_edges} of its {cells} cells are filled: to recommend is to guess which "
        "blanks are likes.",
        f"{GUEST} tried {_dishes(graph.history(guest))}. Which two other dishes would you "
        "offer her?",
        f"Her [hidden likes|hidden like] are {_dishes(liked)}. The guests who share a dish with "
        "her tried them.",
    )


@_step(
    "Factorisation, and where it fails",
    "explore",
    _party(0, view="matrix", matrix="factors"),
    ".st-key-layers [aria-checked=true]",
    "[data-matrix=scores]",
)
def _factors() -> Words:
    flat, deep = Probe(_run(0).model), Probe(_run(DEPTH).model)
    (found, likes), (found_deep, _) = (found_in_first_places(p, _hidden()) for p in (flat, deep))
    return Words(
        f"[Factorisation|factorisation] learns an [embedding] of {flat.start.shape[1]} "
        "numbers for each guest and each dish, so that their [scores|score] are high where R has "
        "a 1. That also fills in the blanks. But so few edges can be fitted in many ways: the "
        f"guests' top two picks find only {found} of the {likes} [hidden likes|hidden like].",
        f"This is LightGCN with no layers. Set K to {DEPTH}: how many crosses are left?",
        f"{likes - found_deep or 'None'}: with {DEPTH} layers the picks find {found_deep} of the "
        f"{likes}. The next steps show why.",
    )


@_step("Hops", "explore", _party(DEPTH, view="hops"), ".player .play")
def _hops() -> Words:
    graph, guest = _guest()
    counts = reach(graph, guest, DEPTH + 2).counts
    return Words(
        f"One [hop] from {GUEST} lie her {counts[1]} dishes. Hop 2 brings the {counts[2]} guests "
        f"who share them, and hop 3 the {counts[3]} other dishes that those guests tried. Each "
        "[layer] carries vectors one hop, so it takes three for a new dish to reach her.",
        f"Press Play. Would a fourth layer bring {GUEST} any new dish?",
        f"No. Hops alternate between dishes and guests, so hop 4 brings {counts[4]} guests, and "
        f"the next {counts[5]} dishes come at hop 5.",
    )


@_step(
    "One layer's arithmetic",
    "explore",
    _party(1, vectors=_TYPED, **_ARITHMETIC),
    ".st-key-typed_start textarea",
    _PANEL,
)
def _one_layer() -> Words:
    graph, guest = _guest()
    dish = item_node(graph, graph.item_index("Scones"))
    start = typed_start(graph, _TYPED)
    start[dish] *= 2
    return Words(
        "A [layer] is only a weighted sum of the neighbours' vectors. An edge weighs 1 over the "
        "square root of its two ends' [degrees|degree], so that busy nodes count for less. "
        f"{GUEST} and Scones have degrees {degree(graph, guest)} and {degree(graph, dish)}, so "
        f"their edge weighs {written(adjacency(graph)[guest, dish])}.",
        f"What will layer 1 of {GUEST} be if Scones starts at 0, 2? Type it, then press "
        "Ctrl+Enter or leave the box.",
        f"({written((adjacency(graph) @ start)[guest]).strip('[]')}): only the second number "
        "doubles.",
    )


@_step(
    "The layer average",
    "explore",
    _party(DEPTH, vectors=f"{GUEST}: 1", **_ARITHMETIC),
    ".st-key-explore_mix [aria-checked=true]",
    _PANEL,
)
def _average() -> Words:
    graph, guest = _guest()
    returning = power_block(graph, np.array([guest]), DEPTH)[:, 0, 0]
    weights = average_weights(DEPTH)
    return Words(
        f"A node's [embedding] is the average of its layers: at K={DEPTH}, each of the "
        f"{len(weights)} counts for {written(weights[0])}. So it mixes the node's own [starting "
        f"vector] with what comes from near and far. Here {GUEST} starts at 1 and all others at 0. "
        f"At layer 2, {written(returning[2])} comes back through her dishes, so she ends at "
        f"{written(returning @ weights)}.",
        f"Switch the layer weights to Last layer. How much of {GUEST}'s own starting vector is "
        "left in her embedding?",
        f"None: no walk of {DEPTH} hops returns to where it began. The average keeps "
        f"{written(weights[0])} × 1 from layer 0, and {written(weights[2])} × "
        f"{written(returning[2])} from layer 2.",
    )


@_step("Learning to rank", "lab", {"graph": "chain", "card": "step"}, ".stForm input")
def _bpr() -> Words:
    level, ahead = np.logaddexp(0, [0, -1])
    return Words(
        "A blank is not a dislike, so [BPR] asks only that a user's item outscore a [negative]. "
        f"Its [loss] is {level:.2f} when the two tie, and {ahead:.2f} when the user's item leads "
        "by 1. A step moves the user towards the one and away from the other.",
        "Take one step by hand, and press Check. Then repeat it at K=1: do more vectors move?",
        "Yes. With layers, the gradient flows back along the edges to the neighbours too.",
    )


@_step("Training, live", "train", _party(DEPTH), ".st-key-transport button:enabled")
def _training() -> Words:
    run = _run(DEPTH)
    best = Probe(run.model).top(_guest()[1], 2)[0]
    return Words(
        f"Training takes that step for many edges at once, {run.record.steps} times over. "
        f"It tunes {run.model.parameter_count()} numbers, the [starting vectors|starting vector], "
        "from a random start. The map shows the [embeddings|embedding], flattened to two "
        "dimensions.",
        f"Press Play. Which two dishes will climb to the top of {GUEST}'s list?",
        f"{_dishes(best)}, though she tried neither.",
    )


@_step("Can it be too deep?", "explore", _party(DEPTH, view="deep"), "", _VIEW)
def _depth() -> Words:
    linear = Probe(_run(DEPTH).model).linear
    curves = smoothing(linear) if linear else None
    assert curves
    return Words(
        "Every layer blends neighbours, so with many layers all guests grow alike: "
        f"[over-smoothing]. In the last layer alone, their mean [cosine] goes from "
        f"{curves.last_layer[MOST_LAYERS]:.2f} at K={MOST_LAYERS} to "
        f"{curves.last_layer[-1]:.2f} at K={curves.depths[-1]}.".replace("-0.", "−0."),
        "LightGCN averages its layers instead. Find that curve: why does it rise so much later?",
        f"The average keeps the early layers, and is still at {curves.average[-1]:.2f}. The best K "
        "depends on the data, so Compare measures it.",
    )


@_step("Why NGCF's parts go", "lab", {"graph": LARGER, "card": "ngcf"}, _PREDICTION)
def _ngcf() -> Words:
    graph = example(LARGER)
    return Words(
        "[NGCF] came first, with a weight matrix and an activation in each layer. But a node here "
        "has no features to transform, only a freely learned vector, so LightGCN drops both. "
        f"Test that on {graph.n_edges:,} made-up edges.",
        "Predict what putting them back does to [Recall@20], and press Run.",
    )


@_step("The feedback loop", "lab", {"graph": LARGER, "card": "loop"}, _PREDICTION)
def _loop() -> Words:
    return Words(
        "Users can only click on what they are shown, and their clicks become the next model's "
        "edges. So a recommender shapes its own data. Before the first round, the [Gini] of this "
        f"graph's items is {gini(example(LARGER).item_degrees):.2f}.",
        "Predict where attention goes, and press Run. Does exploration slow that down?",
    )


@_step(
    "Friends and series",
    "explore",
    {"graph": PODCASTS, "user": NEW_LISTENER, "item": NEW_EPISODE, "k": str(DEPTH)},
    subject=_VIEW,
)
def _links() -> Words:
    graph = example(PODCASTS)
    listener = graph.user_index(NEW_LISTENER)
    return Words(
        f"On a made-up podcast service, {NEW_LISTENER} has heard nothing yet, and nobody has heard "
        f"{NEW_EPISODE}. No [edge] reaches either. But she follows "
        f"{graph.friend_counts[listener]} people, and the episode is in a series. Such "
        "[links|link] carry messages too, with weights that are chosen on held-out edges.",
        f"Follow a lit path from {NEW_LISTENER} to the episode. Links are dashed: which of the "
        "[hops|hop] is an ordinary edge?",
        "Only the second, from her friend to an episode that they heard. Its series leads on to "
        "the new one. Without links, she could only be offered what is popular.",
    )


@_step("Your own data", "data", {"graph": OWN}, ".st-key-interactions button")
def _own_data() -> Words:
    return Words(
        "The party was built to suit layers, and real data may not. Any table with a column of "
        "users and one of items will do, and a second table can give the items' titles.",
        "Upload a file, or fetch a public data set, and press Next. Without one, the last step "
        "uses made-up recipes.",
    )


@_step("Why, on your data", "explore", {"graph": OWN}, ".flows .action, #item-search")
def _own_story() -> Words:
    return Words(
        "These are the same three [hops|hop]: what the user chose, who else chose that, and what "
        "else those people chose. On a large graph, the paths are summed into bands. The line "
        "under the question gives the reason. Whether layers beat simple [baselines|baseline] "
        "here is for Compare to measure.",
        "Take a part of the history out, under Hop 1, and watch the ranks move. Then add three "
        "items that you like, in the box marked You.",
    )
