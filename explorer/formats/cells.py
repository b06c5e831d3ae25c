"""Cells that hold several ids are split, and blanks that continue an order are filled."""

import csv
import re
from itertools import product

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from explorer.formats.grids import LISTS
from explorer.formats.names import named
from explorer.formats.options import ALL_ROWS, NO_COLUMN
from explorer.formats.reading import Reading
from explorer.formats.table import has_text
from explorer.formats.values import NUMBER, Mask, as_text, mostly
from explorer.graph import limits
from explorer.graph.ids import are_in, counted, find

MARKS = {"pipe": "|", "semicolon": ";", "newline": "\n", "tab": "\t", "comma": ","}
MARKS |= {"slash": " / ", "space": " "}
_LIST = r"(?s)\[.*\]|\{.*\}"  # as Python, JSON and PostgreSQL write one
_SCORED = r"[\[(]([^,()\[\]]+), *[-+\d.e]+ *[\])]"  # as in "[(7, 0.9), (3, 0.8)]"
_TIMES = r"^\d+ ?[x×] | [x×] ?\d+$"  # as in "2 x Mug"
_FILL_EVIDENCE_ROWS = 20_000


def parts_of(cells: pd.Series, mark: str) -> pd.Series:
    """What stands between the marks of each cell, indexed by the position of that cell."""
    if mostly(cells.head(1000), r"\[ *[\[(].*"):
        cells = cells.str.replace(_SCORED, r"\1", regex=True)
    if _are_bracketed(cells):
        lists = pa.array([_listed(cell, mark) for cell in cells.fillna("[]")], LISTS)
    else:
        lists = compute.split_pattern(pa.array(cells.fillna("")), mark)
    parts = as_text(compute.list_flatten(lists).to_pandas())
    parts = parts.set_axis(np.asarray(compute.list_parent_indices(lists))).dropna()
    parts = parts.str.replace(r'^"(.+)"$', r"\1", regex=True)
    are_counted = parts.head(1000).str.contains(_TIMES).all()
    return parts.str.replace(_TIMES, "", regex=True) if are_counted else parts


def _are_bracketed(cells: pd.Series) -> bool:
    return bool(cells.dropna().head(1000).str.fullmatch(_LIST).mean() > 0.5)


def _listed(cell: str, mark: str) -> list[str]:
    if not re.fullmatch(_LIST, cell):
        return [cell]
    inner = " ".join(cell[1:-1].splitlines()).strip()
    quote = "'" if inner.startswith("'") else '"'
    if quote not in inner or len(mark) > 1 or len(inner) > csv.field_size_limit():
        return inner.split(mark)
    return next(csv.reader([inner], delimiter=mark, quotechar=quote, skipinitialspace=True))


def split_cells(reading: Reading) -> None:
    """Split at the caller's mark, or else at one that is found, unless the column was named."""
    table, roles, role = reading.table, reading.roles, reading.declared.ids[-1]
    name, word = roles[role], reading.options.item_separator
    is_tidy = table.exact or table.format in ("adjacency", "matrix") or reading.kind == "items"
    if word is None and not is_tidy:
        word = _find_mark(reading, role)
        if word and reading.options.column(role) and role != "tag":
            reading.notes.append(
                f'Some cells of "{name}" look like several {role}s, but each was read as one. '
                f"To split them, use --item-separator {word}."
            )
            return
    if word in (None, NO_COLUMN):
        return
    cells, mark = as_text(table.rows[name]), MARKS.get(word, word)
    total = len(cells) + int(cells.str.count(re.escape(mark)).sum())
    limits.check(table.name, rows=total, memory=total * (100 + 30 * len(table.columns)))
    is_id = are_in(cells, reading.known)  # such as "Mug, blue", which stays whole
    whole = cells.reset_index(drop=True)[is_id]
    parts = pd.concat([parts_of(cells.mask(is_id), mark), whole]).sort_index(kind="stable")
    parts = parts.to_frame(name)
    for other in roles.keys() - {"user", role, "time", "list"}:  # they may list as many values
        theirs = parts_of(as_text(table.rows[roles[other]]), mark)
        if theirs.index.equals(parts.index):
            parts[roles[other]] = theirs.array
        elif other == "title":  # it is no longer one item's
            del roles["title"]
    counts = np.bincount(parts.index, minlength=len(cells))
    parts = pd.DataFrame(index=range(len(cells))).join(parts)  # a row without any part stays
    rows = table.rows.iloc[parts.index].assign(**{each: parts[each].array for each in parts})
    shown = {sign: word for word, sign in MARKS.items()}.get(mark, f'"{mark}"')
    step = (
        f'"{name}" was split at each {shown} in {counted((counts > 1).sum(), "cell")}, '
        f"into {counts[counts > 1].sum():,} rows."
    )
    reading.table, reading.worked_out["item_separator"] = table.reshaped(rows, step), word


