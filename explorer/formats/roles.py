"""Giving columns their roles: as the caller says, or by their names, their ids or their places."""

import re
from itertools import takewhile

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.grids import HEADING
from explorer.formats.names import date_parts, named, plain, rank, role_of, words_of
from explorer.formats.options import EACH_ROW, NO_COLUMN, ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.table import SAMPLE_COLUMNS, SAMPLE_ROWS, Table
from explorer.formats.times import holds_times
from explorer.formats.values import DATE, FILLERS, NUMBER, as_text, mostly, read_numbers
from explorer.formats.writers import FEATURE_PREFIX, LONE_NODE
from explorer.graph.ids import are_in, some_of

_SMALL_NUMBER = r"-?(\d\d?|100)([.,]\d+)?([eE][-+]?0?[01])?(/\d+)?"
_ACTION = r"(?i)\w*(like|view|click|purchase|buy|cart|add|remove|play|transaction)\w*"
_REVIEW = {"review", "text", "body", "comment", "helpful"}
_LEAST_FILLED = {"time": 0.9, "item": 0.5, "user": 1e-9, "title": 1e-9}  # beside the fullest rival


def choose_columns(reading: Reading) -> None:
    table, roles, kind = reading.table, reading.roles, reading.declared
    for role in kind.roles:
        if (choice := reading.options.column(role)) and (choice != NO_COLUMN or role in kind.ids):
            roles[role] = table.require(choice)
    if len(kind.ids) > 1 and roles.get(kind.ids[0], 0) == roles.get(kind.ids[1]):
        both = " and the ".join(kind.ids)
        raise InputError(f'"{roles[kind.ids[0]]}" cannot be both the {both} column.')
    open_roles = [role for role in kind.roles if not reading.options.column(role)]
    for role in open_roles:
        (_take_by_ids if role in kind.nodes else _take_by_name)(reading, role)
    parts = date_parts(table.columns) if "time" in open_roles else {}
    if parts and not ("time" in roles and holds_times(table.sample(roles["time"]))):
        roles["time"] = parts.get("day", parts["month"])
    if kind.unit == "edges":
        _mend_for_edges(reading, open_roles)
    _take_by_place(reading, open_roles)
    if {"rating", "quantity"} <= {*open_roles} and "quantity" not in roles and _are_counts(reading):
        roles["quantity"] = roles.pop("rating")
        reading.notes.append(
            f'"{roles["quantity"]}" in {table.name} was read as counts. If it holds ratings, '
            "name it with --rating-column."
        )


def index_columns(table: Table) -> list[str]:
    """The row numbers that pandas and R put first, once more each time that they save a file."""

    def is_index(name: str) -> bool:
        is_unnamed = re.fullmatch(r"|column1|unnamed0\d?|index|level0", plain(name))
        return bool(is_unnamed) and mostly(table.sample(name), NUMBER)

    return list(takewhile(is_index, table.columns)) if table.named else []


def free_columns(reading: Reading, most: int | None = SAMPLE_COLUMNS) -> list[str]:
    """The columns that have no role yet, and are not row numbers."""
    used = {*reading.roles.values(), LONE_NODE, *index_columns(reading.table)}
    return [name for name in reading.table.columns if name not in used][:most]


def share_known(reading: Reading, name: str) -> float:
    """The share of the graph's ids that are in the column."""
    written = reading.table.labels(name).categories.str.removesuffix(".0")
    return float(are_in(reading.known.str.removesuffix(".0"), written).mean())


def no_match(reading: Reading, role: str, name: str) -> InputError:
    theirs = some_of(reading.table.sample(name).dropna().unique()[:3].tolist())
    return InputError(
        f'No id in "{name}" of {reading.name} ({theirs}) is one of the graph\'s {role}s '
        f"({some_of(reading.known[:3].tolist())}). If the file is right, name its --{role}-column."
    )


def _take_by_ids(reading: Reading, role: str) -> None:
    """Take a column that holds the graph's ids. Names come first, as numbers match by chance."""
    table, kind = reading.table, reading.declared
    indexes = [name for name in index_columns(table) if name not in reading.roles.values()]
    if not (free := free_columns(reading) or indexes):
        return
    if not len(reading.known):
        reading.roles[role] = free[0]
        return
    namesake = [name for name in free if table.named and name == table.find(reading.known.name)]
    called = [*namesake, *named(free, role), *named(free, kind.ids[-1] if kind.nodes[1:] else role)]
    others = sorted(free, key=lambda name: role_of(name, ("user", *kind.roles)) is not None)
    others = [name for name in others if not (called and mostly(table.sample(name), NUMBER))]
    likely = [*called, *named(free, "id"), *others[: 20 if reading.kind == "filter" else 1]]
    for names in (likely, others[:20], indexes):
        shares = {name: share_known(reading, name) for name in names}
        if matching := [name for name in shares if shares[name] > max(shares.values()) / 2]:
            break
    if not matching and role == kind.ids[0] and reading.kind != "filter":
        raise no_match(reading, role, likely[0])
    # Row numbers match small ids by chance, and would give each item another's title.
    rivals = [name for name in indexes[:1] if not called and share_known(reading, name)]
    if reading.kind == "filter" and not called:
        rivals = matching[1:] or (free[1:] if table.faulty else [])
    if matching and (rivals := [name for name in rivals if name != matching[0]]):
        question = f"Which column of {table.name} holds the {role}s' ids?"
        if reading.kind == "filter":
            question += " To take every cell, use --format baskets."
        raise ChoiceNeeded(question, f"{role}_column", (matching[0], *rivals))
    reading.roles[role] = [*matching, *likely][0]


