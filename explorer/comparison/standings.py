"""A comparison's results, laid out: by depth, by model, and by who gains."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.comparison.intervals import Gain, holm, paired_gain
from explorer.comparison.results import Comparison, Result, Row, require_one_split
from explorer.recommenders.registry import DEFAULT_MODEL
from explorer.runs.exports import reproducing_command
from explorer.runs.library import model_title
from explorer.training.metrics import TOP

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

GROUPS = 4
SIGNIFICANT = 0.05
P_TITLE = "p"
P_MEANING = "Of the paired test of recall, with Holm's correction for the number of rows."
TEST_MEANINGS = {"±": "The standard deviation of recall over seeds.", P_TITLE: P_MEANING}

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
MEASURES = all_measures()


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
    gains = [paired_gain(row.recalls_at(n), base.recalls_at(n)) for row in others]
    corrected = holm([gain.p for gain in gains])
    return dict(zip(others, zip(gains, corrected, strict=True), strict=True))


def figures(rows: Sequence[Row], base: Row | None, at: Sequence[int]) -> dict[Row, dict[str, Any]]:
    """Each row as plain numbers, best first."""
    require_one_split([*rows, base] if base else rows)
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
    tests, lines = tests_against(rows, base, at[0]) if base else {}, []
    for row, values in figures(rows, None, at).items():
        (title, recall), *rest = (
            (it.title, cell(values[key], it.format)) for key, it in all_measures(at).items()
        )
        spread = cell(values[f"recall@{at[0]}_sd"], "{:.4f}")
        line = {"Model": cell(row.title), title: recall, "±": spread}
        if base:
            gain, p = tests.get(row, (None, None))
            line[against_title(base)] = _Cell(gain.difference, gain.text()) if gain else cell(None)
            line[P_TITLE] = cell(p, "<0.001" if p is not None and p < 0.001 else "{:.3f}")
        tuning = cell(_tuning(row) if isinstance(row, Result) else "")
        lines.append(line | dict(rest) | {"Tuning": tuning})
    return pd.DataFrame(lines)


def against_title(base: Row) -> str:
    return f"Against {base.title.replace(model_title(DEFAULT_MODEL, 0), 'K=0')}"


def by_recall(rows: Sequence[RowKind], n: int = TOP) -> list[RowKind]:
    return sorted(rows, key=lambda row: -row.recalls_at(n).mean())


def facts(comparison: Comparison) -> list[dict[str, Any]]:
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


def gains_by_history(result: Result, base: Row, n: int = TOP) -> dict[str, Gain]:
    """The gain in recall among users with few training edges, and so on up to those with many."""
    require_one_split([result, base])
    test = result.repeats[0].test
    degrees = _padded(result.run.model.graph.user_degrees, test.held_out.known.n_users)[test.users]
    recalls, of_base = result.recalls_at(n), base.recalls_at(n)
    return {
        label: paired_gain(recalls[:, inside], of_base[:, inside])
        for label, inside in _groups(degrees, degrees).items()
    }


def gains_by_popularity(result: Result, base: Row, n: int = TOP) -> dict[str, Gain]:
    """The gain in the share of test edges found, among items with few training edges to many."""
    require_one_split([result, base])
    test = base.repeats[0].test  # outside lists may know of more items than the result
    targets, gains = test.held_out.targets, {}
    degrees = _padded(result.run.model.graph.item_degrees, targets.n_items)
    for label, inside in _groups(degrees, degrees[targets.items]).items():
        wanted = (targets.matrix @ inside.astype(float))[test.users]
        found, found_by_base = (
            np.array([(it.at(n).hits & inside[it.at(n).lists]).sum(1) for it in side.repeats])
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


def _padded(degrees: NDArray[np.integer], count: int) -> NDArray[np.integer]:
    return np.pad(degrees, (0, count - len(degrees)))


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
