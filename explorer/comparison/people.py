"""Who gains, by name: each test user's hits, and the items that every depth misses.

Hits are those of the first seed, whose runs are the ones that can be opened.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from explorer.comparison.results import Findings, Row, fair_cut_off
from explorer.errors import InputError
from explorer.graph.ids import Indices


class Tally(NamedTuple):
    """How many users get more hits, fewer, and as many."""

    better: int
    worse: int
    same: int


def _counted(gains: Indices) -> Tally:
    return Tally(int((gains > 0).sum()), int((gains < 0).sum()), int((gains == 0).sum()))


def hits_of(row: Row, n: int) -> Indices:
    """How many of their test items are in their top n, by seed and user."""
    return np.array([repeat.at(n).hits.sum(1) for repeat in row.repeats])


def tally(result: Row, base: Row, n: int) -> Tally:
    return _counted((hits_of(result, n)[0] - hits_of(base, n)[0])[result.covered_with(base)])


def gains_of_users(result: Row, base: Row, n: int) -> np.ndarray:
    """The hits that each user gains, or NaN for one who was not tested."""
    gains = np.full(base.test.held_out.known.n_users, np.nan)
    gains[base.test.users] = hits_of(result, n)[0] - hits_of(base, n)[0]
    return gains


def luck(result: Row, base: Row, n: int) -> tuple[Row, Tally] | None:
    """The tally between two seeds of one row. It takes the row whose seeds differ more."""
    users = result.covered_with(base)
    tallies = {
        row: _counted((hits[1] - hits[0])[users])
        for row in (base, result)
        if len(hits := hits_of(row, n)) > 1
    }
    return min(tallies.items(), key=lambda pair: pair[1].same, default=None)


def tally_sentence(result: Row, base: Row, n: int) -> str:
    better, worse, same = tally(result, base, n)
    said = (
        f"With {result.title} in place of {base.title}, {better:,} users get more hits in their "
        f"top {n}, {worse:,} fewer, and {same:,} as many."
    )
    if by_luck := luck(result, base, n):
        row, (better, worse, _) = by_luck
        counts = f"helps {better:,} and hurts {worse:,}"
        return f"{said} By luck alone, a second seed of {row.title} {counts}."
    return f"{said} With one seed of each, there is no telling how much of that is luck."


def verdict_pair(comparison: Findings) -> tuple[Row, Row]:
    """The best depth of 1 or more, and K=0."""
    if comparison.best_depth is None:
        raise InputError("There is nothing to compare until K=0 and another depth have results.")
    return comparison.depths[comparison.best_depth], comparison.depths[0]


def user_table(comparison: Findings, result: Row, base: Row) -> pd.DataFrame:
    """A line for each test user, with their hits at each depth and their gain over `base`."""
    n, test = fair_cut_off(comparison.sweep.at[0], result, base), comparison.bench.test
    users = comparison.bench.users
    table = pd.DataFrame(
        {
            "user": test.known.user_ids[users],
            "history": test.known.user_degrees[users],
            "test_items": test.totals[users],
        }
    )
    depths: dict[str, Row] = {f"k{layers}": row for layers, row in comparison.depths.items()}
    others = {row.title: row for row in (result, base) if row not in depths.values()}
    for name, row in (depths | others).items():
        table[f"hits_{name}"] = hits_of(row, n)[0]
    ours, theirs = hits_of(result, n), hits_of(base, n)
    table["gain"], table["mean_gain"] = ours[0] - theirs[0], ours.mean(0) - theirs.mean(0)
    return table.set_index(users)[result.covered_with(base)]


def missed_table(comparison: Findings) -> pd.DataFrame:
    """The items that every depth misses for the most users, with one such user for each."""
    n, test, users = comparison.sweep.at[0], comparison.bench.test, comparison.bench.users
    edges = test.targets.matrix[users].tocoo()
    found = np.zeros(edges.nnz, bool)
    for result in comparison.depths.values():
        found |= (result.repeats[0].at(n).lists[edges.row] == edges.col[:, None]).any(1)
    missed, first, counts = np.unique(edges.col[~found], return_index=True, return_counts=True)
    table = pd.DataFrame(
        {
            "item": test.known.titles[missed],
            "known_users": test.known.item_degrees[missed],
            "test_users": np.bincount(edges.col)[missed],
            "missed": counts,
            "user": test.known.user_ids[users[edges.row[~found][first]]],
        },
        index=missed,
    )
    return table.sort_values("missed", ascending=False, kind="stable")