def _find_mark(reading: Reading, role: str) -> str | None:
    if role == "item" and role not in reading.declared.nodes:
        return _mark_between_items(reading)
    cells = reading.table.labels(reading.roles[role]).categories.to_series()
    if role == "tag":
        return mark_between_tags(cells, reading.roles[role])
    cells = cells[find(reading.known, cells) < 0]
    for word, mark in MARKS.items():  # cells that the graph lacks may be made of several ids
        parts = parts_of(cells[cells.str.contains(f'{re.escape(mark)}|^["[]')], mark)
        are_known = find(reading.known, parts.head(10_000)) >= 0
        is_between_ids = are_known.any() or not reading.known.str.contains(mark, regex=False).any()
        is_split = mark != " " and is_between_ids and parts.index.has_duplicates
        if is_split or are_known.sum() > 0.4 * len(are_known):
            return word
    return None


def mark_between_tags(cells: pd.Series, column: str) -> str | None:
    """A few commas among free-form tags are part of them, as they are in "Austen, Jane"."""
    if cells.str.contains("|", regex=False).any():
        return "pipe"
    if cells.str.fullmatch(r"(#\S+ *)+").all() and cells.str.contains(" ").any():
        return "space"
    for word in ("semicolon", "comma") if not re.search("(?i)author|brand", column) else ():
        marked = cells.str.contains(MARKS[word], regex=False)
        if marked.mean() >= 0.1 or parts_of(cells[marked], MARKS[word]).isin(cells).mean() > 0.7:
            return word
    return "comma" if _are_bracketed(cells) else None


def _mark_between_items(reading: Reading) -> str | None:
    """Items in a list recur at any place in it. The halves of "Mug, blue" keep their places."""
    table, roles, name = reading.table, reading.roles, reading.roles["item"]
    owners = [roles[role] for role in ("user", "list") if role in roles]
    sample = table.head([name, *owners]).dropna(subset=name)
    sample = sample[~sample.index.isin(table.faulty)]  # their last cell holds the surplus fields
    cells = sample[name].drop_duplicates()
    if cells.str.isalnum().all() or "rank" in roles:
        return None
    are_lists = _are_bracketed(cells) and not cells.str.contains("['\"]:").any()
    if are_lists and cells.str.contains(r",|\d\s+\d|'").any():
        return "comma" if cells.str.contains(",").any() else "space"
    row_each = sample.duplicated(owners).mean() < 0.2
    is_plural = bool(re.search(r"(?i)([^su]s|list)\W*$", name))
    for word, mark in MARKS.items():
        if cells.str.contains(mark, regex=False).mean() < (0.1 if row_each else 0.3):
            continue
        parts = parts_of(cells, mark)
        if (mark == " " and not parts.str.contains(r"\d").all()) or len(parts) <= len(cells):
            continue
        counts = np.bincount(parts.index)[parts.index]
        places = parts.groupby(level=0).cumcount().mask(counts == 1, -1)
        moving = (places.groupby(parts.to_numpy()).transform("nunique") > 1)[counts > 1].mean()
        varies, recur = len(np.unique(counts)) > 1, parts.duplicated().mean() > 0.2
        if row_each and (reading.kind == "lists" or (is_plural and (recur or varies))):
            return word
        if mark == "," and counts.max() == 2 and cells.str.fullmatch(NUMBER).all():
            continue  # a decimal comma
        is_common = parts.index[counts > 1].nunique() > 1
        if moving >= 0.5 and is_common and (row_each or (varies and is_plural)):
            return word
        could_be = row_each and ((varies and counts.max() > 2) or mark not in ", ")
        if moving >= 0.3 or (could_be and (recur or (varies and len(parts) > 1.5 * len(cells)))):
            if reading.options.item_column:
                return word
            example = cells.iloc[parts.index[counts.argmax()]]
            question = f'Is "{example[:80]}" in {table.name} several items, or one (none)?'
            reading.doubt(question, "item_separator", word, NO_COLUMN)
            return None
    return None


