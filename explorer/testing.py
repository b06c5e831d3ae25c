"""The contract that every model keeps, as checks that a plug-in's author can run."""

import tempfile
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from explorer.explanation.layers import Probe, sums_to
from explorer.graph.events import Events
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.kernels.propagation import Embeddings, Nodes, rows_of
from explorer.kernels.ranking import NO_ITEM, score_rows
from explorer.recommenders.abilities import LINKS, NEEDS_ONLY_HISTORY, NEW_ITEMS
from explorer.recommenders.base import Recommender, why_unsuited
from explorer.recommenders.embedding import EmbeddingRecommender
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.ranking import rank
from explorer.recommenders.registry import MODELS, model_class, register
from explorer.runs.make import train
from explorer.runs.new_items import neighbours_of_new_items
from explorer.runs.run import Run
from explorer.runs.serving import recommend
from explorer.runs.storage import open_run, save_run
from explorer.training.recipes import settings_for

TASTES, ITEMS_EACH, USERS_EACH, OWNED = 3, 8, 12, 5
_STEPS = 5


def check_model(model: str | type[Recommender], **settings: Any) -> list[str]:
    """Train a model on a few tiny graphs, and check all that the program relies on.

    Args:
        model: A registered name, or a class, which is registered if it has not been.
        **settings: Values over its default recipe's, such as `layers=2`.

    Returns:
        What was found to hold, a line for each check.

    Raises:
        AssertionError: With every check that failed, and why.
    """
    if not isinstance(model, str):
        model = (model if model in MODELS.values() else register(model)).name
    subject, faults = _Subject(model, settings), []
    subject.run  # noqa: B018 (If the model cannot train at all, its own traceback is clearest.)
    for check in _CHECKS:
        try:
            check(subject)
        except Exception as error:
            kind = "" if isinstance(error, AssertionError) else f"{type(error).__name__}: "
            faults.append((f"- {check.__doc__} {kind}{error}", error))
    if faults:
        lines = "\n".join(line for line, _ in faults)
        raise AssertionError(f"Of {model}, this is not true:\n{lines}") from faults[0][1]
    return [check.__doc__ or "" for check in _CHECKS]


@cache
def planted() -> Graph:
    """A graph in which each user keeps to one of three tastes, whose number begins every id.

    The user "-u" and the item "-i" have no edge.
    """
    rng = np.random.default_rng(0)
    histories = {
        f"{taste}u{user}": [f"{taste}i{item}" for item in rng.permutation(ITEMS_EACH)[:OWNED]]
        for taste in range(TASTES)
        for user in range(USERS_EACH)
    }
    users, items = zip(
        *((user, item) for user in histories for item in histories[user]), strict=True
    )
    graph = Graph.from_pairs(users, items, also_users=["-u"], also_items=["-i"])
    table = pd.DataFrame({"category": rng.choice(["a", "b"], graph.n_items)}, graph.item_ids)
    return graph.with_item_table(table)


def suited(graph: Graph, model: str) -> Graph:
    """The graph, with made-up times and ratings if the model needs either."""
    if not why_unsuited(model_class(model), graph):
        return graph
    times = np.arange(graph.n_edges)
    made_up = Events(times, ratings=(times % 5 + 1).astype(np.float32))
    return graph.with_edges(graph.users, graph.items, made_up)


@torch.no_grad()
def all_scores(model: Recommender) -> Tensor:
    return score_rows(model.scorer(), torch.arange(model.graph.n_users, device=model.device))


class _Subject:
    def __init__(self, name: str, settings: dict[str, Any]) -> None:
        self.kind = model_class(name)
        self.has_steps = issubclass(self.kind, GradientRecommender)
        self._settings: dict[str, Any] = ({"steps": _STEPS} if self.has_steps else {}) | settings

    def train(self, graph: Graph | None = None, **chosen: Any) -> Run:
        graph = suited(graph or planted(), self.kind.name)
        return train(graph, self.kind.name, device="cpu", **self._settings | chosen)

    @cached_property
    def run(self) -> Run:
        return self.train()

    @property
    def model(self) -> Recommender:
        return self.run.model


