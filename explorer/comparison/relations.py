"""Do the graph's links help, and whom? Each relation is set against LightGCN without any."""

from dataclasses import dataclass

import numpy as np

from explorer.comparison.intervals import Gain, paired_gain
from explorer.comparison.results import Comparison, Result
from explorer.comparison.standings import gains_by_history, gains_by_popularity


@dataclass(frozen=True)
class Relation:
    name: str  # "friends", "tags" or "friends and tags"
    result: Result
    base: Result  # the same depth, without links
    gain: Gain  # in test Recall@20
    groups: dict[str, Gain]  # the same among some users, or for some items

    @property
    def sentence(self) -> str:
        subject, settings = self.name.capitalize(), self.result.run.settings.model_dump()
        if not (settings["friend_weight"] or settings["tag_weight"]):
            return f"{subject} do not help: validation edges gave them a weight of 0."
        overall = {
            1: f"{subject} help, by {self.gain.text(signed=False)}.",
            0: f"{subject} make no clear difference over all users: {self.gain.text()}.",
            -1: f"{subject} hurt on the test edges, by {(-self.gain).text(signed=False)}.",
        }[self.gain.sign]
        found = [overall]
        for sign, lead in ((1, "Recall rises most for"), (-1, "Recall falls most for")):
            clear = {who: gain for who, gain in self.groups.items() if gain.sign == sign}
            if clear:
                who, gain = max(clear.items(), key=lambda group: abs(group[1].difference))
                found.append(f"{lead} {who}, from {gain.base:.3f} to {gain.mean:.3f}.")
        return " ".join(found)


def relations_of(comparison: Comparison) -> list[Relation]:
    """Those that are scored so far. None are, on a graph without links."""
    found = []
    for candidate, result in comparison.results.items():
        if candidate.links and (base := comparison.depths.get(candidate.layers)):
            gain = paired_gain(result.recalls, base.recalls)
            found.append(Relation(candidate.links, result, base, gain, _groups(result, base)))
    return found


def _groups(result: Result, base: Result) -> dict[str, Gain]:
    test = result.repeats[0].test
    groups = {f"users with {n} edges": gain for n, gain in gains_by_history(result, base).items()}
    if np.count_nonzero(new := ~test.held_out.returning[test.users]) > 1:
        groups["users with no edge"] = paired_gain(result.recalls[:, new], base.recalls[:, new])
    by_items = gains_by_popularity(result, base).items()
    return groups | {f"items with {n} users": gain for n, gain in by_items}
