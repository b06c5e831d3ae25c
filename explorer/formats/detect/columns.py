"""Deciding which column is the user, the item, the rating and so on."""

import re
from itertools import takewhile

import pandas as pd

from explorer.errors import InputError
from explorer.formats.detect.names import LOOSE_TIME, date_parts, is_order, meaning, words_of
from explorer.formats.detect.times import DATE
from explorer.formats.detect.values import NUMBER, as_text
from explorer.formats.options import EACH_ROW, NO_COLUMN, ROLES, ChoiceNeeded, DataOptions
from explorer.formats.table import HEADING, SAMPLE_ROWS, Table
from explorer.formats.writers import FEATURE_PREFIX, LONE_NODE

Roles = dict[str, str]  # role -> column
Candidate = tuple[tuple[int, int], str]  # a rank, and a column

_PACKED_DATE = r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d"
_UNIX_TIME = r"[1-9]\d{2,3}(\d{3}){2,5}([.,]\d+)?|[1-9]\d{0,2}(\W\d{3}){3,}|\d\.\d+[eE]\+?(0?9|12)"
_SHEET_DAY = r"[345]\d{4}([.,]\d+)?"
_INDEX_NAME = r"|column1|unnamed0\d?|index|level0"
_SMALL_NUMBER = r"-?(\d\d?|100)([.,]\d+)?([eE][-+]?0?[01])?(/\d+)?"
_ACTION = r"(?i)\w*(like|view|click|purchase|buy|cart|add|remove|play|transaction)\w*"
_STRETCH = 50  # rows; picking single rows would copy a whole Arrow column
_REVIEW = {"review", "text", "body", "comment", "helpful"}


def find_column(table: Table, wanted: object) -> str | None:
    """The column with this name, in any letter case, or at this position from 1."""
    text = str(wanted).strip()
    alike = [name for name in table.columns if _plain(name) == _plain(text)]
    if text in table.columns or alike:
        return text if text in table.columns else alike[0]
    if f"column {text}" in table.columns:  # empty columns are left out, and would shift the count
        return f"column {text}"
    in_range = text.isdecimal() and 1 <= int(text) <= len(table.columns)
    return table.columns[int(text) - 1] if in_range else None


def require_column(table: Table, wanted: object) -> str:
    if (found := find_column(table, wanted)) is None:
        names = ", ".join(table.columns[:30])
        raise InputError(f'{table.name} has no column "{wanted}". Its columns are: {names}.')
    return found


def candidates(table: Table, role: str) -> list[Candidate]:
    """The columns whose names suggest this role, surest first, each with its rank."""
    meanings = (
        (meaning(name), name)
        for name in table.columns
        if not name.startswith(FEATURE_PREFIX) or name.endswith(":token")
    )
    found = [(known[1], name) for known, name in meanings if known and known[0] == role]
    return sorted(found, key=lambda candidate: candidate[0])


def index_columns(table: Table) -> list[str]:
    """The row numbers that pandas and R put first, once more each time that they save a file."""

    def is_index(name: str) -> bool:
        return bool(re.fullmatch(_INDEX_NAME, _plain(name))) and _mostly(table.sample[name], NUMBER)

    return list(takewhile(is_index, table.columns)) if table.named else []


def choose_columns(table: Table, options: DataOptions, notes: list[str]) -> Roles:
    """Follow the options, then the names, then the values. Guesses are added to `notes`."""
    wanted = {role: getattr(options, f"{role}_column") for role in ROLES}
    roles = {
        role: require_column(table, choice)
        for role, choice in wanted.items()
        if choice is not None and (choice != NO_COLUMN or role in ("user", "item"))
    }
    if "user" in roles and roles["user"] == roles.get("item"):
        raise InputError(f'"{roles["user"]}" cannot be both the user and the item column.')
    open_roles = [role for role, choice in wanted.items() if choice is None]
    for role in open_roles:
        if column := _by_name(table, role, roles, notes):
            roles[role] = column
    parts = date_parts(table.columns) if "time" in open_roles else {}
    if parts and not ("time" in roles and _holds_times(table.sample[roles["time"]])):
        roles["time"] = parts.get("day", parts["month"])
    if "item" not in roles and "title" in roles and ("user" in roles or len(table.columns) > 2):
        roles["item"] = roles.pop("title")
    if "title" in open_roles and "title" in roles and _is_headline(table, roles):
        del roles["title"]
    if table.named and "user" not in roles and "item" in roles:
        _require_users(table, roles)
    if HEADING in table.columns and "user" not in roles and "item" not in roles:
        question = f"Each block of {table.name} has a heading. Which column is the item?"
        raise ChoiceNeeded(question, "item_column", tuple(table.columns[:2]))
    guessed = _by_values(table, open_roles, roles)
    if guessed:
        said = ", ".join(f'"{column}" as the {role}' for role, column in guessed.items())
        why = "has unfamiliar column names" if table.named else "has no header"
        notes.append(f"{table.name} {why}, so it was read with {said}.")
    if not table.named and len(table.columns) > 2 and _counts_rows(table, guessed.get("user")):
        notes.append(
            f'"{guessed["user"]}" counts the rows, so each user has one edge. If it is an index, '
            "use --user-column 2 --item-column 3."
        )
    roles |= guessed
    if "title" in roles and roles["title"] != roles["item"]:
        sample = table.sample
        if (sample[roles["item"]].isna() & sample[roles["title"]].notna()).any():
            notes.append(
                f'Some rows have a "{roles["title"]}" but no "{roles["item"]}". To keep them, '
                "choose the former with --item-column."
            )
    return {role: roles[role] for role in ROLES if role in roles}


