"""The shape that every form of input is brought to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.formulas import restore
from explorer.formats.names import plain
from explorer.formats.values import Mask, as_text, distinct

SAMPLE_ROWS, SAMPLE_COLUMNS = 1000, 200  # what guesses are based on
TOO_MANY_FIELDS = "more fields than the other rows"
MADE_FORMATS = ("adjacency", "baskets", "matrix")  # whose columns are made by the reader


@dataclass(frozen=True, eq=False)
class Table:
    """A file's rows, indexed by their number in it, and how they were read."""

    name: str
    rows: pd.DataFrame
    format: str = "table"
    named: bool = True  # the file has a header
    encoding: str | None = None
    separator: str | None = None
    faulty: Sequence[int] = ()  # the numbers of rows that cannot be used
    fault: str = TOO_MANY_FIELDS  # and the reason
    notes: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()  # how the rows were split, filled or joined
    items: object = None  # an item table that came in the same archive
    exact: bool = False  # it comes from a graph, so nothing is tidied away or doubted
    _samples: dict[str, pd.Series] = field(default_factory=dict, init=False)

    @property
    def columns(self) -> list[str]:
        return list(self.rows.columns)

    @property
    def has_own_columns(self) -> bool:
        return self.format not in MADE_FORMATS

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

    def labels(self, name: str) -> pd.Categorical:
        """A column as ids or titles."""
        codes, text = distinct(self.rows[name])
        if self.separator:  # undo the two ways in which a CSV shields text from spreadsheets
            text = restore(text.str.replace(r'^="(.+)"$', r"\1", regex=True))
        if not text.dropna().str.isascii().all():  # macOS writes é as e and an accent
            text = text.str.normalize("NFC")
        merged, labels = pd.factorize(text)
        return pd.Categorical.from_codes(merged.astype(np.int32)[codes], labels)

    def text(self, names: Iterable[str]) -> pd.DataFrame:
        return pd.DataFrame({name: pd.Series(self.labels(name)).astype("str") for name in names})

    def sample(self, name: str) -> pd.Series:
        """A column's first cells as trimmed text, with gaps for blanks."""
        if name not in self._samples:
            self._samples[name] = as_text(self.rows[name].head(SAMPLE_ROWS))
        return self._samples[name]

    def head(self, names: Sequence[str]) -> pd.DataFrame:
        """The samples of these columns, without empty rows."""
        return pd.DataFrame({n: self.sample(n) for n in names[:SAMPLE_COLUMNS]}).dropna(how="all")

    def reshaped(self, rows: pd.DataFrame, *steps: str) -> "Table":
        return replace(self, rows=rows, steps=(*self.steps, *steps))

    def noting(self, *notes: str) -> "Table":
        return replace(self, notes=(*self.notes, *notes))


def has_text(rows: pd.DataFrame) -> Mask:
    columns = rows.iloc[:, :SAMPLE_COLUMNS].items()
    return np.asarray(np.any([as_text(column).notna() for _, column in columns], axis=0))


def distinct_names(names: Iterable[object]) -> list[str]:
    """Column names as trimmed text. A blank or repeated one is told apart by its position."""
    found: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        text = str(name).strip() or f"column {position}"
        found[f"{text} ({position})" if text in found else text] = None
    return list(found)
