"""The shape that every form of input is brought to."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.detect.names import plain
from explorer.formats.detect.values import Mask, as_text, read_labels
from explorer.formats.writers import LONE_NODE
from explorer.graph.ids import Indices

SAMPLE_ROWS = 1000
TELLING_COLUMNS = 200  # enough to say what kind of row a row is
_MANY_COLUMNS = 500  # past this, going column by column is slow
HEADING = "block heading"  # the column that is made of lines such as "Ana:"


@dataclass(frozen=True, eq=False)
class Table:
    """Rows as the file has them, indexed by their number in it, and how they were read."""

    name: str
    rows: pd.DataFrame
    format: str = "table"
    named: bool = True  # the file has a header
    encoding: str | None = None
    separator: str | None = None
    faults: dict[str, Indices] = field(default_factory=dict)  # row numbers, by what is wrong
    notes: tuple[str, ...] = ()
    items: object = None  # an item table that came in the same archive
    steps: tuple[str, ...] = ()  # how the rows were split, filled or joined
    exact: bool = False  # it comes from a graph, so nothing is tidied away or doubted

    @property
    def columns(self) -> list[str]:
        return list(self.rows.columns)

    @property
    def layout(self) -> dict[str, str]:
        """How the file was read, by the names of the options that would change it."""
        layout = {"format": self.format, "encoding": self.encoding, "separator": self.separator}
        if self.format in ("table", "xlsx"):
            layout["header"] = "yes" if self.named else "no"
        return {option: choice for option, choice in layout.items() if choice}

    @property
    def has_own_columns(self) -> bool:
        """Lists and matrices do not: their user and item columns were made by the reader."""
        return self.format not in ("adjacency", "baskets", "matrix")

    def find(self, wanted: object) -> str | None:
        """The column with this name, in any letter case, or at this position from 1."""
        text = str(wanted).strip()
        alike = [name for name in self.columns if plain(name) == plain(text)]
        # Empty columns are left out and would shift the count, so "column 3" comes before it.
        for name in (text, *alike, f"column {text}"):
            if name in self.rows:
                return name
        in_range = text.isdecimal() and 1 <= int(text) <= len(self.columns)
        return self.columns[int(text) - 1] if in_range else None

    def require(self, wanted: object) -> str:
        if (found := self.find(wanted)) is None:
            names = ", ".join(self.columns[:30])
            raise InputError(f'{self.name} has no column "{wanted}". Its columns are: {names}.')
        return found

    def labels(self, column: str) -> pd.Categorical:
        return read_labels(self.rows[column], from_text=self.separator is not None)

    @cached_property
    def sample(self) -> pd.DataFrame:
        """The first rows as trimmed text, with gaps for blanks and no empty row."""
        head = self.rows.head(SAMPLE_ROWS)
        if head.shape[1] <= _MANY_COLUMNS:
            return pd.DataFrame({name: as_text(head[name]) for name in head}).dropna(how="all")
        text = as_text(pd.Series(head.to_numpy(object).ravel(), dtype=object)).to_numpy(object)
        cells = pd.DataFrame(text.reshape(head.shape), head.index, head.columns, dtype=object)
        return cells.dropna(how="all")

    def reshaped(self, rows: pd.DataFrame, *steps: str) -> "Table":
        return replace(self, rows=rows, steps=(*self.steps, *steps))


def has_text(rows: pd.DataFrame) -> Mask:
    """Which rows are not empty."""
    columns = rows.iloc[:, :TELLING_COLUMNS].items()
    return np.asarray(np.any([as_text(column).notna() for _, column in columns], axis=0))


def distinct_names(names: Iterable[object]) -> list[str]:
    """Column names as trimmed text. A blank or repeated one is told apart by its position."""
    distinct: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        text = str(name).strip() or f"column {position}"
        distinct[f"{text} ({position})" if text in distinct else text] = None
    return list(distinct)


def with_lone_nodes(edges: pd.DataFrame, lone: pd.DataFrame) -> pd.DataFrame:
    """Add rows that each name just a user or an item, marked so that they are kept as nodes."""
    if len(lone) == 0:
        return edges
    marks = pd.Categorical.from_codes(np.repeat([0, 1], [len(edges), len(lone)]), ["", "yes"])
    return pd.concat([edges, lone]).assign(**{LONE_NODE: marks})
