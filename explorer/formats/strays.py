"""Rows that a report adds to its data, and ids that may not be what their author meant."""

import re

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.names import role_of
from explorer.formats.options import NO_COLUMN
from explorer.formats.reading import Reading
from explorer.formats.table import SAMPLE_COLUMNS, Table
from explorer.formats.values import DATE, NUMBER, Mask, as_text
from explorer.graph.ids import Indices, are_in

GAPS = ["NA", "N/A", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None", r"\N"]
_TOTAL = r"(totals?|sum|summe|gesamt(summe|ergebnis)?|ergebnis|totaal|totale)"
TOTAL = rf"(?i)(grand |sub[- ]?|sous-|zwischen)?{_TOTAL}( général)?:?"
_SURELY_TOTAL = r"(?i)(grand|sub|sous|zwischen|gesamt).*|.* général|.*:"
_TOTAL_OF = rf"(?i)^(?:(?:sub-?)?{_TOTAL}(?: for| of| für)?:? )| (?:sub-?)?{_TOTAL}:?$"
_BLANK = r"[(<\[](blank|empty|none|null|not set|unknown|leer|vide|en blanco|vazio)[)>\]]"
_NO_ONE = (
    r"[(<\[]?((guest|anonymous|walk[- ]?in|unknown|deleted)( (user|customer|checkout))?"
    r"|cash (customer|sale)|no customer|gast|gastkunde|laufkunde|anonym|invité|invitado)[)>\]]?"
    rf"|[-–—?]+|{_BLANK}"
)
_FOOTER = (
    r"(?i)\W*((printed|generated|exported|created|downloaded|gedruckt|erstellt)\b|page \d|seite \d"
    r"|(report|run|print|export) (date|time|generated|run)|end of (report|file)|copyright|©"
    r"|confidential|\d+ (rows?|records?)\b|(row|record) count|(applied )?filters?\b|source:"
    r"|total\b|\w+ed (by|on|at)\b|.*:$)"
)
_PAGE = r"(?i)(page|seite|página) \d+( ?(of|von|de|/) ?\d+)?"
_ODD_IDS = {
    "|".join(map(re.escape, GAPS)): '"{}" was read as one {}. If it marks a gap, use --drop.',
    r"\d[.,]\d+[eE]\+\d\d": 'A spreadsheet may have rounded ids such as "{}", and merged {}s.',
    r"[\[{].*,.*[\]}]": '"{}" was read as one {}. If it is a list, use --item-separator.',
}
_MOST_FOOTER_ROWS = 10
_MOST_HEADERS = 20_000


def drop_strays(reading: Reading, users: pd.Categorical, items: pd.Categorical) -> None:
    """Totals, footers, guests, repeated headers and broken rows. The two columns may be any ids."""
    table, filled = reading.table, np.flatnonzero(reading.kept)
    tidies = not table.exact and NO_COLUMN not in reading.options.drop
    if tidies and table.format != "matrix":
        reading.drop(_last_total(table, filled), "a totals row")
    if tidies and table.has_own_columns:
        reading.drop(_subtotals(users, items), "a totals row")
        reading.drop(_footer(table, users, items, filled), "a footer")
        if 1 < len(pages := _matching(users, _PAGE)) <= len(users) / 3:
            reading.drop(users.isin(pages), "a footer")
    if table.faulty:
        reading.drop(table.rows.index.isin(table.faulty), table.fault)
    reading.drop(_repeated_headers(reading, users, items), "the header again")
    for role, ids in zip(reading.declared.ids, (users, items), strict=True):
        stand_ins = _matching(ids, f"(?i){_BLANK if role in ('item', 'tag') else _NO_ONE}")
        for label in stand_ins[~are_in(stand_ins, reading.known)] if tidies else ():
            rows = ids == label
            # All of a shop's guests together are busier than one customer of that name would be.
            is_name = label == "Gast" and rows.sum() <= ids[~rows].value_counts().max()
            if is_name or reading.options.column(role):
                advice = f'If it stands for none, use --drop "{reading.roles[role]}={label}".'
                reading.notes.append(f'"{label}" was read as one {role}. {advice}')
            else:
                reading.drop(rows, f'"{label}" is not one {role}')


def note_odd_ids(reading: Reading, ids: pd.Index, role: str) -> None:
    if ids.str.isdecimal().all():
        return
    for pattern, message in _ODD_IDS.items():
        if len(odd := ids[ids.str.fullmatch(pattern)]):
            reading.notes.append(message.format(odd[0][:60], role))
    plain = ids.str.lower().str.removesuffix(".0")
    if len(twins := plain[plain.duplicated()]):
        one, other, *_ = ids[plain == twins[0]]
        reading.notes.append(f'"{one}" and "{other}" differ, so they are two {role}s.')


def _matching(ids: pd.Categorical, pattern: str) -> pd.Index:
    return ids.categories[ids.categories.str.fullmatch(pattern)]


def _cells(table: Table, position: int) -> pd.Series:
    return as_text(table.rows.iloc[position].head(SAMPLE_COLUMNS).astype(object))


def _repeated_headers(reading: Reading, users: pd.Categorical, items: pd.Categorical) -> Indices:
    """Joined files leave their headers among the rows. One in another order is refused."""
    table, found = reading.table, []
    names = {name.lower() for name in table.columns}
    names |= {role + end for role in reading.declared.ids for end in ("", "id", "_id", " id")}
    one, other = (ids.categories.str.lower().isin(names) for ids in (users, items))
    one, other = np.append(one, False)[users.codes], np.append(other, False)[items.codes]
    for position in np.flatnonzero(one & other)[:_MOST_HEADERS]:
        cells = _cells(table, position).dropna()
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


def _last_total(table: Table, filled: Indices) -> Indices:
    """One of the last rows: a word such as "Total" that is found nowhere above, then figures."""
    for position in filled[-3:][::-1]:
        cells = _cells(table, position).dropna()
        if cells[:1].str.fullmatch(TOTAL).any() and cells[1:].str.contains(r"\d").all():
            column = table.rows[cells.index[0]]
            if (column == column.iloc[position]).sum() == 1:
                return np.array([position])
    return filled[:0]


def _subtotals(users: pd.Categorical, items: pd.Categorical) -> Mask:
    """Such as "Subtotal" or "Ana Total". But a firm may be called Total, and a book Sum."""
    labels = users.categories[users.categories.str.contains("(?i)tota|sum|gesamt|ergebnis")]
    whose = labels.str.replace(_TOTAL_OF, "", regex=True)
    sure = list(labels[(whose != labels) & are_in(whose, users.categories)])
    for label in labels[labels.str.fullmatch(TOTAL)]:
        own = users == label
        beside = pd.Series(items[own].dropna(), dtype="str")
        is_item = beside.isin(items[~own].dropna().unique()) & (beside.str.len() > 3)
        are_items = len(beside) > 0 and is_item.all()
        are_figures = beside.str.fullmatch(rf"{NUMBER}( \w+)?").all()
        if re.fullmatch(_SURELY_TOTAL, label) or (are_figures and not are_items):
            sure.append(label)
    found = users.isin(sure) if sure else np.zeros(len(users), bool)
    if len(labels := _matching(items, TOTAL)):
        rows = items.isin(labels)
        closes_run = np.append(users.codes[1:] != users.codes[:-1], True) | (users.codes < 0)
        if not (closes_run[rows].all() and rows.sum() > max(1, len(users.categories) / 2)):
            rows = items.isin(labels[labels.str.fullmatch(_SURELY_TOTAL)])
        found |= rows
    return found


def _footer(table: Table, users: pd.Categorical, items: pd.Categorical, filled: Indices) -> Indices:
    """The last rows, for as long as they share no id with the rest and do not look like them."""
    tail, found = filled[-min(_MOST_FOOTER_ROWS, len(filled) // 2 + 1) :], list[int]()
    for at in tail[::-1] if len(filled) > 1 else ():
        if any(ids.codes[at] >= 0 and ids.codes[at] in ids.codes[:at] for ids in (users, items)):
            break
        cells, first = _cells(table, at), _cells(table, filled[0])
        has_gaps = (cells.isna() & first.notna()).any()
        changes_kind = (first.str.fullmatch(NUMBER) > cells.fillna("0").str.fullmatch(NUMBER)).any()
        is_dated = items.codes[at] >= 0 and bool(re.fullmatch(DATE, items[at]))
        gaps = filled[1:][np.diff(filled) > 1]  # the rows that follow an empty line
        is_set_off = len(gaps) > 0 and tail[0] < gaps[0] <= at
        has_words = cells.dropna().head(1).str.match(_FOOTER).any()
        if sum([has_words, is_set_off, has_gaps or changes_kind or is_dated]) > 1:
            found.append(at)
        elif items.codes[at] >= 0:
            break
    return np.array(found, int)
