"""What the page may say about people: no id or history, and no count or group of under five."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Any

import numpy as np

from explorer.explanation.flows import Flows
from explorer.explanation.three_hops import three_hops
from explorer.graph.derived import per_graph
from explorer.graph.examples import EXAMPLES, example
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.nodes import YOU
from explorer.runs.exports import reproducing_command
from explorer.runs.run import Run

FEWEST_PEOPLE = 5
TOO_FEW = f"under {FEWEST_PEOPLE}"
# As in "for 3 users" and "users without an edge: 3.", but not in "13 users" or "1–3 users".
_SMALL_COUNT = re.compile(
    r"(?<![\d,.–])\b[1-4](?= (test |new |returning )?(users?|people|person)\b)"
    r"|(?<=: )[1-4](?=\.( |$))"
)


@dataclass(frozen=True)
class Privacy:
    graph: Graph
    named: list[int]  # the users whose ids and histories the sender chose to include

    @cached_property
    def shows_everyone(self) -> bool:
        return len(self.named) == self.graph.n_users or example_name(self.graph) is not None

    @property
    def fewest(self) -> int:
        """The fewest people that a count, a group or an item on the page may have."""
        return 0 if self.shows_everyone else FEWEST_PEOPLE

    def sentence(self, text: str) -> str:
        return text if self.shows_everyone else _SMALL_COUNT.sub(TOO_FEW, text)

    def counts(self, counts: tuple[int, ...]) -> list[str]:
        """Parts of a known total. If one is hidden, the others are rounded to keep it hidden."""
        if not any(0 < count < self.fewest for count in counts):
            return [f"{count:,}" for count in counts]
        return [TOO_FEW if n < self.fewest else f"about {round(n + 0.1, -1):,.0f}" for n in counts]

    def command(self, run: Run) -> str:
        """The command that trains the run again, with any rule that names a user blanked out."""
        words = []
        for option, word in pairwise(["", *run.record.source]):
            column, _, values = word.partition("=")
            is_rule = option in ("--keep", "--drop")
            if is_rule and any(value.strip() in self.graph.user_ids for value in values.split("|")):
                word = f"{column}=…"
            words.append(word)
        record = run.record.model_copy(update={"source": words})
        return reproducing_command(replace(run, record=record))

    def flows(self, flows: Flows) -> Flows:
        """The same flows without friends, and without the items that too few people lead to."""
        if self.shows_everyone:
            return flows
        graph, user, targets = flows.graph.linked(0, 0), flows.paths.user, flows.paths.targets

        def traced(items: list[int]) -> Flows:
            paths = three_hops(graph, user, flows.items, items)
            return _CommonFlows(paths, flows.grouped, flows.stored)

        return traced(list(compress(targets, traced(targets).also.sum(0))))

    def picture(self, picture: dict[str, Any], flows: Flows) -> dict[str, Any]:
        """The picture of those flows, in which people appear only as groups of five or more."""
        if self.shows_everyone:
            return picture
        firsts, targets = picture["firsts"], picture["targets"]
        weights = np.zeros((len(picture["people"]), len(firsts), len(targets)))
        for middle in picture["middles"]:
            for first, weight in middle["from"]:
                weights[middle["group"], first] += weight * np.array(middle["to"])
        for place, first in enumerate(firsts):
            if "also" in first:  # or else it stands for all the rest of a group's items
                weights[:, place] *= np.array(first["also"]) >= FEWEST_PEOPLE
                first["also"] = [_count(also) for also in first["also"]]
                first["degree"] = _count(first["degree"])
        people: list[dict[str, Any]] = []
        middles = []
        for group, by_first in zip(picture["people"], weights, strict=True):
            if group["size"] < FEWEST_PEOPLE:
                continue
            for target in np.flatnonzero(np.array(group["chose"]) >= FEWEST_PEOPLE):
                sources = [(at, round(w)) for at, w in enumerate(by_first[:, target]) if w >= 1]
                to = [int(each == target) for each in range(len(targets))]
                middles.append({"group": len(people), "from": sources, "to": to})
            people.append(group | {"chose": [_count(chose) for chose in group["chose"]]})
        # The true number of paths, less the counts on show, would give a hidden count away.
        for target, paths in zip(targets, flows.also.sum(0).tolist(), strict=True):
            target["paths"] = paths
        return picture | {"people": people, "middles": middles}


class _CommonFlows(Flows):
    """Two items that too few people share count as shared by none, and so are never a reason."""

    @cached_property
    def also(self) -> Indices:
        counts = self.paths.counts(self.paths.is_person)
        return counts * (counts >= FEWEST_PEOPLE)


def _count(people: int) -> int | str:
    return people if people >= FEWEST_PEOPLE else TOO_FEW


@per_graph
def example_name(graph: Graph) -> str | None:
    """The built-in example that has all of the graph's edges. It may lack the user "You"."""
    users = graph.n_users - (YOU in graph.user_ids[-1:])
    for name in EXAMPLES:
        known = example(name)
        if graph.user_ids[:users].equals(known.user_ids) and graph.item_ids.equals(known.item_ids):
            return None if (graph.matrix[:users] > known.matrix).nnz else name
    return None
