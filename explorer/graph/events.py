"""The rows behind the edges: when each happened, how many were taken, and how it was rated.

They are kept whole, because a graph as it stood at some moment must not know of later repeats.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.graph.ids import Indices

Times = NDArray[np.int64]
Amounts = NDArray[np.float32]

SECOND = 10**6  # calendar times are microseconds since 1970, in UTC
DAY = 86_400 * SECOND
NO_TIME = np.iinfo(np.int64).min  # of a row whose time is unknown; the integer behind NaT
NEVER = np.iinfo(np.int64).max
COLUMNS = {"times": np.int64, "ratings": np.float32, "quantities": np.float32}


@dataclass(frozen=True, eq=False, repr=False)
class Events:
    """One entry per row of the data, in the order of the edges and then of time.

    A column that the data lacks is None. A missing rating or quantity is NaN, and a missing time is
    NO_TIME, which sorts first. Quantities are counts of any kind, such as units, plays or hours.
    """

    times: Times | None = None
    ratings: Amounts | None = None
    quantities: Amounts | None = None
    counts: Indices | None = None  # of events, per edge; None where each edge has one
    dated: bool = False  # whether the times are calendar times; if not, they give only an order

    @property
    def columns(self) -> dict[str, np.ndarray]:
        found = {name: getattr(self, name) for name in COLUMNS}
        return {name: column for name, column in found.items() if column is not None}

    @cached_property
    def starts(self) -> Indices:
        assert self.counts is not None
        return np.cumsum(self.counts) - self.counts

    def spread(self, per_edge: np.ndarray) -> np.ndarray:
        """Each edge's value, once for each of its events."""
        return per_edge if self.counts is None else np.repeat(per_edge, self.counts)

    def reduce(self, how: np.ufunc, per_event: np.ndarray) -> np.ndarray:
        """One value for each edge, such as the `np.maximum` of its events'."""
        return per_event if self.counts is None else how.reduceat(per_event, self.starts)

    def take(self, rows: Indices | NDArray[np.bool_], counts: Indices | None) -> Self:
        """Keep only these rows. `counts` says how many of them each edge then has."""
        taken = {name: np.asarray(c, COLUMNS[name])[rows] for name, c in self.columns.items()}
        repeats = counts.astype(np.int32) if counts is not None and (counts > 1).any() else None
        return replace(self, counts=repeats, **taken)  # type: ignore[arg-type]

    def grouped(self, order: Indices, is_first: NDArray[np.bool_]) -> Self:
        """Group rows by edge. `order` sorts them so, and `is_first` marks each edge's first."""
        if is_first.all():
            return self.take(order, None)
        if self.columns:
            # Few rows are repeats, so only those are sorted again.
            at = np.flatnonzero(~(is_first & np.append(is_first[1:], True)))
            keys = [np.asarray(column)[order[at]] for column in reversed(self.columns.values())]
            order[at] = order[at][np.lexsort([*keys, np.cumsum(is_first[at])])]
        return self.take(order, np.diff(np.flatnonzero(is_first), append=len(is_first)))

    def of_edges(self, keep: NDArray[np.bool_]) -> Self:
        return self.take(self.spread(keep), None if self.counts is None else self.counts[keep])

    def extended(self, more: int) -> Self:
        """Ungroup the rows, and append `more` with the newest time and no rating or quantity."""
        fills = {"times": 0 if self.times is None else self.times.max(initial=0)}
        columns = {
            name: np.append(column, np.full(more, fills.get(name, np.nan), column.dtype))
            for name, column in self.columns.items()
        }
        return replace(self, counts=None, **columns)  # type: ignore[arg-type]

    def before(self, limits: Times) -> Self:
        """Leave out the repeats that came at or after each edge's limit."""
        if self.counts is None or self.times is None:
            return self
        kept = self.times < self.spread(limits)
        kept[self.starts] = True
        return self.take(kept, self.reduce(np.add, kept.astype(np.int32)))

    def latest(self, amounts: Amounts) -> Amounts:
        """Each edge's last value that is not missing."""
        if self.counts is None:
            return amounts
        rows = self.reduce(np.maximum, np.where(np.isnan(amounts), -1, np.arange(len(amounts))))
        return np.append(amounts, np.float32(np.nan))[rows]

    def shown(self, times: Times | None) -> Any:
        """Convert times for a DataFrame: to dates if they are dates, with gaps for NO_TIME."""
        if times is None:
            return None
        if self.dated:
            return times.astype("datetime64[us]")
        missing = times == NO_TIME
        return pd.arrays.IntegerArray(times, missing) if missing.any() else times

    def times_in(self, column: pd.Series) -> Times | None:
        """Undo `shown`. Return None if the column's times cannot be compared with these."""
        if self.times is None or column.isna().all():
            return None
        if self.dated and pd.api.types.is_datetime64_any_dtype(column):
            return column.to_numpy("datetime64[us]").astype(np.int64)
        if pd.api.types.is_integer_dtype(column):  # on these times' own scale
            return column.to_numpy(np.int64, na_value=NO_TIME)
        return None


def earliest(times: Times, starts: Indices) -> Times:
    """The first known time in each run of `times`, or NO_TIME. The runs begin at `starts`."""
    first = np.minimum.reduceat(np.where(times == NO_TIME, NEVER, times), starts)
    return np.where(first == NEVER, NO_TIME, first)


def date_text(time: int) -> str:
    """Such as 2011-11-09, with the time of day unless it is midnight. Empty for NO_TIME."""
    if time == NO_TIME:
        return ""
    text = np.datetime_as_string(np.datetime64(int(time), "us"), "m")
    return str(text).removesuffix("T00:00").replace("T", " ")