def _require(holds: object, otherwise: str = "") -> None:
    if not holds:
        raise AssertionError(otherwise)


def _close(first: Tensor | Embeddings, second: Tensor | Embeddings) -> bool:
    if isinstance(first, Embeddings):
        return all(map(_close, first, second))
    assert isinstance(second, Tensor)
    return first.shape == second.shape and torch.allclose(first, second, rtol=1e-3, atol=1e-5)


def _lists(subject: _Subject) -> None:
    """A list is exactly the user's unknown items, best score first."""
    graph, model = planted(), subject.model
    ranking, scores = rank(model, np.arange(graph.n_users), graph.n_items), all_scores(model)
    _require(scores.shape == (graph.n_users, graph.n_items), f"Scores have shape {scores.shape}.")
    for user, items in enumerate(ranking.items):
        offered = items[items != NO_ITEM]
        _require(sorted(offered) == sorted(set(range(graph.n_items)) - set(graph.history(user))))
        _require((scores[user, offered].diff() <= 1e-5).all(), "`rank` disagrees with `scorer`.")


def _new_users(subject: _Subject) -> None:
    """A new user gets a list from their items."""
    model, history = subject.model, ["1i0", "1i3"]
    table = recommend(subject.run, history=history, top=4)
    _require(len(table) == 4 and not set(table["item"]) & set(history))
    _require(set(recommend(subject.run, history=[])["basis"]) == {"popularity"})
    if model.can(NEEDS_ONLY_HISTORY):
        items = torch.as_tensor(planted().history(3)).long()
        new, known = (
            scores.index_fill(0, items, 0)
            for scores in (model.score_history(items), all_scores(model)[3])
        )
        _require(_close(new, known), "It claims NEEDS_ONLY_HISTORY, but needs the user too.")


def _seeds(subject: _Subject) -> None:
    """The seed decides the result."""
    first, again, other = (all_scores(subject.train(seed=seed).model) for seed in (3, 3, 4))
    _require(torch.equal(first, again), "Draw with `self.generator` and `self.random_weights`.")
    _require(
        torch.equal(first, other) != subject.has_steps,
        "Another seed gave the same scores."
        if subject.has_steps
        else "A model without steps is compared with one seed, so it must not depend on it.",
    )


def _steady_scores(subject: _Subject) -> None:
    """Scoring twice gives the same scores."""
    _require(
        torch.equal(all_scores(subject.model), all_scores(subject.model)),
        "Add noise or dropout only while `self.training`.",
    )


def _learning(subject: _Subject) -> None:
    """Steps change the scores."""
    if subject.has_steps:
        untrained = all_scores(subject.train(steps=0).model)
        _require(not torch.equal(untrained, all_scores(subject.model)), "No gradient arrives.")


def _rows(subject: _Subject) -> None:
    """`forward(at)` gives those rows of `forward()`."""
    if isinstance(model := subject.model, EmbeddingRecommender):
        at = Nodes(torch.tensor([2, 7, 30]), torch.tensor([1, 9]))
        _require(
            _close(model(at), rows_of(model(), at)),
            "Small batches ask for a few rows. Put a rule that needs all nodes in `propagate`.",
        )


def _saving(subject: _Subject) -> None:
    """Saving and opening a run changes nothing."""
    with tempfile.TemporaryDirectory() as folder:
        opened = open_run(save_run(subject.run, folder), "cpu")
    _require(opened.settings == subject.run.settings, "Its settings do not survive JSON.")
    lists = [recommend(each, history=["0i1"]) for each in (opened, subject.run)]
    _require(
        torch.equal(all_scores(opened.model), all_scores(subject.model))
        and lists[0].equals(lists[1]),
        "Keep all that it learns in parameters and buffers, laid out by the constructor.",
    )


