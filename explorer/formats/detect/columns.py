"""Deciding which column is the user, the item, the rating and so on."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.detect import names
from explorer.formats.detect.names import is_order, meaning, plain, words_of
from explorer.formats.detect.times import DATE
from explorer.formats.detect.values import FILLERS, NUMBER, as_text, mostly, read_numbers
from explorer.formats.options import EACH_ROW, NO_COLUMN, ROLES, ROLES_OF, ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.table import HEADING, SAMPLE_ROWS, Table
from explorer.formats.writers import FEATURE_PREFIX, LONE_NODE

_TIME_NUMBER = (
    r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d"  # 20240131, or a Unix time however it is written
    r"|[1-9]\d{2,3}(\d{3}){2,5}([.,]\d+)?|[1-9]\d{0,2}(\W\d{3}){3,}|\d\.\d+[eE]\+?(0?9|12)"
)
_SHEET_DAY = r"[345]\d{4}([.,]\d+)?"
_INDEX_NAME = r"|column1|unnamed0\d?|index|level0"
_SMALL_NUMBER = r"-?(\d\d?|100)([.,]\d+)?([eE][-+]?0?[01])?(/\d+)?"
_ACTION = r"(?i)\w*(like|view|click|purchase|buy|cart|add|remove|play|transaction)\w*"
_REVIEW = {"review", "text", "body", "comment", "helpful"}
_STRETCH = 50  # rows; picking single rows would copy a whole Arrow column
_ID_ROLES = ("user", "item", "friend", "tag")


def ranked(table: Table, role: str) -> dict[str, tuple[int, int]]:
    """The columns whose names suggest this role, surest first, each with its rank."""
    own = [n for n in table.columns if not n.startswith(FEATURE_PREFIX) or n.endswith(":token")]
    found = {name: known[1] for name in own if (known := meaning(name)) and known[0] == role}
    return dict(sorted(found.items(), key=lambda pair: pair[1]))


def index_columns(table: Table) -> list[str]:
    """The row numbers that pandas and R put first, once more each time that they save a file."""

    def is_index(name: str) -> bool:
        return bool(re.fullmatch(_INDEX_NAME, plain(name))) and mostly(table.sample[name], NUMBER)

    return list(takewhile(is_index, table.columns)) if table.named else []


def take_given(reading: Reading) -> list[str]:
    """Give the roles that the caller named their columns, and return the roles left open."""
    wanted = {role: reading.options.column(role) for role in ROLES_OF[reading.kind]}
    for role, choice in wanted.items():
        if choice is not None and (choice != NO_COLUMN or role in _ID_ROLES):
            reading.roles[role] = reading.table.require(choice)
    ids = {role: name for role, name in reading.roles.items() if role in _ID_ROLES}
    if len(set(ids.values())) < len(ids):
        raise InputError(
            f'"{min(ids.values())}" cannot be both the {" and the ".join(ids)} column.'
        )
    return [role for role, choice in wanted.items() if choice is None]


def free_columns(reading: Reading) -> list[str]:
    """The columns that have no role yet, and are not row numbers."""
    used = {*reading.roles.values(), LONE_NODE, *index_columns(reading.table)}
    return [name for name in reading.table.columns if name not in used]


def choose_columns(reading: Reading) -> None:
    """For interactions: follow the options, then the names, then the values."""
    table, roles, open_roles = reading.table, reading.roles, take_given(reading)
    for role in open_roles:
        take_by_name(reading, role)
    parts = names.date_parts(table.columns) if "time" in open_roles else {}
    if parts and not ("time" in roles and holds_times(table.sample[roles["time"]])):
        roles["time"] = parts.get("day", parts["month"])
    if "item" not in roles and "title" in roles and ("user" in roles or len(table.columns) > 2):
        roles["item"] = roles.pop("title")
    if "title" in open_roles and "title" in roles and _is_headline(reading):
        del roles["title"]
    if table.named and "user" not in roles and "item" in roles:
        _require_users(reading, roles["item"])
    if HEADING in table.columns and "user" not in roles and "item" not in roles:
        question = f"Each block of {table.name} has a heading. Which column is the item?"
        raise ChoiceNeeded(question, "item_column", tuple(table.columns[:2]))
    guessed = _by_values(reading, open_roles)
    roles |= guessed
    if {"rating", "quantity"} <= {*open_roles} and "quantity" not in roles and _are_counts(reading):
        roles["quantity"] = roles.pop("rating")
        reading.notes.append(
            f'"{roles["quantity"]}" in {table.name} was read as counts. If it holds ratings, '
            "name it with --rating-column."
        )
    if guessed:
        said = ", ".join(
            f'"{n}" as the {role}' for role, n in roles.items() if n in guessed.values()
        )
        why = "has unfamiliar column names" if table.named else "has no header"
        reading.notes.append(f"{table.name} {why}, so it was read with {said}.")
    if not table.named and len(table.columns) > 2 and _counts_rows(table, guessed.get("user")):
        reading.notes.append(
            f'"{guessed["user"]}" counts the rows, so each user has one edge. If it is an index, '
            "use --user-column 2 --item-column 3."
        )
    title, item = (table.sample[roles.get(role, roles["item"])] for role in ("title", "item"))
    if (item.isna() & title.notna()).any():
        reading.notes.append(
            f'Some rows have a "{title.name}" but no "{item.name}". To keep them, choose the '
            "former with --item-column."
        )
    reading.roles = {role: roles[role] for role in ROLES if role in roles}


def take_by_name(reading: Reading, role: str) -> None:
    """Give the role the column whose name suggests it most, if any. Ask if two ids tie."""
    table, ranks = reading.table, ranked(reading.table, role)
    item = plain(reading.roles.get("item", "?"))
    if role == "title":
        # A bare "name" may as well be the user's, and an "event name" the kind of event.
        vague = (
            ("name",) if "event" in item or "item" not in reading.roles else ("name", "eventname")
        )
        ranks = {name: rank for name, rank in ranks.items() if plain(name) not in vague}
        for name, rank in ranked(table, "item").items():  # "product" beside "product_id"
            ranks |= {name: rank} if rank[1] == 1 and item.startswith(plain(name)) else {}
    found = [name for name in ranks if name not in reading.roles.values()]
    if role == "item":  # an "event" may be a concert, or what was done
        found = [n for n in found if plain(n) != "event" or not mostly(table.sample[n], _ACTION)]
    if role == "time":
        found = [n for n in found if ranks[n][0] < names.LOOSE_TIME or _holds_dates(table, n)]
    if role == "quantity":  # "hours" may be opening hours
        found = [n for n in found if ranks[n][0] < 2 or mostly(table.sample[n], NUMBER)]
    if not (found := _without_empty(reading, role, found)):
        return
    best, *others = found
    if role in ("user", "item"):
        unlike = [name for name in others if plain(name)[:4] != plain(best)[:4]]
        tied = [n for n in others if ranks[n][0] == ranks[best][0]]
        if tied := [n for n in tied if ranks[n] == ranks[best] or n in unlike]:
            if role == "item" and "user" not in reading.roles:
                _require_users(reading, best)
            raise _which(
                table, role, sorted([best, *tied], key=lambda n: "parent" not in n.lower())
            )
        others = [name for name in unlike if ranks[name][0] < 2]
    else:
        others = [name for name in others if role == "time" and ranks[name] == ranks[best]]
    if others:
        reading.notes.append(
            f'"{best}" was taken as the {role}, though "{others[0]}" could be too.'
        )
    reading.roles[role] = best


def _without_empty(reading: Reading, role: str, found: list[str]) -> list[str]:
    """A shop that sets no SKUs still exports their column, and "Paid at" is on few of its rows."""
    table = reading.table
    rivals = [*found, *(ranked(table, "title") if role == "item" else ())]
    share = {"time": 0.9, "item": 0.5, "user": 1e-9, "title": 1e-9}.get(role)
    if share is None or len(rivals) < 2 or table.exact:
        return found
    size = len(table.rows)
    starts = range(0, size, max(_STRETCH, size * _STRETCH // SAMPLE_ROWS))
    some = pd.concat([table.rows.iloc[start : start + _STRETCH] for start in starts])
    filled = {name: as_text(some[name]).count() for name in rivals}
    empty = [name for name in found if filled[name] < share * max(filled.values())]
    if empty and role != "time":
        reading.notes.append(f'"{empty[0]}" is mostly empty, so it was not taken as the {role}.')
    return [name for name in found if name not in empty]


def _is_headline(reading: Reading) -> bool:
    """Whether a bare "title" heads each row's review. An item's own would not vary."""
    table, roles = reading.table, reading.roles
    if "item" not in roles or len(words_of(roles["title"])) > 1 or table.exact:
        return False
    titles = table.sample.groupby(roles["item"])[roles["title"]].agg(["count", "nunique"])
    varying = titles["nunique"][titles["count"] > 1] > 1
    has_reviews = any(_REVIEW & set(words_of(name)) for name in table.columns)
    if varying.empty:
        return has_reviews
    return bool(varying.mean() > 0.5 and (has_reviews or "rating" in roles or len(varying) > 4))


def _are_counts(reading: Reading) -> bool:
    """Ratings keep to a short scale. Plays and visits have a long tail."""
    table, name = reading.table, reading.roles.get("rating")
    if name is None or reading.options.min_rating is not None:
        return False
    is_called_rating = ranked(table, "rating").get(name, (2, 0))[0] < 2
    if is_called_rating and table.has_own_columns:
        return False
    values = read_numbers(table.rows[name].iloc[:100_000], "point")
    values = values[np.isfinite(values) & ~np.isin(values, FILLERS)]
    if not len(values) or values.min() < 0 or values.max() <= 10:
        return False
    return plain(name) == "weight" or values.max() > min(100, 4 * np.median(values))


def _require_users(reading: Reading, item_column: str) -> None:
    """Without a name to go by, one unfamiliar column beside items that recur is the users'."""
    table, free = reading.table, [name for name in free_columns(reading) if name != item_column]
    items = table.sample[item_column].dropna()
    lacks = f"{table.name} has no column that names a user"
    if not free or (len(items) > 3 and items.is_unique and len(table.rows) < SAMPLE_ROWS):
        raise InputError(
            f"{lacks}: it looks like a catalogue, or one person's own list. A graph needs many "
            "people's items. Give a catalogue as --items, or name the users with --user-column."
        )
    if orders := [name for name in free if is_order(name)]:
        question = f"{lacks}. Should each order count as one?"
        raise ChoiceNeeded(question, "user_column", tuple(dict.fromkeys([*orders, *free])))


