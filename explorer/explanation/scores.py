"""Why an item has its score for a user: the reason, exact splits of the score, and the paths."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

import explorer
from explorer.display import Shown
from explorer.errors import InputError
from explorer.explanation.flows import Flows, GroupShare, Reason, flows_of, is_large
from explorer.explanation.hops import FARTHEST_SOUGHT, Walk, reach_between
from explorer.explanation.layers import Floats, Probe, sums_to
from explorer.explanation.reasons import headline
from explorer.explanation.tastes import split_by_taste
from explorer.explanation.titles import as_subject, possessive, short_title, who_has
from explorer.explanation.what_if import what_if
from explorer.graph.events import date_text
from explorer.graph.graph import Graph
from explorer.graph.ids import counted
from explorer.graph.nodes import item_node, node_kind, node_name, user_name
from explorer.kernels.propagation import Embeddings
from explorer.runs.filters import Ids
from explorer.runs.run import Run

PATHS_LISTED = 5
TERMS_SHOWN = 8

Term = tuple[str, float]
Shares = dict[str, float]


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Shown):
    """Each split sums to `score`. A split that the model does not have exactly is None.

    `because`, `flows` and the paths come from the graph alone, and are no part of the score.
    """

    graph: Graph
    user: int
    item: int
    score: float
    reason: str  # in words
    because: list[Reason]  # history items, best first
    flows: dict[str, list[GroupShare]]  # the groups of the "history", and of "people"
    traced: Flows  # the groups' members, and their flows to the rest of the list
    by_group: Shares | None  # `by_history`, summed over the groups of `flows`
    by_history: Shares | None  # by item id; these, `by_friend` and `own` sum to the score
    by_friend: Shares  # by user id
    own: float | None  # the rest: the user's own layer 0, and a blend's best sellers
    by_tag: Shares | None  # the item's side: these and `by_item` sum to the score
    by_item: Shares | None  # what its "users" send, and its "own" layer 0
    by_signal: Shares | None
    by_signal_and_history: dict[str, Shares] | None  # the part of each signal that items add
    by_layers: Floats | None  # α_a α_b e_u⁽ᵃ⁾·e_i⁽ᵇ⁾, indexed [a, b]
    by_dimension: Floats | None
    by_taste: Shares | None
    paths: list[Walk]  # the strongest of the shortest
    path_count: int
    path_weight: float
    notes: list[str]

    @property
    def heading(self) -> str:
        user, item = user_name(self.graph, self.user), self.graph.titles[self.item]
        return f"Score of {item} for {user}: {self.score:.4f}"

    @property
    def paths_heading(self) -> str:
        if not self.paths:
            return f"No path of up to {FARTHEST_SOUGHT} hops joins them."
        hops, paths = len(self.paths[0].nodes) - 1, counted(self.path_count, "shortest path")
        heading = f"{paths}, of length {hops} and total weight {self.path_weight:.4g}."
        if self.path_count > len(self.paths):
            heading += f" These are the strongest {len(self.paths)}."
        return heading

    @property
    def is_grouped(self) -> bool:
        """Whether the history is so long that its split is shown by group, and not by item."""
        return is_large(self.graph) and len(self.by_history or ()) > TERMS_SHOWN + 1

    def splits(self) -> dict[str, list[Term]]:
        """The splits that the model has, as short lists of named terms that sum to the score."""
        found = {}
        if self.by_signal:
            found["signals"] = list(self.by_signal.items())
        if self.by_history is not None:
            found["history"] = self.history_terms()
        if self.by_tag and self.by_item:
            kind = self.graph.links.tag_kind.capitalize()
            tags = largest_terms([(f"{kind}: {tag}", part) for tag, part in self.by_tag.items()])
            rest = [("Its users", self.by_item["users"]), ("Its own vector", self.by_item["own"])]
            found["tags"] = tags + rest
        if self.by_dimension is not None:
            parts = enumerate(self.by_dimension.tolist(), start=1)
            found["dimensions"] = largest_terms([(f"Dimension {n}", part) for n, part in parts])
        if self.by_taste:
            found["tastes"] = list(self.by_taste.items())
        return found

    def history_shares(self, signal: str | None = None) -> Shares:
        """What each item adds to the whole score, or through one of a blend's signals."""
        return (self.by_signal_and_history or {}).get(signal or "", self.by_history or {})

    def history_terms(self, signal: str | None = None) -> list[Term]:
        """The history's groups or its largest items, then friends, and then all that is left."""
        shares = self.history_shares(signal)
        if self.is_grouped:
            terms = [(name, sum(part.values())) for name, part in self.traced.split(shares).items()]
            if self.by_friend:
                terms.append(("Friends", sum(self.by_friend.values())))
        else:
            items = zip(history_labels(self.graph, self.user), shares.values(), strict=True)
            friends = [(f"Friend: {name}", part) for name, part in self.by_friend.items()]
            terms = largest_terms([*items, *friends])
        parts = [part for _, part in terms]
        total = self.by_signal[signal] if self.by_signal and signal else self.score
        if (self.by_layers is None or not self.own) and sums_to(parts, total):
            return terms
        name = f"{possessive(as_subject(user_name(self.graph, self.user)))} own vector"
        if self.by_layers is None and not signal:
            name = "Not from any one item"
        return [*terms, (name, total - sum(parts))]

    def _lines(self) -> list[str]:
        return [self.heading, self.reason, *self.notes]

    def _repr_html_(self) -> str:
        """In a notebook, an explanation shows its flows too."""
        return super()._repr_html_() + explorer.show(self)._repr_html_()

    def _table(self) -> pd.DataFrame | None:
        terms = next(iter(self.splits().values()), None)
        return pd.DataFrame(terms, columns=["term", "share"]) if terms else None