def _isolated_nodes(subject: _Subject) -> None:
    """A node with no edge leaves every value finite."""
    model, lonely = subject.model, torch.tensor([planted().item_index("-i")])
    values = [all_scores(model), model.score_history(lonely), *(model.embeddings() or ())]
    _require(all(value.isfinite().all() for value in values), "Is a degree of 0 divided by?")


def _smallest_graphs(subject: _Subject) -> None:
    """The smallest graphs train."""
    for histories in ({"a": "xy", "b": "x"}, {"a": "x", "b": "y"}, {"a": "x", "b": "", "c": "y"}):
        graph = Graph.from_histories(histories)
        table = recommend(subject.train(graph))
        _require(np.isfinite(table["score"]).all(), f"Some scores of {histories} are not finite.")
        _require(len(table) == graph.n_users * graph.n_items - graph.n_edges)


def _card(subject: _Subject) -> None:
    """Its card is true of it."""
    about = subject.kind.card
    _require((subject.model.embeddings() is None) == bool(about.no_map), "See `no_map`.")
    shallow, deep = (all_scores(subject.train(layers=layers).model) for layers in (0, 2))
    _require(
        torch.equal(shallow, deep) == bool(about.no_layers),
        'K changes nothing, so say why: card = explorer.Card(no_layers="…")',
    )
    for recipe in about.recipes:
        settings_for(example("noise"), subject.kind.name, recipe)
    named = {entry["recipe"] for entry in about.published if "recipe" in entry}
    _require(named <= set(about.recipes), "A published result names a recipe that it lacks.")


def _splits(subject: _Subject) -> None:
    """A score's splits sum to it."""
    probe, user, item = Probe(subject.model), 3, planted().item_index("0i0")
    own = 0.0
    if probe.linear:
        assert probe.vectors is not None
        weights = np.array(probe.linear.layer_weights)
        _require(
            np.allclose(np.tensordot(weights, probe.layers, 1), probe.vectors, atol=1e-5),
            "It claims LINEAR, but its vectors are not the weighted sum of its layers.",
        )
        own = weights[0] * probe.start[user] @ probe.vectors[planted().n_users + item]
    if signals := probe.signal_shares(user, item):
        totals = [total for total, _ in signals.values()]
        _require(sums_to(totals, probe.score(user, item)), "`signal_shares` does not.")
        own = sum(total - float(shares.sum()) for total, shares in signals.values())
    if (shares := subject.model.history_shares(user, item)) is not None:
        _require(len(shares) == len(planted().history(user)), "Give a share for each item.")
        _require(
            sums_to([*shares.tolist(), own], probe.score(user, item)),
            "`history_shares` does not. Without an exact split, it should return None.",
        )


def _other_abilities(subject: _Subject) -> None:
    """It uses links and places new items, if it claims to."""
    if subject.model.can(LINKS) and not subject.kind.card.no_layers:
        linked = planted().with_links([("0u0", "1u0")], [("0i0", "tag"), ("1i0", "tag")])
        runs = (subject.train(linked, layers=3, friend_weight=w, tag_weight=w) for w in (0, 1))
        _require(
            not torch.equal(*(all_scores(run.model) for run in runs)),
            "It claims LINKS, but they change no score.",
        )
    if subject.model.can(NEW_ITEMS):
        table = neighbours_of_new_items(subject.run, pd.DataFrame({"category": ["a"]}), 3)
        _require(len(table) == 3 and np.isfinite(table["score"]).all())


_CHECKS: list[Callable[[_Subject], None]] = [
    _lists,
    _new_users,
    _seeds,
    _steady_scores,
    _learning,
    _rows,
    _saving,
    _isolated_nodes,
    _smallest_graphs,
    _card,
    _splits,
    _other_abilities,
]
