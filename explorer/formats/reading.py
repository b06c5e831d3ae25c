"""The record of reading one file: its table, its columns' roles, and what became of its rows."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from explorer.errors import InputError, note
from explorer.formats.options import KINDS, NO_COLUMN, RULES, DataOptions, Doubt, Kind, reworded
from explorer.formats.table import Table, distinct_names
from explorer.formats.values import Mask
from explorer.graph.ids import Indices, counted

REASON, ROW = "why dropped", "row"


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

    def examples(self) -> pd.DataFrame:
        """The first three dropped rows for each reason."""
        first = self.dropped.groupby(REASON, observed=True).head(3)
        return first.sort_values(REASON, kind="stable")

    def __str__(self) -> str:
        return (
            f"{self.rows_read:,} rows read = {self.edges:,} {self.unit} + {self.rows_merged:,} "
            f"merged repeats + {len(self.dropped):,} dropped"
        )


@dataclass(eq=False, repr=False)
class Reading:
    """It is filled in as the file is read, so it also tells how far a refused file got."""

    kind: str  # a key of KINDS
    options: DataOptions  # the file's own
    known: pd.Index = field(default_factory=lambda: pd.Index([], dtype="str"))  # the graph's ids
    expects_lists: bool = False  # it goes with adjacency lists, so it is likely to hold them too
    table: Table = field(default_factory=lambda: Table("", pd.DataFrame()))
    name: str = ""
    preview: pd.DataFrame | None = None  # the first rows, before any were split or filled
    roles: dict[str, str] = field(default_factory=dict)  # each role's column
    worked_out: dict[str, str] = field(default_factory=dict)  # values of the other options
    notes: list[str] = field(default_factory=list)
    account: Account | None = None
    error: InputError | None = None
    _reasons: dict[str, bool] = field(default_factory=dict)  # and whether the caller asked for it

    @property
    def declared(self) -> Kind:
        return KINDS[self.kind]

    @property
    def columns(self) -> list[str]:
        return [] if self.preview is None else list(self.preview.columns)

    @property
    def choices(self) -> dict[str, str]:
        """How the file was read, by the names of the options that would change it."""
        roles = [role for role in self.declared.roles if role in self.roles]
        return self.worked_out | {f"{role}_column": self.roles[role] for role in roles}

    @property
    def changes(self) -> list[str]:
        """What was done to the rows, other than by the caller's own filters."""
        account = self.account or Account(0)
        where = "" if self.kind == "data" else f" of {self.name}"
        unasked = {why: n for why, n in account.rows_dropped.items() if not self._reasons[why]}
        dropped = (f"{counted(n, 'row')}{where} dropped: {why}." for why, n in unasked.items())
        return [reworded(change, self.kind) for change in (*account.steps, *dropped)]

    @property
    def worded_notes(self) -> list[str]:
        """The notes, with options as they are typed for this kind of file."""
        return [reworded(each, self.kind) for each in self.notes]

    def warn(self) -> None:
        """Tell a caller in Python, who has no page to look at."""
        for text in self.changes + self.worded_notes:
            note(text)

    def doubt(self, question: str, option: str = "doubts", *answers: str) -> None:
        """Stop with this question, or note it if the caller takes the file as it is."""
        doubt = Doubt(question, option, answers)
        if self.options.doubts == "ask":
            raise doubt
        self.notes.append(doubt.with_answers)

    def ignore_absent(self, *names: str, instead: str | None = None) -> None:
        """Set these options aside where they name a column of another file that shares them."""
        changes: dict[str, Any] = {}
        find = self.table.find
        for name in names:
            given = getattr(self.options, name)
            if name in RULES:
                changes[name] = [r for r in given if "=" not in r or find(r.split("=")[0])]
            elif given not in (None, NO_COLUMN, "all") and not find(given):
                changes[name] = instead
        self.options = replace(self.options, **changes)

    @cached_property
    def kept(self) -> Mask:
        """The rows that are still in. Use it only once the table has its final shape."""
        return np.ones(len(self.table.rows), bool)

    @cached_property
    def _dropped_for(self) -> Indices:
        return np.full(len(self.table.rows), -1, np.int16)

    def drop(self, rows: Mask | Indices | pd.Series, reason: str, asked: bool = False) -> None:
        """A row is dropped for the first reason that applies to it."""
        marked = np.zeros_like(self.kept)
        marked[np.asarray(rows)] = True
        self._reasons.setdefault(reason, asked)
        self._dropped_for[marked & self.kept] = list(self._reasons).index(reason)
        self.kept[marked] = False

    def finish(self, count: int) -> Account:
        """The rows that were kept became `count` things. The rest of them were repeats."""
        at = np.flatnonzero(self._dropped_for >= 0)
        rows = self.table.rows.iloc[at if len(at) else slice(0)]  # any take copies Arrow's columns
        why = pd.Categorical.from_codes(self._dropped_for[at], list(self._reasons))
        front = pd.DataFrame({ROW: rows.index, REASON: why})
        dropped = pd.concat([front, rows.reset_index(drop=True)], axis="columns")
        dropped.columns = distinct_names(dropped.columns)
        merged = int(self.kept.sum()) - count
        self.account = Account(count, merged, dropped, self.table.steps, self.declared.unit)
        return self.account

    def release(self) -> None:
        """Let go of the rows, which may take far more memory than the graph."""
        self.table = Table(self.name, pd.DataFrame())
        for name in ("kept", "_dropped_for"):
            vars(self).pop(name, None)
