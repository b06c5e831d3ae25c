"""Rows that a report adds to its data, and ids that may not be what their author meant."""

import re

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.detect.names import role_of
from explorer.formats.detect.times import DATE
from explorer.formats.detect.values import NUMBER, Mask, as_text
from explorer.formats.options import NO_COLUMN
from explorer.formats.reading import Reading
from explorer.formats.table import TELLING_COLUMNS, Table
from explorer.graph.ids import Indices

GAPS = ["NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", r"\N"]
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
_MOST_HEADERS = 20_000
_INVISIBLE = "[\u00ad\u200b-\u200f\u202a-\u202e\u2060]"
_ODD_IDS = {
    "|".join(
        map(re.escape, GAPS)
    ): '"{}" was read as one {}. If it marks a missing id, use --drop.',
    r"\d[.,]\d+[eE]\+\d\d": 'A spreadsheet may have rounded ids such as "{}", and merged {}s.',
    r"[\[{].*,.*[\]}]": '"{}" was read as one {}. If it is a list, use --item-separator.',
}


def drop_strays(reading: Reading, users: pd.Categorical, items: pd.Categorical) -> None:
    """Totals, footers, repeated headers and broken rows. The two columns of ids may be any."""
    table, empty = reading.table, ~reading.kept
    if not table.exact and NO_COLUMN not in reading.options.drop:
        reading.drop(_last_total(table.rows, empty), "a totals row")
        if table.has_own_columns:
            reading.drop(_user_totals(users, items), "a totals row")
            reading.drop(_item_totals(users, items), "a totals row")
            reading.drop(_footer(table, users, items, empty), "a footer")
            if 1 < len(pages := _matching(users, _PAGE)) <= len(users) / 3:
                reading.drop(users.isin(pages), "a footer")
    reading.drop_faulty()
    reading.drop(_repeated_headers(reading, users, items), "the header again")


def drop_stand_ins(reading: Reading, users: pd.Categorical, items: pd.Categorical) -> None:
    """Such as "Guest" or "(blank)". In a column that the caller named, they only get a note."""
    if reading.table.exact or NO_COLUMN in reading.options.drop:
        return
    for role, ids, pattern in (("user", users, f"{_NO_ONE}|{_BLANK[4:]}"), ("item", items, _BLANK)):
        for label in _matching(ids, pattern):
            rows = ids == label
            # All of a shop's guests together are busier than one customer of that name would be.
            is_name = label == "Gast" and rows.sum() <= ids[~rows].value_counts().max()
            if is_name or reading.options.column(role):
                reading.notes.append(
                    f'"{label}" was read as one {role}. If it stands for none, use '
                    f'--drop "{reading.roles[role]}={label}".'
                )
            else:
                reading.drop(rows, f'"{label}" is not one {role}')


def note_odd_ids(reading: Reading, ids: pd.Index, role: str) -> None:
    if ids.str.isdecimal().all():
        return
    for pattern, message in _ODD_IDS.items():
        if len(odd := ids[ids.str.fullmatch(pattern)]):
            reading.notes.append(message.format(odd[0][:60], role))
    plain = ids.str.lower().str.removesuffix(".0")
    if not plain.str.isascii().all():
        plain = plain.str.normalize("NFKC").str.replace("’", "'")
        plain = plain.str.replace(_INVISIBLE, "", regex=True)
    if len(twins := ids[plain.duplicated()]):
        first = ids[plain == plain[ids.get_loc(twins[0])]][0]
        reading.notes.append(
            f'"{first}" and "{twins[0]}" are written differently, so they are two {role}s.'
        )


def _repeated_headers(reading: Reading, users: pd.Categorical, items: pd.Categorical) -> Indices:
    """Joined files leave their headers among the rows. One in another order is refused."""
    table = reading.table
    names = {name.lower() for name in table.columns}
    names |= {role + ending for role in ("user", "item") for ending in ("", "id", "_id", " id")}
    named = [
        ids.isin(ids.categories[ids.categories.str.lower().isin(names)]) for ids in (users, items)
    ]
    found = []
    for position in np.flatnonzero(named[0] & named[1])[:_MOST_HEADERS]:
        cells = as_text(table.rows.iloc[position].astype(object)).dropna()
        if all(
            cell.lower() == name.lower() or role_of(cell) == (role_of(name) or role)
            for role, name in reading.roles.items()
            if (cell := cells.get(name))
        ):
            found.append(position)
        elif cells.is_unique and cells.str.lower().isin(names).all():
            raise InputError(
                f"Line {cells.name:,} of {table.name} is a second header, with the columns in "
                f'another order ("{", ".join(cells)}"). Give every part of the file the same order.'
            )
    return np.array(found, int)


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
