"""What became of every row."""

from dataclasses import dataclass, field

import pandas as pd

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
