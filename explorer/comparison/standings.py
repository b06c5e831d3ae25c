"""A comparison's results, laid out: by depth, by model, and by who gains."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.comparison.intervals import Gain, paired_gain
from explorer.comparison.results import Comparison, Result, require_one_split
from explorer.runs.exports import reproducing_command
from explorer.training.metrics import TOP

GROUPS = 4


class Measure(NamedTuple):
    title: str
    format: str
    meaning: str


MEASURES = {
    f"recall@{TOP}": Measure(
        f"Recall@{TOP}", "{:.4f}", f"The share of a user's test items that are in their top {TOP}."
    ),
    f"ndcg@{TOP}": Measure(
        f"NDCG@{TOP}", "{:.4f}", "Like recall, but a hit counts for more near the top of the list."
    ),
    f"tail_recall@{TOP}": Measure(
        "Tail recall", "{:.4f}", "Recall of the items outside the most popular fifth."
    ),
    "coverage": Measure("Coverage", "{:.0%}", "The share of all items that are offered to anyone."),
    "gini": Measure(
        "Gini", "{:.2f}", "0 if all items are offered equally often; near 1 if a few take all."
    ),
    "seconds": Measure("Seconds", "{:.1f}", "The time of one training, without tuning."),
    "parameters": Measure("Parameters", "{:,.0f}", "How many numbers the model learns."),
}


def depth_gains(comparison: Comparison, *, last_layer: bool = False) -> dict[int, Gain]:
    """Each depth's gain over K=0, for the layer average or for the last layer alone."""
    depths = comparison.depths
    tables = {layers: result.recalls for layers, result in depths.items()}
    if last_layer and comparison.sweep.train_last_layer:
        trained = comparison.results.items()
        tables = {each.layers: result.recalls for each, result in trained if each.last_layer}
    elif last_layer:
        tables = {
            layers: np.array([(repeat.last_layer or repeat.test).recalls for repeat in of.repeats])
            for layers, of in depths.items()
        }
    if 0 not in depths:
        return {}
    base = depths[0].recalls
    return {layers: paired_gain(table, base) for layers, table in ({0: base} | tables).items()}


def measures(result: Result) -> dict[str, float]:
    """Every one of MEASURES, as the mean over seeds."""
    parameters = result.run.model.parameter_count()
    rows = [
        repeat.summary | {"seconds": repeat.seconds, "parameters": parameters}
        for repeat in result.repeats
    ]
    return {key: float(np.mean([row[key] for row in rows])) for key in MEASURES}


def standings(results: list[Result], base: Result | None = None) -> pd.DataFrame:
    """A row of text for each result, best first, with its gain in recall over `base`."""
    require_one_split([*results, base] if base else results)
    rows = []
    for result in by_recall(results):
        values = measures(result)
        recall, *rest = ((it.title, it.format.format(values[key])) for key, it in MEASURES.items())
        row = dict([("Model", result.title), recall])
        if base:
            gain = paired_gain(result.recalls, base.recalls)
            row["Against K=0"] = "" if result is base else gain.text()
        rows.append(row | dict(rest) | {"Tuning": _tuning(result)})
    return pd.DataFrame(rows)


def by_recall(results: list[Result]) -> list[Result]:
    return sorted(results, key=lambda result: -result.recall)


def facts(result: Result) -> dict[str, Any]:
    """A result as plain values."""
    settings = result.run.settings
    return {
        "title": result.title,
        "model": settings.model,
        "layers": settings.layers,
        **measures(result),
        f"validation_recall@{TOP}": result.validation(),
        f"recall@{TOP}_by_seed": result.recalls.mean(1).tolist(),
        "tuned": result.tuned,
        "trials": [{"value": value, "validation": recall} for value, recall in result.tried],
        "still_improving": result.still_improving,
        "command": reproducing_command(result.run),
    }


def gains_by_history(result: Result, base: Result) -> dict[str, Gain]:
    """The gain in recall among users with few training edges, and so on up to those with many."""
    require_one_split([result, base])
    degrees = base.run.model.graph.user_degrees[base.repeats[0].test.users]
    return {
        label: paired_gain(result.recalls[:, inside], base.recalls[:, inside])
        for label, inside in _groups(degrees, degrees).items()
    }


def gains_by_popularity(result: Result, base: Result) -> dict[str, Gain]:
    """The gain in the share of test edges found, among items with few training edges to many."""
    require_one_split([result, base])
    degrees, test = base.run.model.graph.item_degrees, base.repeats[0].test
    targets, gains = test.held_out.targets, {}
    for label, inside in _groups(degrees, degrees[targets.items]).items():
        wanted = (targets.matrix @ inside.astype(float))[test.users]
        found, found_by_base = (
            np.array([(each.test.hits & inside[each.test.lists]).sum(1) for each in side.repeats])
            for side in (result, base)
        )
        able = wanted > 0
        scale = wanted[able].mean()
        gains[label] = paired_gain(found[:, able] / scale, found_by_base[:, able] / scale)
    return gains


BREAKDOWNS = {
    "Users, by the items in their history": gains_by_history,
    "Items, by the users who have them": gains_by_popularity,
}


def _groups(degrees: NDArray[np.integer], sample: NDArray[np.integer]) -> dict[str, NDArray]:
    """Mark `degrees` by ranges that hold about equal parts of `sample`."""
    tops = np.unique(np.quantile(sample, np.arange(1, GROUPS + 1) / GROUPS, method="lower"))
    bottoms = [sample.min(), *(tops[:-1] + 1)]
    return {
        f"{low:,}" if low == high else f"{low:,}–{high:,}": (degrees >= low) & (degrees <= high)
        for low, high in zip(bottoms, tops, strict=True)
    }


def _tuning(result: Result) -> str:
    remarks = []
    if result.tuned:
        name = "λ" if result.tuned == "penalty" else result.tuned.replace("_", " ")
        remarks.append(f"{name} {getattr(result.run.settings, result.tuned):g}")
    if result.still_improving or result.tuned_to_edge:
        remarks.append("still improving")
    return ", ".join(remarks)
