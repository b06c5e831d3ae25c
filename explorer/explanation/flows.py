"""A user's paths to their list, summed by group: history, then people, then the items.

The reasons for item i are the history items j with the largest

    Ã_uj · Σ_v Ã_vj Ã_vi · n_ji / (n_ji + 5)

where n_ji users have both. The last factor damps a link that only a few people make.
"""

from collections.abc import Sequence
from dataclasses import dataclass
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
    grouped: list[Indices]  # each group's items, those that name it first

    @property
    def graph(self) -> Graph:
        return self.paths.graph

    @cached_property
    def items(self) -> Indices:
        """The history, with any items that were taken out. The first nodes begin with these."""
        firsts = self.paths.firsts
        return firsts[firsts >= self.graph.n_users] - self.graph.n_users

    @cached_property
    def is_kept(self) -> np.ndarray:
        """For each first node: False if it is an item that was taken out."""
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
        sent = self.summing(self.history, len(paths.firsts)) @ paths.onwards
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

    @staticmethod
    def summing(groups: Sequence[Group], size: int) -> sparse.csr_array:
        """The matrix that adds up each group's rows."""
        members = np.concatenate([group.members for group in groups])
        rows = np.repeat(np.arange(len(groups)), [len(group.members) for group in groups])
        return sparse.csr_array((np.ones(len(members)), (rows, members)), (len(groups), size))

    @cached_property
    def also(self) -> Indices:
        """n_ji, indexed [first, target]."""
        return self.paths.counts(self.paths.is_person)

    @cached_property
    def reasons(self) -> Weights:
        """Indexed [history item, target]. An item is no reason for itself."""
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
        rows, column = self.best_reasons(target), self.paths.targets.index(target)
        facts = zip(
            self.graph.item_ids[self.items[rows]].tolist(),
            self.graph.item_degrees[self.items[rows]].tolist(),
            self.also[rows, column].tolist(),
            (self.paths.by_first[rows, column] / self.paths.totals[column]).tolist(),
            strict=True,
        )
        return [
            Reason(item=item, users=n, also=also, share=share) for item, n, also, share in facts
        ]

    def shares(self, target: int) -> dict[str, list[GroupShare]]:
        """Each group's share of the paths to the target. With no path, there are no groups."""
        paths, column = self.paths, self.paths.targets.index(target)
        if not (total := paths.totals[column]):
            return {"history": [], "people": []}

        def side(groups: list[Group], weights: Weights, counted: np.ndarray) -> list[GroupShare]:
            return [
                GroupShare(
                    name=each.name, size=size, share=float(weights[each.members].sum() / total)
                )
                for each in groups
                if (size := int(counted[each.members].sum()))
            ]

        by_middle = paths.by_middle[:, column]
        return {
            "history": side(self.history, paths.by_first[:, column], self.is_kept),
            "people": side(self.people, by_middle, by_middle > 0),
        }

    def split(self, by_item: dict[str, float]) -> list[tuple[Group, dict[str, float]]]:
        """Terms that are keyed by item id, sorted into the history's groups."""
        return [
            (
                group,
                {item: by_item[item] for item in self.graph.item_ids[self.items[kept]].tolist()},
            )
            for group in self.history
            if group.kind == "items" and len(kept := group.members[self.is_kept[group.members]])
        ]


def flows_of(probe: Probe, user: int, asked: int | None = None) -> Flows:
    """The flows to the user's list under this model, which may carry a what-if."""
    base, before, vectors = probe.base, None, None
    if probe is not base and user < base.graph.n_users:
        before = flows_of(base, user)
    elif base.vectors is not None:
        vectors = base.vectors[base.graph.n_users + probe.graph.history(user)]
    listed = probe.top(user, LISTED)[0].tolist()
    return trace_flows(probe.graph, user, listed, vectors, asked, before)


def trace_flows(
    graph: Graph,
    user: int,
    listed: Sequence[int],
    vectors: Vectors | None = None,
    asked: int | None = None,
    before: Flows | None = None,
) -> Flows:
    """The flows to the listed items, and to `asked` if it is not among them.

    `vectors` has a row for each of the user's items, and decides their groups. `before` is the same
    user's flows before a what-if: its groups stay as they are, and items put in make one more.
    """
    targets = list(dict.fromkeys([*map(int, listed), *([] if asked is None else [asked])]))
    history = graph.history(user)
    if before:
        put_in = np.setdiff1d(history, before.items)
        paths = three_hops(graph, user, np.union1d(history, before.items), targets)
        return Flows(paths, [*before.grouped, put_in] if len(put_in) else before.grouped)

    paths, degrees = three_hops(graph, user, history, targets), graph.item_degrees[history]
    if not len(history):
        return Flows(paths, [])
    if vectors is None:
        vectors = audience_vectors(paths.onwards[: len(history)])
    # Groups are ordered by how much they lead to the list, and above all to its top. Each is named
    # by well-known items that do.
    reasons = Flows(paths, []).reasons[:, : len(listed)]
    towards_list = reasons / reasons.sum(0).clip(1e-300) @ (1 / np.arange(1, len(listed) + 1))
    places = np.lexsort((-degrees, -towards_list * np.log1p(degrees))).argsort()
    groups = sorted(group_items(vectors, degrees), key=lambda rows: -towards_list[rows].sum())
    return Flows(paths, [history[rows[places[rows].argsort()]] for rows in groups])
