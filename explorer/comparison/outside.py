"""Lists that were made elsewhere, scored as a model's are."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from statistics import median_high
from typing import Any

import numpy as np
import pandas as pd

from explorer.comparison.bench import FIXED_TEST, Bench, held_out_of
from explorer.comparison.request import cut_offs
from explorer.comparison.results import Repeat, Row
from explorer.datasets.load import Loaded, load
from explorer.errors import InputError, note
from explorer.formats.files import File
from explorer.formats.id_lists import read_lists
from explorer.formats.reading import Reading
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.graph.ids import Indices, find, some_of
from explorer.kernels.ranking import NO_ITEM
from explorer.training.metrics import TOP


def evaluate(
    lists: Any,
    train: Any,
    test: Any,
    at: int | Iterable[int] = TOP,
    *,
    allow_repeats: bool = False,
) -> dict[str, float]:
    """Score anyone's lists on a test that they have not seen. A test user with no list scores 0.

    Args:
        lists: A DataFrame or a file, with the columns `user`, `item`, and `rank` or `score`.
        train: What the lists could learn from: a graph, or anything that `load` reads.
        test: The pairs to be found, in the same forms.
        at: The cut-off, or several.
        allow_repeats: Whether a pair that is in `train` too counts. If not, lists skip such items.

    Returns:
        `recall@N`, `ndcg@N`, `mrr@N`, `map@N` and the rest of a run's `test` for each cut-off,
        and `missing_users`.
    """
    cuts = cut_offs(at)
    before, after = _graph(train), _graph(test)
    held_out = held_out_of(before, after, allow_repeats)
    row, *others = _rows("The table", lists, held_out, held_out.users, after, cuts, allow_repeats)
    if others:
        raise InputError(
            f"These are several algorithms' lists ({some_of([r.title for r in (row, *others)])}). "
            "Keep the rows of one, or give them to `compare`, which scores each."
        )
    for text in row.notes_at(cuts):
        note(text)
    return row.repeats[0].summary_at(cuts) | {"missing_users": row.missing_users}


def _graph(data: Any) -> Graph:
    if isinstance(data, Graph):
        return data
    return (data if isinstance(data, Loaded) else load(data)).graph


def outside_rows(lists: Any, bench: Bench, at: tuple[int, ...]) -> tuple[Row, ...]:
    """Score one source of lists, or several, or a mapping from titles to sources."""
    if not isinstance(lists, Mapping):
        lists = _titled(lists if isinstance(lists, list | tuple) else [lists])
    if lists and not bench.is_fixed:
        raise InputError(f"Outside lists must not have seen the test, so they need {FIXED_TEST}.")
    return tuple(
        row
        for title, source in lists.items()
        for row in _rows(
            title, source, bench.test, bench.users, bench.after, at, bench.allow_repeats
        )
    )


def _titled(sources: Iterable[Any]) -> dict[str, Any]:
    titled: dict[str, Any] = {}
    for source in sources:
        named = Path(source) if isinstance(source, str) else source
        name = named.name if isinstance(named, Path | File) else "Outside lists"
        titled[f"{name} #{len(titled) + 1}" if name in titled else name] = source
    return titled


def _rows(title: str, source: Any, *test: Any) -> Iterator[Row]:
    """A row for each algorithm in the source, with the notes on how it was read."""
    readings: dict[str, Reading] = {}
    found = read_lists(source, readings)
    notes = (*readings["lists"].changes, *readings["lists"].worded_notes)
    for name, lists in found.items():
        row = _scored(f"{title}: {name}" if name else title, lists, *test)
        file = source if isinstance(source, File) else None
        yield replace(row, notes=(*row.notes, *notes), file=file)
        notes = ()


def _scored(
    title: str,
    lists: pd.DataFrame,
    held_out: HeldOut,
    tested: Indices,
    after: Graph,
    at: tuple[int, ...],
    allow_repeats: bool,
) -> Row:
    known, notes = held_out.known, []
    users = _indices(known.user_ids, lists["user"])
    of_test = np.isin(users, tested)
    if not of_test.any():
        raise InputError(
            f"{title} has a list for none of the test users. It has "
            f"{some_of(lists['user'].unique().tolist())}, and they are "
            f"{some_of(known.user_ids[tested].tolist())}."
        )
    users, listed = users[of_test], lists["item"][of_test].cat.remove_unused_categories()
    held_out = _with_new_items(held_out, after, listed.cat.categories)
    items = _indices(held_out.targets.item_ids, listed)
    if (items < 0).all():
        raise InputError(
            f"{title} has none of the data's items. It has {some_of(listed.unique().tolist())}, "
            f"and they are {some_of(known.item_ids.tolist())}."
        )
    covered = np.isin(tested, users)
    if missing := int((~covered).sum()):
        notes.append(
            f"{title} has no list for {missing:,} of {len(tested):,} test users. They score 0 in "
            "its own figures, and are left out of any gain over it."
        )
    lengths = np.unique(users, return_counts=True)[1]
    usual = median_high(lengths.tolist())  # A few odd lists must not set the cut-off.
    if short := int((lengths < min(usual, max(at))).sum()):
        notes.append(f"{title} has shorter lists than its usual {usual} for {short:,} test users.")
    if strange := listed[items < 0].unique().tolist():
        notes.append(f"{title} offers items that the data lacks, which miss: {some_of(strange)}.")
    pairs = pd.MultiIndex.from_arrays([users, items])
    skipped = pairs.duplicated() & (items >= 0)
    if not allow_repeats:
        owned = pairs.isin(pd.MultiIndex.from_arrays([known.users, known.items]))
        skipped = skipped | owned
        if owned.any():
            notes.append(
                f"{title} has {owned.sum():,} entries that the user already had. They "
                "were skipped, and later entries moved up. Allow repeats to score them."
            )
    rows, items = tested.searchsorted(users[~skipped]), items[~skipped]
    places = pd.Series(rows).groupby(rows).cumcount().to_numpy()
    table = np.full((len(tested), max(TOP, *at)), NO_ITEM, np.int32)
    fits = places < table.shape[1]
    table[rows[fits], places[fits]] = items[fits]
    return Row(
        title,
        (Repeat.of(held_out, table),),
        notes=tuple(notes),
        missing_users=missing,
        longest=usual,
        covered=covered,
    )


def _with_new_items(held_out: HeldOut, after: Graph, listed: pd.Index) -> HeldOut:
    """Add the listed test items that training never saw, since outside lists can find them."""
    targets, warm = held_out.targets, held_out.known.item_ids[held_out.known.item_degrees > 0]
    named = find(after.item_ids, listed)
    new = after.item_ids[np.unique(named[named >= 0])].difference(warm)
    if not len(new):
        return held_out
    item_ids = targets.item_ids.append(new.difference(targets.item_ids))
    pairs = after.keep_edges(after.item_ids.isin(new)[after.items]).pairs()
    users = np.r_[targets.users, targets.user_ids.get_indexer(pairs["user"])]
    items = np.r_[targets.items, item_ids.get_indexer(pairs["item"])]
    known = replace(held_out.known, item_ids=item_ids, item_table=None)
    return replace(held_out, known=known, targets=known.with_edges(users, items))


def _indices(ids: pd.Index, column: pd.Series) -> Indices:
    return find(ids, column.cat.categories)[column.cat.codes]
