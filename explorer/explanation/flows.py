"""A user's paths to their list, summed by group: history, then people, then the items.

The reasons for item i are the history items j with the largest

    Ã_uj · Σ_v Ã_vj Ã_vi · n_ji / (n_ji + 5)

where n_ji users have both. The last factor damps a link that only a few people make.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypedDict

import numpy as np
from scipy import sparse

from explorer.explanation.grouping import audience_vectors, group_items
from explorer.explanation.layers import Probe, Vectors
from explorer.explanation.three_hops import ThreeHops, Weights, three_hops
from explorer.explanation.titles import listing, short_title
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices

DAMPING = 5
NAMING_ITEMS = 2
LISTED = 5
MOST_NODES_DRAWN = 60

Kind = Literal["items", "friends", "people", "friends' people", "direct", "tags"]


class Reason(TypedDict):
    item: str  # its id
    users: int  # who have it
    also: int  # those of them who have the target too
    share: float  # of the weight of all paths to the target


class GroupShare(TypedDict):
    name: str
    size: int
    share: float


@dataclass(frozen=True, eq=False)
class Group:
    kind: Kind
    name: str
    members: Indices  # positions among the paths' first nodes, or among their middle nodes
    colour: int  # the history group that it is, or belongs to


@dataclass(frozen=True, eq=False)
class Flows:
    paths: ThreeHops
    grouped: list[Indices]  # each group's items, beginning with those that it is named after
    stored: Graph  # the graph without You or a what-if, whose counts the reasons quote

    @property
    def graph(self) -> Graph:
        return self.paths.graph

    def changed(self, graph: Graph, listed: list[int], asked: int | None) -> "Flows":
        """The flows after a what-if. The groups stay, and items that were put in make one more."""
        user = self.paths.user
        put_in = np.setdiff1d(graph.history(user), self.items)
        paths = three_hops(graph, user, np.union1d(self.items, put_in), [*listed, asked])
        return Flows(paths, [*self.grouped, put_in] if len(put_in) else self.grouped, self.stored)

    @cached_property
    def items(self) -> Indices:
        """The history, with any items that were taken out. The first nodes begin with these."""
        firsts = self.paths.firsts
        return firsts[firsts >= self.graph.n_users] - self.graph.n_users

    @cached_property
    def is_kept(self) -> np.ndarray:
        """Whether each first node is still there, and was not taken out by a what-if."""
        kept = np.ones(len(self.paths.firsts), bool)
        kept[: len(self.items)] = np.isin(self.items, self.graph.history(self.paths.user))
        return kept

    @cached_property
    def history(self) -> list[Group]:
        """The groups at one hop: the user's items, and then any friends."""
        groups: list[Group] = []
        for colour, items in enumerate(self.grouped):
            members = np.searchsorted(self.items, items)
            name = self._name(members)
            if any(group.name == name for group in groups):
                name = f"{name} ({colour + 1})"
            groups.append(Group("items", name, members, colour))
        friends = np.arange(len(self.items), len(self.paths.firsts))
        if len(friends):
            groups.append(Group("friends", "Friends", friends, len(groups)))
        return groups

    def naming(self, members: Indices) -> Indices:
        """The members after which a group is named."""
        kept = members[self.is_kept[members]]
        return (kept if len(kept) else members)[:NAMING_ITEMS]

    def _name(self, members: Indices) -> str:
        names = [short_title(self.graph, item) for item in self.items[self.naming(members)]]
        if (others := int(self.is_kept[members].sum() or len(members)) - len(names)) > 0:
            names.append(f"{others:,} more")
        return listing(names)

    @cached_property
    def people(self) -> list[Group]:
        """The groups at two hops.

        A person joins the history group that sends them the largest share of its two-hop weight.
        """
        paths, groups = self.paths, []
        if not self.history:
            return []
        sent = summing([group.members for group in self.history], len(paths.firsts)) @ paths.onwards
        shares = sent[:, paths.middles].toarray() / sent.sum(1)[:, None].clip(1e-300)
        joined = np.where(paths.is_person, shares.argmax(0), -1)
        for group in self.history:
            members = np.flatnonzero(joined == group.colour)
            if group.kind == "items":
                groups.append(Group("people", f"People near {group.name}", members, group.colour))
                continue
            direct = np.flatnonzero(paths.is_direct & paths.to_targets.any(1))
            groups.append(Group("friends' people", "Friends of friends", members, group.colour))
            groups.append(Group("direct", "Friends themselves", direct, group.colour))
        tags = np.flatnonzero(paths.middles >= self.graph.n_users)
        name = f"The same {self.graph.links.tag_kind}"
        groups.append(Group("tags", name, tags, len(self.history)))
        return [group for group in groups if len(group.members)]

    @cached_property
    def also(self) -> Indices:
        """How many people have both items (n_ji), indexed [first, target]."""
        return self.paths.counts(self.paths.is_person)

    @cached_property
    def reasons(self) -> Weights:
        """The formula above, indexed [history item, target]. No item is a reason for itself."""
        paths, count = self.paths, len(self.items)
        weights = paths.to_middles[:count] @ (paths.to_targets * paths.is_person[:, None])
        damped = weights * self.also[:count] / (self.also[:count] + DAMPING)
        return damped * (self.items[:, None] != np.array(paths.targets, int))

    def reaches(self, target: int) -> bool:
        return bool(self.paths.totals[self.paths.targets.index(target)])

    def best_reasons(self, target: int) -> Indices:
        """The positions in `items` of those that lead to the target, best first."""
        reasons = self.reasons[:, self.paths.targets.index(target)]
        return np.argsort(-reasons, kind="stable")[: np.count_nonzero(reasons)]

    def because(self, target: int) -> list[Reason]:
        paths, column = self.paths, self.paths.targets.index(target)
        return [
            Reason(
                item=self.graph.item_ids[self.items[row]],
                users=int(self.stored.item_degrees[self.items[row]]),
                also=int(self.also[row, column]),
                share=float(paths.by_first[row, column] / paths.totals[column]),
            )
            for row in self.best_reasons(target)
        ]

    def shares(self, target: int) -> dict[str, list[GroupShare]]:
        """Each group's share of the paths to the target. With no path, there are no groups."""
        paths, column = self.paths, self.paths.targets.index(target)
        if not (total := paths.totals[column]):
            return {"history": [], "people": []}

        def side(groups: list[Group], weights: Weights, counts: np.ndarray) -> list[GroupShare]:
            return [
                {"name": each.name, "size": size, "share": float(weights[each.members].sum())}
                for each in groups
                if (size := int(counts[each.members].sum()))
            ]

        by_middle = paths.by_middle[:, column] / total
        return {
            "history": side(self.history, paths.by_first[:, column] / total, self.is_kept),
            "people": side(self.people, by_middle, by_middle > 0),
        }

    def split(self, by_item: dict[str, float]) -> dict[str, dict[str, float]]:
        """Sort terms that are keyed by item id into the history's groups, by name."""
        groups = {}
        for group, items in zip(self.history, self.grouped, strict=False):
            ids = self.graph.item_ids[items].tolist()
            if terms := {item: by_item[item] for item in ids if item in by_item}:
                groups[group.name] = terms
        return groups