def _by_values(reading: Reading, open_roles: list[str]) -> dict[str, str]:
    """By convention the user comes first, then the item, then a rating and a time."""
    table, taken = reading.table, reading.roles
    missing = [role for role in ("user", "item") if role not in taken]
    if not missing and table.named:
        return {}
    free = [name for name in table.columns if name not in (*taken.values(), LONE_NODE)]
    indexes, first = index_columns(table), table.sample.iloc[:, 0].dropna()
    if plain(first.name) == "id" and first.is_unique and mostly(first, NUMBER):  # a database's own
        indexes.append(first.name)
    free = [name for name in free if name not in indexes[: max(0, len(free) - len(missing))]]
    ids = [name for name in free if not mostly(table.sample[name], DATE)]
    if len(ids) < len(missing):
        raise _which(table, missing[0 if table.named else -1], free or table.columns)
    guessed = dict(zip(missing, ids, strict=False))
    for name in (name for name in free if name not in guessed.values()):
        values = table.sample[name]
        is_last_number = len(free) == 3 and mostly(values, r"\d{1,7}") and values.duplicated().any()
        is_amount = mostly(values, _SMALL_NUMBER) or (is_last_number and not table.named)
        role = "time" if holds_times(values) else "rating" if is_amount else ""
        if role in open_roles and role not in taken | guessed:
            guessed[role] = name
        elif missing and table.named and name in ids:
            raise _which(table, missing[0], ids)
    return guessed


def _counts_rows(table: Table, name: str | None) -> bool:
    if name != table.columns[0] or len(table.sample) < 3:
        return False
    values = table.sample[name].tolist()
    return any(values == list(map(str, range(first, first + len(values)))) for first in (0, 1))


def _which(table: Table, role: str, columns: list[str]) -> InputError:
    if len(table.columns) < 2:
        return InputError(f"{table.name} needs two columns: a user and an item.")
    question = f"Which column of {table.name} is the {role}?"
    if table.named and not ranked(table, role):
        question = f"{table.name} has no column that names the {role}. Is it one of these?"
        if role == "user":
            question += f' To take each row as one user, choose "{EACH_ROW}".'
            columns = [*columns, EACH_ROW]
    return ChoiceNeeded(question, f"{role}_column", tuple(columns))


def _holds_dates(table: Table, name: str) -> bool:
    """A spreadsheet's day numbers could be anything, unless the column is named as a date."""
    values = table.sample[name]
    return holds_times(values) or ("date" in name.lower() and mostly(values, _SHEET_DAY))


def holds_times(values: pd.Series) -> bool:
    values = values[~values.isin(["0", "-1"])]  # these stand for no time
    return mostly(values, DATE) or mostly(values, _TIME_NUMBER)