def explain(
    run: Run,
    user: str | None = None,
    item: str | None = None,
    *,
    history: Ids = None,
    without: Ids = None,
) -> Explanation:
    """Say why an item is offered, and split its score into terms that sum to it.

    Args:
        run: A trained or opened run.
        user: The user's id.
        item: The item's id. It may be one that the user has.
        history: In place of `user`, the items of a new user.
        without: Items to take out of the history first. Nothing is trained again.
    """
    if item is None:
        raise InputError("Name the item to explain.")
    index, probe = run.data.item_index(item), Probe(run.model, run.data)
    probe.scorer = run.scorer
    return explain_score(*what_if(probe, user, history, without), index)


def explain_score(probe: Probe, user: int, item: int, flows: Flows | None = None) -> Explanation:
    """`explain`, by index. Passing the user's `flows` saves tracing them again."""
    graph, vectors, node = probe.graph, probe.vectors, item_node(probe.graph, item)
    score, history = probe.score(user, item), graph.item_ids[graph.history(user)]
    by_layers = by_dimension = by_taste = by_history = by_tag = by_item = own = signals = None
    by_friend: Shares = {}

    if not probe.is_cold(user):  # or else popularity made the score, and it has no parts
        # After a what-if, some models' scores are no longer the dot product of their vectors.
        is_product = vectors is not None and sums_to(vectors[user] * vectors[node], score)
        if is_product and isinstance(probe.base.scorer, Embeddings) and vectors is not None:
            by_dimension = vectors[user].astype(np.float64) * vectors[node]
            by_taste = split_by_taste(graph, vectors[graph.n_users :], vectors[user], item)
        signals = probe.signal_shares(user, item)
        rest = sum(total - float(part.sum()) for total, part in (signals or {}).values())
        if probe.linear and vectors is not None:
            alphas = np.array(probe.linear.layer_weights)[:, None]
            of_user, of_item = alphas * probe.layers_at([user, node]).swapaxes(0, 1)
            if sums_to(of_user @ of_item.T, score) and not probe.by_friends(user):
                by_layers, rest = of_user @ of_item.T, float(of_user[0] @ vectors[node])
            by_friend = _sent_by("user", graph, probe.shares(user, node))
            if graph.links.tag_weight and graph.tag_counts[item]:
                shares = probe.shares(node, user)
                by_tag, users = _sent_by("tag", graph, shares), _sent_by("user", graph, shares)
                by_item = {"users": sum(users.values()), "own": float(of_item[0] @ vectors[user])}
        parts = probe.history_shares(user, item)
        if parts is not None and sums_to([*parts, *by_friend.values(), rest], score):
            by_history, own = dict(zip(history, parts.tolist(), strict=True)), rest

    through_signals = {
        name: dict(zip(history, part.tolist(), strict=True))
        for name, (_, part) in (signals or {}).items()
        if part.any()
    }
    flows = flows or flows_of(probe, user, item)
    groups = None if by_history is None else flows.split(by_history)
    walks = reach_between(graph, user, item)
    hops = max(walks.distances[node], 0)
    return Explanation(
        graph=graph,
        user=user,
        item=item,
        score=score,
        reason=headline(flows, probe, item),
        because=flows.because(item),
        flows=flows.shares(item),
        traced=flows,
        by_group=None if groups is None else {name: sum(groups[name].values()) for name in groups},
        by_history=by_history,
        by_friend=by_friend,
        own=own,
        by_tag=by_tag,
        by_item=by_item,
        by_signal={name: total for name, (total, _) in signals.items()} if signals else None,
        by_signal_and_history=through_signals or None,
        by_layers=by_layers,
        by_dimension=by_dimension,
        by_taste=by_taste,
        paths=walks.strongest_paths(node, PATHS_LISTED),
        path_count=int(walks.walks[hops, node]),
        path_weight=float(walks.weights[hops, node]),
        notes=_notes(probe, user, item, by_history is not None),
    )


