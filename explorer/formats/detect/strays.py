"""Rows that a report adds to its data: totals, footers, and stand-ins for a missing name."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from explorer.formats.detect.times import DATE
from explorer.formats.detect.values import NUMBER, Mask, as_text
from explorer.formats.table import TELLING_COLUMNS, Table
from explorer.graph.ids import Indices

_TOTAL = r"(totals?|sum|summe|gesamt(summe|ergebnis)?|ergebnis|totaal|totale)"
TOTAL = rf"(?i)(grand |sub[- ]?|sous-|zwischen)?{_TOTAL}( général)?:?"
_SURELY_TOTAL = r"(?i)(grand|sub|sous|zwischen|gesamt).*|.*[:l] général|.*:"
_TOTAL_OF = rf"(?i)^(?:(?:sub-?)?{_TOTAL}(?: for| of| für)?:? )| (?:sub-?)?{_TOTAL}:?$"
_BLANK = r"(?i)[(<\[](blank|empty|none|null|not set|unknown|leer|vide|en blanco|vazio)[)>\]]"
_NO_ONE = (
    r"(?i)[(<\[]?((guest|anonymous|walk[- ]?in|unknown|deleted)( (user|customer|checkout))?"
    r"|cash (customer|sale)|no customer|gast|gastkunde|laufkunde|anonym|invité|invitado)[)>\]]?"
    r"|[-–—?]+"
)
_FOOTER = (
    r"(?i)\W*((printed|generated|exported|created|downloaded|gedruckt|erstellt)\b|page \d|seite \d"
    r"|(report|run|print|export) (date|time|generated|run)|end of (report|file)|copyright|©"
    r"|confidential|\d+ (rows?|records?)\b|(row|record) count|(applied )?filters?\b|source:"
    r"|total\b|\w+ed (by|on|at)\b|.*:$)"
)
_PAGE = r"(?i)(page|seite|página) \d+( ?(of|von|de|/) ?\d+)?"
_MOST_FOOTER_ROWS = 10


def stray_rows(
    table: Table, users: pd.Categorical, items: pd.Categorical, empty: Mask
) -> Iterator[tuple[str, Mask | Indices]]:
    """Each reason for dropping rows, with those rows."""
    yield "a totals row", _last_total(table.rows, empty)
    if table.format not in ("adjacency", "baskets", "matrix"):
        yield "a totals row", _user_totals(users, items)
        yield "a totals row", _item_totals(users, items)
        yield "a footer", _footer(table, users, items, empty)
        if len(pages := _matching(users, _PAGE)) > 1 and len(pages) <= len(users) / 3:
            yield "a footer", users.isin(pages)
    for kind, ids, pattern in (
        ("user", users, _NO_ONE),
        ("user", users, _BLANK),
        ("item", items, _BLANK),
    ):
        for label in _matching(ids, pattern):
            yield f'"{label}" is not one {kind}', ids == label


def _matching(ids: pd.Categorical, pattern: str) -> pd.Index:
    return ids.categories[ids.categories.str.fullmatch(pattern)]


def _last_total(rows: pd.DataFrame, empty: Mask) -> Indices:
    """One of the last rows: a word such as "Total" that is found nowhere above, then figures."""
    last = np.flatnonzero(~empty)[-3:]
    for position in last[::-1]:
        cells = as_text(rows.iloc[position].astype(object)).dropna()
        if (
            len(cells)
            and re.fullmatch(TOTAL, cells.iloc[0])
            and cells[1:].str.contains(r"\d").all()
        ):
            column = rows[cells.index[0]]
            if (column == column.iloc[position]).sum() == 1:
                return np.array([position])
    return last[:0]


def _user_totals(users: pd.Categorical, items: pd.Categorical) -> Mask | Indices:
    """Such as "Subtotal", "Ana Total", or "Total" beside a count. A firm may be called Total."""
    labels = users.categories[users.categories.str.contains(r"(?i)tota|sum|gesamt|ergebnis")]
    if labels.empty:
        return np.arange(0)
    whose = labels.str.replace(_TOTAL_OF, "", regex=True)
    bare = labels[labels.str.fullmatch(TOTAL)]
    sure = [
        *labels[(whose != labels) & whose.isin(users.categories)],
        *bare[bare.str.fullmatch(_SURELY_TOTAL)],
    ]
    found = users.isin(sure)
    for label in bare:
        own = users == label
        beside = pd.Series(items[own].dropna(), dtype="str")
        are_figures = beside.str.fullmatch(rf"{NUMBER}( \w+)?").all()
        are_items = beside.isin(items[~own].dropna().unique()).all() and len(beside) > 0
        if are_figures and not (are_items and (beside.str.len() > 3).all()):
            found |= own
    return found


def _item_totals(users: pd.Categorical, items: pd.Categorical) -> Mask | Indices:
    """Such rows close most users' runs of rows. A book called Sum does not."""
    if (labels := _matching(items, TOTAL)).empty:
        return np.arange(0)
    found = items.isin(labels)
    is_last = np.append(users.codes[1:] != users.codes[:-1], True)
    closes = (is_last | (users.codes < 0))[found].all()
    if closes and found.sum() > max(1, len(users.categories) / 2):
        return found
    return items.isin(labels[labels.str.fullmatch(_SURELY_TOTAL)])


def _footer(table: Table, users: pd.Categorical, items: pd.Categorical, empty: Mask) -> Indices:
    """The last rows, for as long as they share no id with the rest and do not look like them."""
    filled = np.flatnonzero(~empty)
    tail, found = filled[-min(_MOST_FOOTER_ROWS, len(filled) // 2 + 1) :], list[int]()
    for position in tail[::-1]:
        ids = [(side.codes, side.codes[position]) for side in (users, items)]
        if any(code >= 0 and (codes[:position] == code).any() for codes, code in ids):
            break
        cells = as_text(table.rows.iloc[position, :TELLING_COLUMNS].astype(object))
        sample = table.sample.iloc[:, :TELLING_COLUMNS]
        above = sample[sample.index < table.rows.index[tail[0]]]
        above = above if len(above) else sample.head(1)
        has_gaps = bool((cells.isna() & above.notna().all()).any())
        words = cells.dropna().str.match(_FOOTER).head(1).any() and len(filled) > 1
        is_dated = items.codes[position] >= 0 and re.fullmatch(DATE, items[position])
        gaps_above = np.flatnonzero(empty[filled[0] : position]) + filled[0]
        set_off = len(gaps_above) > 0 and gaps_above[0] >= tail[0]
        changes_kind = (above.apply(_are_numbers) & ~cells.fillna("0").str.fullmatch(NUMBER)).any()
        if sum(map(bool, (words, set_off, has_gaps or changes_kind or is_dated))) > 1:
            found.append(position)
        elif items.codes[position] >= 0:
            break
    return np.array(found, int)


def _are_numbers(column: pd.Series) -> bool:
    return bool(column.count() and column.dropna().str.fullmatch(NUMBER).all())