def summing(parts: Sequence[Indices], size: int) -> sparse.csr_array:
    """The matrix that adds up the rows of each part."""
    rows = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    members = np.concatenate([rows[:0], *parts])
    return sparse.csr_array((np.ones(len(rows)), (rows, members)), (len(parts), size))


def is_large(graph: Graph) -> bool:
    """Whether the graph has too many nodes to draw one by one, so that paths are summed."""
    return graph.n_users + graph.n_items > MOST_NODES_DRAWN


def flows_of(probe: Probe, user: int, asked: int | None = None) -> Flows:
    """The flows to the user's list under this model, which may carry a what-if."""
    base, listed = probe.base, probe.top(user, LISTED)[0].tolist()
    if probe is not base and user < base.graph.n_users:
        return flows_of(base, user).changed(probe.graph, listed, asked)
    vectors = None if base.vectors is None else base.vectors[base.graph.n_users :]
    return trace_flows(probe.graph, user, listed, asked, vectors, base.graph)


def trace_flows(
    graph: Graph,
    user: int,
    listed: list[int],
    asked: int | None = None,
    item_vectors: Vectors | None = None,
    stored: Graph | None = None,
) -> Flows:
    """The flows to the listed items and to `asked`. If `graph` has You in it, `stored` does not."""
    history = graph.history(user)
    paths, degrees = three_hops(graph, user, history, [*listed, asked]), graph.item_degrees[history]
    ungrouped = Flows(paths, [], stored or graph)
    if not len(history):
        return ungrouped
    if item_vectors is None:
        vectors = audience_vectors(paths.onwards[: len(history)])
    else:
        vectors = item_vectors[history]
    # Groups are ordered by how much they lead to the list, and above all to its top. Each is named
    # by well-known items that do.
    reasons = ungrouped.reasons[:, : len(listed)]
    towards_list = reasons / reasons.sum(0).clip(1e-300) @ (1 / np.arange(1, len(listed) + 1))
    places = np.lexsort((-degrees, -towards_list * np.log1p(degrees))).argsort()
    groups = sorted(group_items(vectors, degrees), key=lambda rows: -towards_list[rows].sum())
    return replace(ungrouped, grouped=[history[rows[places[rows].argsort()]] for rows in groups])
