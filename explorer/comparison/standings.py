"""A comparison's results, laid out as a table with a line for each row."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from explorer.comparison.intervals import Gain, holm
from explorer.comparison.results import Findings, Result, Row, fair_cut_off, require_one_split
from explorer.recommenders.registry import DEFAULT_MODEL, model_title
from explorer.runs.exports import reproducing_command
from explorer.training.metrics import TOP

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

SIGNIFICANT = 0.05
P_TITLE = "p"
_TEST_MEANINGS = {
    "±": "The standard deviation of recall over seeds.",
    P_TITLE: "Of the paired test of recall, with Holm's correction for the number of rows.",
}

RowKind = TypeVar("RowKind", bound=Row)


class Measure(NamedTuple):
    title: str
    format: str
    meaning: str


_ACCURACY = {
    "recall": ("Recall", "The share of a user's test items that are in their top {n}."),
    "ndcg": ("NDCG", "Like recall, but a hit counts for more near the top of the list."),
    "mrr": ("MRR", "1 over the rank of a user's first hit, or 0 with none in the top {n}."),
    "map": ("MAP", "The precision at each hit, summed, over the user's number of test items."),
}


def accuracy_measures(at: Sequence[int] = (TOP,)) -> dict[str, Measure]:
    """The first is the one by which rows are ordered and tested."""
    return {
        f"{key}@{n}": Measure(f"{title}@{n}", "{:.4f}", meaning.format(n=n))
        for n in at
        for key, (title, meaning) in _ACCURACY.items()
    }


def all_measures(at: Sequence[int] = (TOP,)) -> dict[str, Measure]:
    tail = Measure("Tail recall", "{:.4f}", "Recall of the items outside the most popular fifth.")
    return accuracy_measures(at) | {f"tail_recall@{at[0]}": tail} | _OTHER_MEASURES


_OTHER_MEASURES = {
    "coverage": Measure("Coverage", "{:.0%}", "The share of all items that are offered to anyone."),
    "gini": Measure(
        "Gini", "{:.2f}", "0 if all items are offered equally often; near 1 if a few take all."
    ),
    "seconds": Measure("Seconds", "{:.1f}", "The time of one training, without tuning."),
    "parameters": Measure("Parameters", "{:,.0f}", "How many numbers the model learns."),
}


def fair_cut_offs(at: Sequence[int], rows: Sequence[Row], base: Row | None) -> tuple[int, ...]:
    """Led by one that is fair to every row, since the first orders the rows and tests them."""
    return tuple(dict.fromkeys([fair_cut_off(at[0], *rows, *filter(None, [base])), *at]))


def meanings(at: Sequence[int]) -> dict[str, str]:
    """Of the table's columns, by their titles."""
    return {each.title: each.meaning for each in all_measures(at).values()} | _TEST_MEANINGS


def measures(row: Row, at: Sequence[int] = (TOP,)) -> dict[str, Any]:
    """Means over seeds, and as `_sd` the spread of accuracy. What a row lacks is None."""
    seeds = pd.DataFrame([repeat.summary_at(at) for repeat in row.repeats])
    found: dict[str, Any] = {}
    for key in dict.fromkeys([*accuracy_measures(at), *seeds]):
        found[key] = (
            int(seeds[key][0]) if seeds[key].dtype.kind == "i" else float(seeds[key].mean())
        )
        if key in accuracy_measures(at):
            found[f"{key}_sd"] = float(seeds[key].std()) if len(seeds) > 1 else None
    found |= {"missing_users": row.missing_users, "seeds": len(seeds)}
    if not isinstance(row, Result):
        return found | {"seconds": None, "parameters": None}
    seconds = float(np.mean([repeat.seconds for repeat in row.repeats]))
    return found | {"seconds": seconds, "parameters": row.run.model.parameter_count()}