def _by_name(table: Table, role: str, taken: Roles, notes: list[str]) -> str | None:
    found = [
        (rank, name)
        for rank, name in candidates(table, role)
        if name not in taken.values() and (rank[0] < LOOSE_TIME or _holds_dates(table, name))
    ]
    if role == "title":  # a bare "name" beside a user's id may as well be the user's
        found = [(rank, name) for rank, name in found if _plain(name) != "name"]
        if "event" not in _plain(taken.get("item", "event")):  # then that is the kind of event
            found = [(rank, name) for rank, name in found if _plain(name) != "eventname"]
        named_items = [
            c for c in candidates(table, "item") if c[0][1] == 1 and c[1] not in taken.values()
        ]
        stem = _plain(taken.get("item", "?"))
        found += [(rank, name) for rank, name in named_items if stem.startswith(_plain(name))]
    if role == "item":  # an "event" may be a concert, or what was done
        found = [each for each in found if not _holds_actions(table, each[1])]
    if len(found) > 1 and role == "time":  # such as "Paid at", on one row of each order
        filled = {name: _filled(table, name) for _, name in found}
        found = [each for each in found if filled[each[1]] >= 0.9 * max(filled.values())]
    elif role in ("user", "item", "title"):
        found = _without_empty(table, role, found, notes)
    if not found:
        return None
    best, column = found[0]
    if role in ("user", "item"):
        tied = [
            name
            for rank, name in found
            if rank[0] == best[0] and (rank[1] == best[1] or not _same_stem(name, column))
        ]
        if len(tied) > 1 and role == "item" and "user" not in taken:
            _require_users(table, taken | {"item": column})
        if len(tied) > 1:
            tied.sort(key=lambda name: not name.lower().startswith("parent"))
            raise _which(table, role, tied)
        if rivals := [
            name for rank, name in found[1:] if rank[0] < 2 and not _same_stem(name, column)
        ]:
            notes.append(f'"{column}" was taken as the {role}, though "{rivals[0]}" could be too.')
    elif role == "time" and len(found) > 1 and found[1][0] == best:
        notes.append(f'"{column}" was taken as the time, though "{found[1][1]}" could be too.')
    return column


