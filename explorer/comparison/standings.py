"""A comparison's results, laid out as a table with a line for each row."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from explorer.comparison.intervals import holm
from explorer.comparison.results import Findings, Result, Row, fair_cut_off, require_one_split
from explorer.recommenders.registry import DEFAULT_MODEL, model_title
from explorer.runs.exports import reproducing_command
from explorer.training.metrics import TOP
from explorer.training.tune import spoken

RowKind = TypeVar("RowKind", bound=Row)


class Measure(NamedTuple):
    title: str
    meaning: str
    format: str = "{:.4f}"


_ACCURACY = {
    "recall": ("Recall", "The share of a user's test items that are in their top {n}."),
    "ndcg": ("NDCG", "Like recall, but a hit counts for more near the top of the list."),
    "mrr": ("MRR", "1 over the rank of a user's first hit, or 0 with none in the top {n}."),
    "map": ("MAP", "The precision at each hit, summed, over the user's number of test items."),
}
_TAIL = Measure("Tail recall", "Recall of the items outside the most popular fifth.")
_OTHERS = {
    "coverage": Measure("Coverage", "The share of all items that are offered to anyone.", "{:.0%}"),
    "gini": Measure("Gini", "0 if items are offered equally; near 1 if a few take all.", "{:.2f}"),
    "seconds": Measure("Seconds", "The time of one training, without tuning.", "{:.1f}"),
    "parameters": Measure("Parameters", "How many numbers the model learns.", "{:,.0f}"),
}


def accuracy_measures(at: Sequence[int]) -> dict[str, Measure]:
    """Rows are ordered and tested by the first of these."""
    return {
        f"{key}@{n}": Measure(f"{title}@{n}", meaning.format(n=n))
        for n in at
        for key, (title, meaning) in _ACCURACY.items()
    }


def _all_measures(at: Sequence[int]) -> dict[str, Measure]:
    return accuracy_measures(at) | {f"tail_recall@{at[0]}": _TAIL} | _OTHERS


def fair_cut_offs(at: Sequence[int], rows: Sequence[Row], base: Row | None) -> tuple[int, ...]:
    """The cut-offs, led by one that is fair to every row, since rows are tested at the first."""
    return tuple(dict.fromkeys([fair_cut_off(at[0], *rows, *filter(None, [base])), *at]))


def meanings(at: Sequence[int]) -> dict[str, str]:
    """What the table's columns mean, by their titles."""
    return {each.title: each.meaning for each in _all_measures(at).values()} | {
        "±": "The standard deviation of recall over seeds.",
        "p": "The p-value of the paired test of recall, with Holm's correction.",
    }


def by_recall(rows: Sequence[RowKind], n: int = TOP) -> list[RowKind]:
    return sorted(rows, key=lambda row: -row.recalls_at(n).mean())


def measures(row: Row, at: Sequence[int] = (TOP,)) -> dict[str, Any]:
    """Means over seeds, and under `_sd` the spread of accuracy. What a row lacks is None."""
    seeds, accuracy = pd.DataFrame([it.summary_at(at) for it in row.repeats]), accuracy_measures(at)
    found: dict[str, Any] = {}
    for key in dict.fromkeys([*accuracy, *seeds]):
        values = seeds[key]
        found[key] = int(values[0]) if values.dtype.kind == "i" else float(values.mean())
        if key in accuracy:
            found[f"{key}_sd"] = float(values.std()) if len(seeds) > 1 else None
    found |= {"missing_users": row.missing_users, "seeds": len(seeds)}
    if not isinstance(row, Result):
        return found | {"seconds": None, "parameters": None}
    seconds = float(np.mean([repeat.seconds for repeat in row.repeats]))
    return found | {"seconds": seconds, "parameters": row.run.model.parameter_count()}


def figures(rows: Sequence[Row], base: Row | None, at: Sequence[int]) -> dict[Row, dict[str, Any]]:
    """Each row as plain numbers, best first, with its gain in recall over `base`."""
    require_one_split([*rows, base] if base else rows)
    at = fair_cut_offs(at, rows, base)
    found = {row: {"title": row.title} | measures(row, at) for row in by_recall(rows, at[0])}
    if base:
        gains = {row: row.gain_over(base, at[0]) for row in rows if row is not base}
        corrected = holm([gain.p for gain in gains.values()])
        for (row, gain), p in zip(gains.items(), corrected, strict=True):
            found[row] |= {"against": base.title, "gain": gain.difference, "gain_low": gain.low}
            found[row] |= {"gain_high": gain.high, "p": gain.p, "p_holm": p}
    return found


def cells(rows: Sequence[Row], base: Row | None, at: Sequence[int]) -> pd.DataFrame:
    """The table as it is shown. Each cell is a pair: the value to sort by, and its text."""

    def cell(value: Any, written: str = "{}") -> tuple[Any, str]:
        return (np.nan, "") if value is None else (value, written.format(value))

    at, lines = fair_cut_offs(at, rows, base), []
    for row, values in figures(rows, base, at).items():
        (title, recall), *rest = (
            (it.title, cell(values[key], it.format)) for key, it in _all_measures(at).items()
        )
        line = {"Model": cell(row.title), title: recall}
        if any(len(each.repeats) > 1 for each in rows):
            line["±"] = cell(values[f"recall@{at[0]}_sd"], "{:.4f}")
        if base:
            against = base.title.replace(model_title(DEFAULT_MODEL, 0), "K=0")
            line[f"Against {against}"] = cell(values.get("gain"), row.gain_over(base, at[0]).text())
            p = values.get("p_holm")
            line["p"] = cell(p, "<0.001" if p is not None and p < 0.001 else "{:.3f}")
        tuning = _tuning(row) if isinstance(row, Result) else ""
        lines.append(line | dict(rest) | {"Tuning": cell(tuning)})
    return pd.DataFrame(lines)


def standings(
    rows: Sequence[Row], base: Row | None = None, at: Sequence[int] = (TOP,)
) -> pd.DataFrame:
    """The table as text."""
    return cells(rows, base, at).map(lambda cell: cell[1])


def facts(comparison: Findings) -> list[dict[str, Any]]:
    """Every row as plain values, with how each model was tuned."""
    found = figures(comparison.rows, comparison.base, (*comparison.sweep.at, TOP))
    for row, values in found.items():
        values |= {"model": None, "layers": None}
        values[f"recall@{TOP}_by_seed"] = row.recalls.mean(1).tolist()
        if isinstance(row, Result):
            values |= {
                "model": row.run.settings.model,
                "layers": row.run.settings.layers,
                f"validation_recall@{TOP}": row.validation(),
                "tuned": row.tuned,
                "trials": [{"value": value, "validation": recall} for value, recall in row.tried],
                "still_improving": row.still_improving,
                "command": reproducing_command(row.run),
            }
    return [found[row] for row in comparison.rows]


def _tuning(result: Result) -> str:
    remarks = []
    if result.tuned:
        remarks.append(f"{spoken(result.tuned)} {getattr(result.run.settings, result.tuned):g}")
    if result.still_improving or result.tuned_to_edge:
        remarks.append("still improving")
    return ", ".join(remarks)