def tests_against(rows: Sequence[Row], base: Row, n: int = TOP) -> dict[Row, tuple[Gain, float]]:
    """Each other row's gain in recall, and its p-value after Holm's correction."""
    others = [row for row in rows if row is not base]
    gains = [row.gain_over(base, n) for row in others]
    corrected = holm([gain.p for gain in gains])
    return dict(zip(others, zip(gains, corrected, strict=True), strict=True))


def figures(rows: Sequence[Row], base: Row | None, at: Sequence[int]) -> dict[Row, dict[str, Any]]:
    """Each row as plain numbers, best first."""
    require_one_split([*rows, base] if base else rows)
    at = fair_cut_offs(at, rows, base)
    found = {row: {"title": row.title} | measures(row, at) for row in by_recall(rows, at[0])}
    for row, (gain, p) in tests_against(rows, base, at[0]).items() if base else ():
        assert base
        found[row] |= {"against": base.title, "gain": gain.difference, "gain_low": gain.low}
        found[row] |= {"gain_high": gain.high, "p": gain.p, "p_holm": p}
    return found


def standings(
    rows: Sequence[Row], base: Row | None = None, at: Sequence[int] = (TOP,)
) -> pd.DataFrame:
    """A line of text for each row, best first, with its gain in recall over `base`."""
    return _cells(rows, base, at).map(lambda cell: cell.text)


def sortable(rows: Sequence[Row], base: Row | None = None, at: Sequence[int] = (TOP,)) -> "Styler":
    """The same table with numbers beneath its text, so that a column sorts by value."""
    cells = _cells(rows, base, at)
    styled = cells.map(lambda cell: cell.value).style
    for column in cells:
        styled.format(dict(cells[column].tolist()).get, [column], na_rep="")
    return styled


class _Cell(NamedTuple):
    value: float | str
    text: str


def _cells(rows: Sequence[Row], base: Row | None, at: Sequence[int]) -> pd.DataFrame:
    def cell(value: Any, written: str = "{}") -> _Cell:
        return _Cell(np.nan, "") if value is None else _Cell(value, written.format(value))

    require_one_split([*rows, base] if base else rows)
    at = fair_cut_offs(at, rows, base)
    tests, lines = tests_against(rows, base, at[0]) if base else {}, []
    for row, values in figures(rows, None, at).items():
        (title, recall), *rest = (
            (it.title, cell(values[key], it.format)) for key, it in all_measures(at).items()
        )
        spread = cell(values[f"recall@{at[0]}_sd"], "{:.4f}")
        line = {"Model": cell(row.title), title: recall}
        if any(len(each.repeats) > 1 for each in rows):
            line["±"] = spread
        if base:
            gain, p = tests.get(row, (None, None))
            line[_against_title(base)] = _Cell(gain.difference, gain.text()) if gain else cell(None)
            line[P_TITLE] = cell(p, "<0.001" if p is not None and p < 0.001 else "{:.3f}")
        tuning = cell(_tuning(row) if isinstance(row, Result) else "")
        lines.append(line | dict(rest) | {"Tuning": tuning})
    return pd.DataFrame(lines)


def _against_title(base: Row) -> str:
    return f"Against {base.title.replace(model_title(DEFAULT_MODEL, 0), 'K=0')}"


def by_recall(rows: Sequence[RowKind], n: int = TOP) -> list[RowKind]:
    return sorted(rows, key=lambda row: -row.recalls_at(n).mean())


def facts(comparison: Findings) -> list[dict[str, Any]]:
    """Every row as plain values, with how each model was tuned."""
    at = tuple(dict.fromkeys([*comparison.sweep.at, TOP]))
    found = figures(comparison.rows, comparison.base, at)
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
        name = "λ" if result.tuned == "penalty" else result.tuned.replace("_", " ")
        remarks.append(f"{name} {getattr(result.run.settings, result.tuned):g}")
    if result.still_improving or result.tuned_to_edge:
        remarks.append("still improving")
    return ", ".join(remarks)
