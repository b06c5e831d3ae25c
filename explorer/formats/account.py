"""What became of every row."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from explorer.formats.detect.values import Mask
from explorer.formats.table import Table, distinct_names, has_text
from explorer.graph.ids import Indices

REASON, ROW = "why dropped", "row"


@dataclass(frozen=True, eq=False)
class Account:
    """rows_read = edges + rows_merged + all of rows_dropped. Empty lines are not rows."""

    edges: int
    rows_merged: int = 0  # repeats of a pair
    dropped: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=[ROW, REASON]))
    steps: tuple[str, ...] = ()  # what was done to the file's own rows before they were counted

    @property
    def rows_read(self) -> int:
        return self.edges + self.rows_merged + len(self.dropped)

    @property
    def rows_dropped(self) -> dict[str, int]:
        """The number of rows for each reason, commonest first."""
        counts = self.dropped[REASON].value_counts()
        return {str(reason): int(count) for reason, count in counts.items() if count}

    @property
    def reasons(self) -> str:
        return "; ".join(f"{count:,}: {why}" for why, count in self.rows_dropped.items())

    def examples(self, each: int = 3) -> pd.DataFrame:
        """The first dropped rows for each reason."""
        first = self.dropped.groupby(REASON, observed=True).head(each)
        return first.sort_values(REASON, kind="stable")

    def __str__(self) -> str:
        return (
            f"{self.rows_read:,} rows read = {self.edges:,} edges + {self.rows_merged:,} merged "
            f"repeats + {len(self.dropped):,} dropped"
        )


class Sieve:
    """Which rows are still kept. A row is dropped for the first reason that applies to it."""

    def __init__(self, table: Table, no_ids: Mask) -> None:
        self.table, self.kept = table, ~no_ids
        if no_ids.any():  # an empty line is not a row
            self.kept[no_ids] = has_text(table.rows[no_ids])
        self.reasons: list[str] = []
        self.codes = np.full(len(no_ids), -1, np.int16)

    def drop(self, rows: Mask | Indices, reason: str) -> None:
        marked = np.zeros_like(self.kept)
        marked[rows] = True
        self.reasons += [reason] * (reason not in self.reasons)
        self.codes[marked & self.kept] = self.reasons.index(reason)
        self.kept &= ~marked

    def account(self, edges: int) -> Account:
        at = np.flatnonzero(self.codes >= 0)
        rows = self.table.rows.iloc[at if len(at) else slice(0)]  # any take copies Arrow's columns
        why = pd.Categorical.from_codes(self.codes[at], self.reasons)
        front = pd.DataFrame({ROW: rows.index, REASON: why})
        dropped = pd.concat([front, rows.reset_index(drop=True)], axis="columns")
        dropped.columns = distinct_names(dropped.columns)
        return Account(edges, int(self.kept.sum()) - edges, dropped, self.table.steps)