def fill_down(reading: Reading) -> None:
    """An order's date and status are left blank on its further rows, just as its customer is."""
    table, roles, within = reading.table, reading.roles, reading.options.fill_down
    ruled = map(table.find, reading.options.ruled_columns)
    names = list(dict.fromkeys(filter(None, [roles["user"], roles.get("time"), *ruled])))
    if within is None and table.has_own_columns and not table.exact:
        within = _group_to_fill(reading, names)
    if within in (None, NO_COLUMN):
        return
    rows, steps = table.rows.copy(deep=False), []
    if within == ALL_ROWS:
        starts, scope = as_text(rows[names[0]]).notna().to_numpy(), ""
    else:
        within = table.require(within)
        starts, scope = _group_starts(rows[within]), f' within each "{within}"'
    is_row = has_text(rows)
    for name in names:
        text = as_text(rows[name])
        filled = text.groupby(starts.cumsum()).ffill().where(is_row)
        if count := filled.count() - text.count():
            rows[name] = filled.array
            steps.append(f'"{name}" had {counted(count, "blank")}, filled from above{scope}.')
    if steps:
        reading.table, reading.worked_out["fill_down"] = table.reshaped(rows, *steps), within


def _group_starts(column: pd.Series) -> Mask:
    """The rows where a new value begins. A blank continues the value above it."""
    return np.diff(pd.factorize(as_text(column).ffill())[0], prepend=-2) != 0


def _group_to_fill(reading: Reading, names: list[str]) -> str | None:
    """The column of the orders that name their user only once, or ALL_ROWS for an outline."""
    table, user, item = reading.table, reading.roles["user"], reading.roles["item"]
    head = table.rows.head(_FILL_EVIDENCE_ROWS)
    text = pd.DataFrame({name: as_text(head[name]) for name in (*names, item)})
    is_row = text[[user, item]].notna().any(axis="columns").to_numpy()
    head, text = head[is_row], text[is_row]
    others = [name for name in table.columns[:60] if name not in reading.roles.values()]
    orders, gappy = named(others, "order"), [n for n in names if 0 < text[n].count() < len(text)]
    for name, other in product(gappy, [*orders, *others]):
        if other != name and _marks_groups(head[other], text[name].notna(), other in orders):
            return other
    is_total = text[user].str.contains("(?i)total|ergebnis") & text[item].isna()
    closes_blanks = (is_total & text[user].shift().isna()).any()
    users, items = text[user][~is_total], text[item][~is_total]
    filled = users.notna().to_numpy()
    if orders or filled.sum() < 2 or not filled[0]:
        return None
    # In an outline, a user is never written twice in a row, and most are followed by blanks.
    is_once = users.dropna().is_unique and (~filled).sum() > 1
    is_followed = (filled[:-1] & ~filled[1:]).sum() >= 0.4 * filled.sum()
    if not (is_once or is_followed) or users.eq(users.shift()).sum() > 0.1 * filled.sum():
        return None
    if closes_blanks or items[filled].isna().all():  # subtotals or headings mark the groups
        return ALL_ROWS
    question = (
        f'{(~filled).mean():.0%} of the rows of {table.name} have a blank "{user}". '
        "Do they belong to the user above them (all), or to no one (none)?"
    )
    reading.doubt(question, "fill_down", ALL_ROWS, NO_COLUMN)
    return None


def _marks_groups(column: pd.Series, filled: pd.Series, is_order: bool) -> bool:
    """Whether the column marks groups of which only the first row is `filled`."""
    keys, starts, is_filled = as_text(column), _group_starts(column), filled.to_numpy()
    groups = starts.cumsum() - 1
    continued = len(np.unique(groups[~is_filled & is_filled[starts][groups]]))
    # A column that is blank wherever the user is, such as their town, says nothing of guests.
    is_key = keys.notna().all() and keys[starts].is_unique and starts[is_filled].all()
    is_key = is_key and not keys.str.contains(r"\d[.,]\d").any()
    return continued > 0 if is_order else bool(is_key and continued > 1)