def _take_by_name(reading: Reading, role: str) -> None:
    """Take the column whose name suggests the role most, if any. Ask if two for an id tie."""
    table, roles = reading.table, reading.roles
    own = [n for n in table.columns if not n.startswith(FEATURE_PREFIX) or n.endswith(":token")]
    ranks, item = named(own, role), plain(roles.get("item", "?"))
    if role == "title":  # "product" beside "product_id"
        ranks |= {n: r for n, r in named(own, "item").items() if r[1] and item.startswith(plain(n))}
    # An item table's ids may be its titles.
    used = [] if reading.kind == "items" and rank(roles["item"], role) else roles.values()
    found = [n for n in ranks if n not in used and _fits(reading, role, n, ranks[n][0])]
    if not (found := _without_empty(reading, role, found)):
        return
    best, *others = found
    if role in reading.declared.ids:
        unlike = [name for name in others if plain(name)[:4] != plain(best)[:4]]
        tied = [n for n in others if ranks[n][0] == ranks[best][0]]
        if tied := [n for n in tied if ranks[n] == ranks[best] or n in unlike]:
            if "user" not in roles and role == "item":
                _require_users(reading, best)
            parent_first = sorted([best, *tied], key=lambda name: "parent" not in name.lower())
            raise _which(table, role, parent_first)
        others = [name for name in unlike if ranks[name][0] < 2]
    else:
        others = [name for name in others if role == "time" and ranks[name] == ranks[best]]
    if others:
        reading.notes.append(f'"{best}" was taken as the {role}, but "{others[0]}" could be too.')
    roles[role] = best


def _fits(reading: Reading, role: str, name: str, tier: int) -> bool:
    """Where a name is vague, the values must bear it out."""
    values, item = reading.table.sample(name), plain(reading.roles.get("item", "event"))
    if role == "time" and tier > 2:  # a spreadsheet's day numbers could be anything but for "date"
        return holds_times(values) or ("date" in name.lower() and mostly(values, r"[345]\d{4}\b.*"))
    if (role, tier) in (("quantity", 2), ("score", 1)):  # opening "hours", a "prediction" of items
        return mostly(values, NUMBER)
    if role == "item" and plain(name) == "event":  # a concert, or what was done
        return not mostly(values, _ACTION)
    if role == "title" and reading.kind != "items":  # the user's name, or the kind of event
        return plain(name) != "name" and (plain(name) != "eventname" or "event" in item)
    return True