def _filled(table: Table, name: str) -> int:
    """How many of some rows have a value. They come from the whole length of the table."""
    column = table.rows[name]
    starts = range(0, len(column), max(_STRETCH, len(column) * _STRETCH // SAMPLE_ROWS))
    stretches = [column.iloc[start : start + _STRETCH] for start in starts]
    return int(as_text(pd.concat(stretches or [column])).count())


def _without_empty(
    table: Table, role: str, found: list[Candidate], notes: list[str]
) -> list[Candidate]:
    """A shop that sets no SKUs still exports their column. Users may be blank more often."""
    others = candidates(table, "title") if role == "item" else []
    if len(found) + len(others) < 2 or table.exact:
        return found
    filled = {name: _filled(table, name) for _, name in (*found, *others)}
    least = max(filled.values()) * (0.5 if role == "item" else 1e-9)
    if empty := [name for _, name in found if filled[name] < least]:
        notes.append(f'"{empty[0]}" is mostly empty, so it was not taken as the {role}.')
    return [each for each in found if each[1] not in empty]


def _is_headline(table: Table, roles: Roles) -> bool:
    """Whether a bare "title" heads each row's review. An item's own would not vary."""
    if "item" not in roles or len(words_of(roles["title"])) > 1 or table.exact:
        return False
    titles = table.sample.groupby(roles["item"])[roles["title"]].agg(["count", "nunique"])
    varying = titles["nunique"][titles["count"] > 1] > 1
    has_reviews = any(_REVIEW & set(words_of(name)) for name in table.columns)
    if varying.empty:
        return has_reviews
    return bool(varying.mean() > 0.5 and (has_reviews or "rating" in roles or len(varying) > 4))


def _require_users(table: Table, roles: Roles) -> None:
    """Without a name to go by, one unfamiliar column beside items that recur is the users'."""
    free = [name for name in table.columns if name not in (*roles.values(), *index_columns(table))]
    items = table.sample[roles["item"]].dropna()
    lacks = f"{table.name} has no column that names a user"
    if not free or (len(items) > 3 and items.is_unique and len(table.rows) < SAMPLE_ROWS):
        raise InputError(
            f"{lacks}: it looks like a catalogue, or one person's own list. A graph needs many "
            "people's items. Give a catalogue as --items, or name the users with --user-column."
        )
    if orders := [name for name in free if is_order(name)]:
        question = f"{lacks}. Should each order count as one?"
        raise ChoiceNeeded(question, "user_column", tuple(dict.fromkeys([*orders, *free])))


def _by_values(table: Table, open_roles: list[str], taken: Roles) -> Roles:
    """By convention the user comes first, then the item, then a rating and a time."""
    missing = [role for role in ("user", "item") if role not in taken]
    if not missing and table.named:
        return {}
    free = [name for name in table.columns if name not in (*taken.values(), LONE_NODE)]
    indexes = [name for name in index_columns(table) if name in free]
    if free and free[0] == table.columns[0] and _is_row_id(table, free[0]):
        indexes.append(free[0])
    free = [name for name in free if name not in indexes[: max(0, len(free) - len(missing))]]
    ids = [name for name in free if not _mostly(table.sample[name], DATE)]
    if len(ids) < len(missing):
        raise _which(
            table,
            missing[0 if table.named else -1],
            [name for name in table.columns if name not in taken.values()] or table.columns,
        )
    guessed = dict(zip(missing, ids, strict=False))
    for name in free:
        if name in guessed.values():
            continue
        values = table.sample[name]
        role = (
            "time" if _holds_times(values) else "rating" if _mostly(values, _SMALL_NUMBER) else None
        )
        if role in open_roles and role not in taken and role not in guessed:
            guessed[str(role)] = name
        elif missing and table.named and name in ids:
            raise _which(table, missing[0], ids)
    return guessed


def _is_row_id(table: Table, name: str) -> bool:
    """A database's own key for each row."""
    values = table.sample[name].dropna()
    return _plain(name) == "id" and values.is_unique and _mostly(values, NUMBER)


def _counts_rows(table: Table, name: str | None) -> bool:
    if name != table.columns[0] or len(table.sample) < 3:
        return False
    values = table.sample[name].tolist()
    return any(values == list(map(str, range(first, first + len(values)))) for first in (0, 1))


def _which(table: Table, role: str, columns: list[str]) -> InputError:
    if len(table.columns) < 2:
        return InputError(f"{table.name} needs two columns: a user and an item.")
    question = f"Which column of {table.name} is the {role}?"
    if table.named and not candidates(table, role):
        question = f"{table.name} has no column that names the {role}. Is it one of these?"
        if role == "user":
            question += f' To take each row as one user, choose "{EACH_ROW}".'
            columns = [*columns, EACH_ROW]
    return ChoiceNeeded(question, f"{role}_column", tuple(columns))


def _holds_actions(table: Table, name: str) -> bool:
    return _plain(name) == "event" and _mostly(table.sample[name], _ACTION)


def _holds_dates(table: Table, name: str) -> bool:
    """A spreadsheet's day numbers could be anything, unless the column is named as a date."""
    values = table.sample[name]
    return _holds_times(values) or ("date" in name.lower() and _mostly(values, _SHEET_DAY))


def _holds_times(values: pd.Series) -> bool:
    return any(_mostly(values, pattern) for pattern in (DATE, _UNIX_TIME, _PACKED_DATE))


def _mostly(values: pd.Series, pattern: str) -> bool:
    values = values.dropna()
    return bool(values.str.fullmatch(pattern).sum() > 0.7 * len(values))


def _same_stem(one: str, other: str) -> bool:
    return _plain(one)[:4] == _plain(other)[:4]


def _plain(name: str) -> str:
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.lower())
