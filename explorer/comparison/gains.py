"""What one row gains over another: by group of users or items, and by relation."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.comparison.intervals import Gain, paired_gain
from explorer.comparison.results import Findings, Result, Row
from explorer.graph.ids import Indices
from explorer.recommenders.registry import DEFAULT_MODEL
from explorer.training.metrics import TOP

GROUPS = 4
MOST_CATEGORIES = 6
FEWEST_USERS = 5  # A smaller group would show no pattern, and could give a person away.


def gains_by_history(result: Result, base: Row, n: int = TOP) -> dict[str, Gain]:
    """The gain in recall among users with few edges before the test, up to those with many."""
    test, both = result.test, result.covered_with(base)
    degrees = test.held_out.known.user_degrees[test.users]
    return {
        label: result.gain_over(base, n, among=inside)
        for label, inside in _groups(degrees, degrees[both]).items()
        if np.count_nonzero(inside & both) >= FEWEST_USERS
    }


def gains_by_popularity(result: Result, base: Row, n: int = TOP) -> dict[str, Gain]:
    """The gain in the share of test edges found, among items with few users, up to many."""
    degrees = base.test.held_out.known.item_degrees
    return _gains_by_items(result, base, n, _groups(degrees, degrees[_wanted(result, base)]))


def gains_by_category(result: Result, base: Row, n: int = TOP) -> dict[str, Gain]:
    """The gain in the share of test edges found, in the categories with the most test edges."""
    categories = base.test.held_out.known.categories
    if categories is None:
        return {}
    largest = categories[_wanted(result, base)].value_counts().index[:MOST_CATEGORIES]
    groups = {name: np.asarray(categories == name) for name in largest}
    return _gains_by_items(result, base, n, groups) if len(groups) > 1 else {}


def _wanted(result: Result, base: Row) -> Indices:
    """The item of each test edge, in the numbering of `base`, whose lists may know more items."""
    return base.test.held_out.targets.matrix[base.test.users[result.covered_with(base)]].indices


def _gains_by_items(
    result: Result, base: Row, n: int, groups: dict[str, NDArray[np.bool_]]
) -> dict[str, Gain]:
    targets, gains = base.test.held_out.targets.matrix[base.test.users], {}
    for label, inside in groups.items():
        wanted = targets @ inside.astype(float)
        found, found_by_base = (
            np.array([(it.at(n).hits & inside[it.at(n).lists]).sum(1) for it in side.repeats])
            for side in (result, base)
        )
        users = (wanted > 0) & result.covered_with(base)
        if users.sum() >= FEWEST_USERS:
            scale = wanted[users].mean()
            gains[label] = paired_gain(found[:, users] / scale, found_by_base[:, users] / scale)
    return gains


class Breakdown(NamedTuple):
    title: str
    members: str  # words for a group, with {} for its label
    gains: dict[str, Gain]

    @property
    def sentence(self) -> str:
        """It counts the clear differences, so that one among many is not taken for a pattern."""
        said = []
        for sign, verb in ((1, "rises"), (-1, "falls")):
            if clear := {label: gain for label, gain in self.gains.items() if gain.sign == sign}:
                label, gain = max(clear.items(), key=lambda group: abs(group[1].difference))
                said.append(
                    f"Recall clearly {verb} in {len(clear)} of {len(self.gains)} groups"
                    f"{', most for' if len(clear) > 1 else ':'} {self.members.format(label)}, "
                    f"from {gain.base:.3f} to {gain.mean:.3f}."
                )
        return " ".join(said) or "No group shows a clear difference."


def breakdowns(result: Result, base: Row, n: int = TOP) -> list[Breakdown]:
    kinds = (
        ("Users, by the items in their history", "users with {} items", gains_by_history),
        ("Items, by the users who have them", "items with {} users", gains_by_popularity),
        ("Items, by category", "{}", gains_by_category),
    )
    found = (Breakdown(title, members, gains(result, base, n)) for title, members, gains in kinds)
    return [each for each in found if each.gains]


def _groups(degrees: NDArray[np.integer], sample: NDArray[np.integer]) -> dict[str, NDArray]:
    """Mark `degrees` by ranges that hold about equal parts of `sample`."""
    if not len(sample):
        return {}
    tops = np.unique(np.quantile(sample, np.arange(1, GROUPS + 1) / GROUPS, method="lower"))
    bottoms = [sample.min(), *(tops[:-1] + 1)]
    return {
        f"{low:,}" if low == high else f"{low:,}–{high:,}": (degrees >= low) & (degrees <= high)
        for low, high in zip(bottoms, tops, strict=True)
    }


@dataclass(frozen=True)
class Relation:
    """Whether one kind of link helps LightGCN, and whom."""

    name: str  # "friends", "tags" or "friends and tags"
    result: Result
    base: Result  # the same depth, without links

    @property
    def gain(self) -> Gain:
        return self.result.gain_over(self.base)

    @property
    def groups(self) -> dict[str, Gain]:
        result, base, test = self.result, self.base, self.result.test
        found = {f"users with {n} edges": it for n, it in gains_by_history(result, base).items()}
        if np.count_nonzero(new := ~test.held_out.returning[test.users]) >= FEWEST_USERS:
            found["users with no edge"] = result.gain_over(base, among=new)
        by_items = gains_by_popularity(result, base).items()
        return found | {f"items with {n} users": gain for n, gain in by_items}

    @property
    def sentence(self) -> str:
        subject, settings = self.name.capitalize(), self.result.run.settings.model_dump()
        if not (settings["friend_weight"] or settings["tag_weight"]):
            return f"{subject} do not help: validation edges gave them a weight of 0."
        gain = self.gain
        overall = {
            1: f"help, by {gain.size}",
            0: f"make no clear difference over all users: {gain.text()}",
            -1: f"hurt on the test edges, by {gain.size}",
        }
        return f"{subject} {overall[gain.sign]}. {Breakdown('', '{}', self.groups).sentence}"


def relations_of(comparison: Findings) -> list[Relation]:
    """The relations that have been scored so far. A graph without links has none."""
    return [
        Relation(each.links, result, comparison.depths[each.layers])
        for each, result in comparison.results.items()
        if each.links and each.model == DEFAULT_MODEL and not each.variant
        if each.layers in comparison.depths
    ]
