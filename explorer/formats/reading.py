"""The reading of one file, of whatever kind: its table, its columns' roles and its rows' fate."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from explorer.errors import InputError, note
from explorer.formats.detect.values import Mask, has_value
from explorer.formats.options import RULES, ChoiceNeeded, DataOptions, Doubt, reworded
from explorer.formats.table import Table, distinct_names, has_text
from explorer.graph import limits
from explorer.graph.ids import Indices, some_of

REASON, ROW = "why dropped", "row"
LONGEST_ID = 32_767  # characters; a spreadsheet's cell holds no more
_PREVIEW_ROWS = 50


@dataclass(frozen=True, eq=False)
class Account:
    """rows_read = edges + rows_merged + all of rows_dropped. Empty lines are not rows."""

    edges: int  # or whatever else `unit` says that the rows became
    rows_merged: int = 0
    dropped: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=[ROW, REASON]))
    steps: tuple[str, ...] = ()  # what was done to the file's own rows before they were counted
    unit: str = "edges"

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
            f"{self.rows_read:,} rows read = {self.edges:,} {self.unit} + {self.rows_merged:,} "
            f"merged repeats + {len(self.dropped):,} dropped"
        )


@dataclass(eq=False, repr=False)
class Reading:
    """Filled in as the file is read, so that it also tells how far a refused file got."""

    kind: str  # a key of ROLES_OF
    name: str
    options: DataOptions  # the file's own
    table: Table = field(default_factory=lambda: Table("", pd.DataFrame()))
    preview: pd.DataFrame | None = None  # the first rows, before any were split or filled
    roles: dict[str, str] = field(default_factory=dict)  # each role's column
    settled: dict[str, str] = field(default_factory=dict)  # other options that were worked out
    notes: list[str] = field(default_factory=list)
    account: Account | None = None
    error: InputError | None = None
    _reasons: dict[str, bool] = field(default_factory=dict)  # and whether the caller asked for it

    @property
    def columns(self) -> list[str]:
        return [] if self.preview is None else list(self.preview.columns)

    @property
    def choices(self) -> dict[str, str]:
        """How the file was read, by the names of the options that would change it."""
        columns = {f"{role}_column": name for role, name in self.roles.items()}
        return {} if self.preview is None else self.table.layout | columns | self.settled

    @property
    def changes(self) -> list[str]:
        """What was done to the rows, other than by the caller's own filters."""
        account = self.account or Account(0)
        where = "" if self.kind == "data" else f" of {self.name}"
        unasked = {why: n for why, n in account.rows_dropped.items() if not self._reasons[why]}
        dropped = (f"{count:,} row(s){where} dropped: {why}." for why, count in unasked.items())
        return [reworded(change, self.kind) for change in (*account.steps, *dropped)]

    @property
    def worded_notes(self) -> list[str]:
        """The notes, with options as they are typed for this kind of file."""
        return [reworded(each, self.kind) for each in self.notes]

    def warn(self, changes_only: bool = False) -> None:
        """Tell a caller in Python, who has no page to look at."""
        for text in self.changes if changes_only else self.changes + self.worded_notes:
            note(text)

    def begin(self, table: Table) -> None:
        self.name, self.table = table.name, table
        self.preview = table.sample.head(_PREVIEW_ROWS)
        self.notes += table.notes
        if table.rows.empty and self.kind != "filter":
            raise InputError(f"{table.name} has no rows of data.")

    def doubt(self, question: str, option: str = "doubts", *answers: str) -> None:
        """Stop with this question, or note it if the caller takes the file as it is."""
        doubt = Doubt(question, option, answers)
        if self.options.doubts == "ask":
            raise doubt
        self.notes.append(doubt.with_answers)

    def ids(self, role: str) -> pd.Categorical:
        ids = self.table.labels(self.roles[role])
        if len(long := ids.categories[ids.categories.str.len() > LONGEST_ID]):
            line = self.table.rows.index[np.argmax(ids == long[0])]
            raise InputError(
                f"The {role} on line {line:,} of {self.name} has {len(long[0]):,} characters, and "
                f"the limit is {LONGEST_ID:,}. Check the column, and look for a stray quote."
            )
        return ids

    @cached_property
    def kept(self) -> Mask:
        """The rows that are still in. Use it only once the table has its final shape."""
        return np.ones(len(self.table.rows), bool)

    @cached_property
    def _dropped_for(self) -> Indices:
        return np.full(len(self.table.rows), -1, np.int16)

    def skip_empty(self, suspects: Mask) -> None:
        """An empty line is not a row. Only the suspects are looked at."""
        if suspects.any():
            self.kept[suspects] = has_text(self.table.rows[suspects])

    def drop(self, rows: Mask | Indices | pd.Series, reason: str, asked: bool = False) -> None:
        """A row is dropped for the first reason that applies to it."""
        marked = np.zeros_like(self.kept)
        marked[np.asarray(rows)] = True
        self._reasons.setdefault(reason, asked)
        self._dropped_for[marked & self.kept] = list(self._reasons).index(reason)
        self.kept[marked] = False

    def drop_faulty(self) -> None:
        for reason, numbers in self.table.faults.items():
            self.drop(self.table.rows.index.isin(numbers), reason)

    def drop_by_rules(self) -> None:
        for option in RULES:
            for wanted, values in self.options.rules(option):
                name = self.table.require(wanted)
                found = has_value(self.table.rows[name], values)
                shown = " or ".join(f'"{value}"' for value in values)
                if option == "keep":
                    self.drop(~found, f"{name} is not {shown}", asked=True)
                else:
                    self.drop(found, f"{name} is {shown}", asked=True)
                if not found.any():
                    seen = some_of(self.table.sample[name].dropna().unique(), 8)
                    self.notes.append(f"No row has {shown} in {name}, whose values include {seen}.")

    def finish(self, count: int, unit: str = "edges") -> Account:
        """The rows that were kept became `count` things. The rest of them were repeats."""
        at = np.flatnonzero(self._dropped_for >= 0)
        rows = self.table.rows.iloc[at if len(at) else slice(0)]  # any take copies Arrow's columns
        why = pd.Categorical.from_codes(self._dropped_for[at], list(self._reasons))
        front = pd.DataFrame({ROW: rows.index, REASON: why})
        dropped = pd.concat([front, rows.reset_index(drop=True)], axis="columns")
        dropped.columns = distinct_names(dropped.columns)
        self.account = Account(count, int(self.kept.sum()) - count, dropped, self.table.steps, unit)
        return self.account

    @contextmanager
    def under_way(self) -> Iterator["Reading"]:
        """Record a refusal and word it for the caller. Afterwards, let go of the rows."""
        try:
            with limits.bounded(self.name):
                yield self
        except InputError as error:
            self.error = copy(error)  # without its traceback, which holds the whole table
            if self.kind == "data":
                raise
            if isinstance(error, ChoiceNeeded):
                raise error.about(self.kind) from None
            raise InputError(reworded(str(error), self.kind)) from None
        finally:
            self.table = replace(self.table, rows=pd.DataFrame(), items=None)
            for name in ("kept", "_dropped_for"):
                vars(self).pop(name, None)
