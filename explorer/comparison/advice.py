"""What should I use? The best model on validation edges, and what each of its ideas adds."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from explorer.comparison.gains import relations_of
from explorer.comparison.intervals import Gain, paired_gain
from explorer.comparison.results import Findings, Result, Row, best_of, fair_cut_off
from explorer.display import Shown
from explorer.recommenders.registry import card
from explorer.training.metrics import TOP

LADDER_MEANING = (
    f"Test Recall@{TOP}, as one idea is added at a time. Each gain is over the bar above, with "
    "its 95% interval."
)


class AblationStep(NamedTuple):
    title: str
    recall: float
    gain: Gain | None  # over the step before


@dataclass(frozen=True, repr=False)
class Advice(Shown):
    best: Result  # by validation recall
    gains: dict[str, Gain]  # in test Recall@20, over each baseline by its title
    ladder: list[AblationStep]
    sentence: str
    keep: Row | None = None  # outside lists that `best` does not clearly beat

    def _lines(self) -> list[str]:
        return [self.sentence, *self.ladder_lines()]

    def ladder_lines(self) -> list[str]:
        width = max(len(step.title) for step in self.ladder)
        return [
            f"  {title:<{width}}  {recall:.4f}  {gain.text() if gain else ''}".rstrip()
            for title, recall, gain in self.ladder
        ]


def advice_of(comparison: Findings) -> Advice | None:
    """Say which model to use, or which outside lists to keep. None until two depths are scored.

    The model is chosen without the test edges.

    Args:
        comparison: What `compare` returned, or reported on its way.
    """
    best, layers = comparison.best, comparison.best_depth
    if not (best and layers):
        return None
    gains = {it.title: best.gain_over(it) for it in _baselines(comparison) if it is not best}
    n = comparison.sweep.at[0]
    over_lists = {row: best.gain_over(row, n) for row in comparison.outside}
    said = {
        row: f"{gain.against(row.title)} in Recall@{fair_cut_off(n, row)}"
        for row, gain in over_lists.items()
    }
    unbeaten = [row for row, gain in over_lists.items() if gain.sign <= 0]
    keep = min(unbeaten, key=lambda row: _ratio(over_lists[row]), default=None)
    if keep:
        sentence = (
            f"Keep {keep.title}. {best.title} did best of the models on the validation edges, "
            f"but on the test edges it {said[keep]}."
        )
    else:
        results = [*said.values(), *(gain.against(title) for title, gain in gains.items())]
        on_test = f" On the test edges it {', and '.join(results)}." if results else ""
        sentence = f"Use {best.title}: it did best on the validation edges.{on_test}"
    return Advice(best, gains, _ladder(comparison, layers), sentence, keep)


def _ratio(gain: Gain) -> float:
    """Lists differ in their length and their users, so only relative gains can be compared."""
    return gain.mean / gain.base if gain.base else 1.0


def _baselines(comparison: Findings) -> list[Result]:
    """The last baseline of each kind, so that Trending replaces Popularity on dated data."""
    found = {
        kind: result
        for each, result in comparison.results.items()
        if (kind := card(each.model).yardstick) and not each.variant
    }
    return list(found.values())


def _ladder(comparison: Findings, layers: int) -> list[AblationStep]:
    depths, results = comparison.depths, comparison.results.values()
    recalls: dict[str, NDArray[np.floating]] = {
        "No hops (K=0)": depths[0].recalls,
        f"+ hops (K={layers})": depths[layers].recalls,
    }
    linked = {each.result: each.name for each in relations_of(comparison)}
    if best := best_of(linked):
        recalls[f"+ {linked[best]}"] = best.recalls
    if blend := next((result for result in results if result.repeats[0].rungs), None):
        for title in blend.repeats[0].rungs:
            recalls[title] = np.array([repeat.rungs[title].recalls for repeat in blend.repeats])
    gains = [None, *(paired_gain(upper, lower) for lower, upper in pairwise(recalls.values()))]
    means = [float(each.mean()) for each in recalls.values()]
    return [AblationStep(*each) for each in zip(recalls, means, gains, strict=True)]