def _without_empty(reading: Reading, role: str, found: list[str]) -> list[str]:
    """A shop that sets no SKUs still exports their column, and "Paid at" is on few of its rows."""
    table = reading.table
    rivals = [*found, *(named(table.columns, "title") if role == "item" else ())]
    if role not in _LEAST_FILLED or len(rivals) < 2 or table.exact:
        return found
    starts = range(0, len(table.rows), max(50, len(table.rows) // 20))
    some = pd.concat([table.rows.iloc[at : at + 50] for at in starts])  # slices copy nothing
    filled = {name: as_text(some[name]).count() for name in rivals}
    empty = [name for name in found if filled[name] < _LEAST_FILLED[role] * max(filled.values())]
    if empty and role != "time":
        reading.notes.append(f'"{empty[0]}" is mostly empty, so it was not taken as the {role}.')
    return [name for name in found if name not in empty]


def _mend_for_edges(reading: Reading, open_roles: list[str]) -> None:
    table, roles = reading.table, reading.roles
    titles = [roles["title"]] if "title" in roles else []
    if reading.kind == "test":  # it has no role for titles, though they may be its items
        titles = [n for n in named(free_columns(reading), "title") if _fits(reading, "title", n, 0)]
    if titles and "item" not in roles and ("user" in roles or len(table.columns) > 2):
        roles["item"] = roles.pop("title", titles[0])
    if table.named and "user" not in roles and "item" in roles:
        _require_users(reading, roles["item"])
    if HEADING in table.columns and "user" not in roles and "item" not in roles:
        question = f"Each block of {table.name} has a heading. Which column is the item?"
        raise ChoiceNeeded(question, "item_column", tuple(table.columns[:2]))
    if not {"title", "item"} <= roles.keys() or table.exact:
        return
    title, item = table.sample(roles["title"]), table.sample(roles["item"])
    # A bare "title" may head each row's review. An item's own would not vary.
    counts = title.groupby(item.to_numpy()).agg(["count", "nunique"])
    varying = counts["nunique"][counts["count"] > 1] > 1
    has_reviews = any(_REVIEW & set(words_of(name)) for name in table.columns)
    is_headline = varying.mean() > 0.5 and (has_reviews or "rating" in roles or len(varying) > 4)
    is_bare = "title" in open_roles and len(words_of(roles["title"])) == 1
    if is_bare and (is_headline or (varying.empty and has_reviews)):
        del roles["title"]


def _require_users(reading: Reading, item_column: str) -> None:
    """Without a name to go by, one unfamiliar column beside items that recur is the users'."""
    table, free = reading.table, [name for name in free_columns(reading) if name != item_column]
    items = table.sample(item_column).dropna()
    lacks = f"{table.name} has no column that names a user"
    if not free or (len(items) > 3 and items.is_unique and len(table.rows) < SAMPLE_ROWS):
        raise InputError(
            f"{lacks}: it looks like a catalogue, or one person's own list. A graph needs many "
            "people's items. Give a catalogue as --items, or name the users with --user-column."
        )
    if orders := named(free, "order"):
        question = f"{lacks}. Should each order count as one?"
        raise ChoiceNeeded(question, "user_column", tuple(dict.fromkeys([*orders, *free])))


def _take_by_place(reading: Reading, open_roles: list[str]) -> None:
    """By convention the ids come first, in their order, and then a rating and a time."""
    table, roles = reading.table, reading.roles
    missing = [role for role in reading.declared.ids if role not in roles]
    if table.named and not missing:
        return
    free = [name for name in table.columns if name not in (*roles.values(), LONE_NODE)]
    indexes, first = index_columns(table), table.sample(table.columns[0]).dropna()
    if plain(first.name) == "id" and first.is_unique and mostly(first, NUMBER):  # a database's own
        indexes.append(first.name)
    free = [name for name in free if name not in indexes[: max(0, len(free) - len(missing))]]
    ids = [name for name in free[:SAMPLE_COLUMNS] if not mostly(table.sample(name), DATE)]
    if len(table.columns) < len(reading.declared.ids) or not (free or len(missing) == 0):
        raise InputError(f"{table.name} needs two columns: {' and '.join(reading.declared.ids)}.")
    if len(ids) < len(missing):
        raise _which(table, missing[0 if table.named else -1], free)
    guessed = dict(zip(missing, ids, strict=False))
    for name in (name for name in free[:SAMPLE_COLUMNS] if name not in guessed.values()):
        values = table.sample(name)
        is_last_number = len(free) == 3 and mostly(values, r"\d{1,7}") and values.duplicated().any()
        is_amount = mostly(values, _SMALL_NUMBER) or (is_last_number and not table.named)
        role = "time" if holds_times(values) else "rating" if is_amount else ""
        if role in open_roles and role not in roles | guessed:
            guessed[role] = name
        elif missing and table.named and name in ids:
            raise _which(table, missing[0], ids)
    roles |= guessed
    if guessed:
        said = ", ".join(f'"{name}" as the {role}' for role, name in guessed.items())
        why = "has unfamiliar column names" if table.named else "has no header"
        reading.notes.append(f"{table.name} {why}, so it was read with {said}.")


def _are_counts(reading: Reading) -> bool:
    """Ratings keep to a short scale. Plays and visits have a long tail."""
    table, name = reading.table, reading.roles.get("rating")
    if name is None or reading.options.min_rating is not None:
        return False
    if named([name], "rating", tiers=2) and table.has_own_columns:
        return False
    values = read_numbers(table.rows[name].iloc[:100_000], "point")
    values = values[np.isfinite(values) & ~np.isin(values, FILLERS)]
    if not len(values) or values.min() < 0 or values.max() <= 10:
        return False
    return plain(name) == "weight" or values.max() > min(100, 4 * np.median(values))


def _which(table: Table, role: str, columns: list[str]) -> ChoiceNeeded:
    question = f"Which column of {table.name} is the {role}?"
    if table.named and not named(table.columns, role):
        question = f"{table.name} has no column that names the {role}. Is it one of these?"
        if role == "user":
            question += f' To take each row as one user, choose "{EACH_ROW}".'
            columns = [*columns, EACH_ROW]
    return ChoiceNeeded(question, f"{role}_column", tuple(columns))