def largest_terms(terms: list[Term], most: int = TERMS_SHOWN) -> list[Term]:
    """The `most` largest in size, positive first, and one term that stands for all the others."""
    if len(terms) <= most + 1:
        return sorted(terms, key=lambda term: -term[1])
    by_size = sorted(terms, key=lambda term: -abs(term[1]))
    others = f"All {len(terms) - most:,} others", sum(share for _, share in by_size[most:])
    return [*largest_terms(by_size[:most], most), others]


def _sent_by(kind: str, graph: Graph, shares: Mapping[int, float]) -> Shares:
    return {node_name(graph, n): part for n, part in shares.items() if node_kind(graph, n) == kind}


def history_labels(graph: Graph, user: int) -> list[str]:
    """Label each of the user's items, as in "Dal · ★4 · 2024-01-31"."""
    edges = slice(*graph.matrix.indptr[user : user + 2])
    columns = [[short_title(graph, item) for item in graph.history(user)]]
    if graph.ratings is not None:
        columns.append(["" if np.isnan(each) else f"★{each:g}" for each in graph.ratings[edges]])
    if graph.dated and graph.last_times is not None:
        columns.append([date_text(time)[:10] for time in graph.last_times[edges]])
    return [" · ".join(filter(None, parts)) for parts in zip(*columns, strict=True)]


def _notes(probe: Probe, user: int, item: int, splits_by_history: bool) -> list[str]:
    graph, notes = probe.graph, []
    who, title = user_name(graph, user), short_title(graph, item)
    if probe.is_cold(user):
        notes.append(
            f"{who_has(who)} no edge to learn from, so the score is the item's popularity."
        )
    elif probe.by_friends(user):
        notes.append(f"{who_has(who)} no edge, and takes the friends' embeddings.")
    elif not splits_by_history:
        notes.append(f"{probe.model.card.title}'s score has no exact split by history item.")
    elif probe.linear and len(probe.linear.layer_weights) == 1:
        notes.append("With no layers, no item sends a message: all of it is the user's own vector.")
    if item in probe.left_out(user):
        is_taken_out = probe is not probe.base and item not in graph.history(user)
        why = f"{title} was taken out" if is_taken_out else f"{who_has(who, 'already ')} {title}"
        notes.append(f"{why}, so it is scored but never offered.")
    return notes
