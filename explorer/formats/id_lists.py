"""Files that name items: plain lists of ids, and ranked lists for users."""

from typing import Any

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.files import File
from explorer.formats.names import rank, role_of
from explorer.formats.options import NO_COLUMN, ChoiceNeeded, DataOptions, from_words
from explorer.formats.reading import Reading
from explorer.formats.roles import free_columns
from explorer.formats.rows import read_ids_by_role
from explorer.formats.sources import opened
from explorer.formats.values import NUMBER, Floats, mostly, read_numbers


def _options(source: Any, kind: str) -> DataOptions:
    return DataOptions(**from_words(source.choices if isinstance(source, File) else (), kind))


def read_ids(source: Any, known: pd.Index) -> list[str]:
    """Items' ids: one or several a line, or a table's column of them."""
    with opened(source, Reading("filter", _options(source, "filter"), known)) as reading:
        if reading.table.rows.empty:
            return []
        found = read_ids_by_role(reading)[0][reading.kept].tolist()
        reading.finish(len(set(found)))
    reading.warn()
    return found


def read_lists(source: Any, readings: dict[str, Reading] | None = None) -> dict[str, pd.DataFrame]:
    """The columns `user` and `item`, each user's best item first, by the name of the algorithm.

    The name is "" if the source has one set of lists. Equal ranks keep the order of their rows.
    Whoever passes `readings` finds the notes there, under "lists", and is not warned of them.
    """
    reading = Reading("lists", _options(source, "lists"))
    if readings is not None:
        readings["lists"] = reading
    with opened(source, reading):
        rows = pd.DataFrame(dict(zip(("user", "item"), read_ids_by_role(reading), strict=True)))
        rows["order"] = _order(reading, rows)
        rows["list"] = _list_names(reading, rows)
        rows = rows[reading.kept].sort_values("order", kind="stable")
        if (rows := rows.drop_duplicates(["list", "user", "item"])).empty:
            raise InputError(f"{reading.name} has no lists.")
        reading.finish(len(rows))
    if readings is None:
        reading.warn()
    lists = {str(name): each[["user", "item"]] for name, each in rows.groupby("list")}
    return lists if len(lists) > 1 else {"": lists.popitem()[1]}


def _order(reading: Reading, rows: pd.DataFrame) -> Floats:
    """A number for each row, of which the lowest is best."""
    table, roles, options = reading.table, reading.roles, reading.options
    numbers = [name for name in free_columns(reading) if mostly(table.sample(name), NUMBER)]
    if table.format == "matrix" and "rating" in numbers and not options.score_column:
        roles.setdefault("score", "rating")  # such as {"Ana": {"Dal": 0.9}}
    # Of a rank and a score, the one that was named counts, or else the one with the plainer name.
    found = [role for role in ("rank", "score") if role in roles]
    found.sort(key=lambda role: () if options.column(role) else rank(roles[role], role) or (9,))
    if not found:
        is_listed = table.rows.index.has_duplicates  # a user's items came from one cell or line
        is_plain = is_listed or not rows["user"][reading.kept].duplicated().any()
        if not is_plain and NO_COLUMN not in (options.rank_column, options.score_column):
            question = (
                f"No column of {table.name} is called rank or score. Which is the score, whose "
                "highest is best? If the lowest is best, name it with --rank-column. If the rows "
                "are in order, best first, choose none."
            )
            numbers = [name for name in numbers if role_of(name) != "time"]
            raise ChoiceNeeded(question, "score_column", (*numbers, NO_COLUMN))
        reading.notes.append(f"The lists in {table.name} were taken as written, best first.")
        return np.zeros(len(rows))
    role, column = found[0], table.rows[roles[found[0]]]
    roles.pop("score" if role == "rank" else "rank", None)
    try:
        values = column.astype(float).to_numpy()  # scores are mostly distinct, so this is quicker
    except (ValueError, TypeError):
        mark = "comma" if table.separator == ";" else "auto"
        values = read_numbers(column, mark if options.decimal == "auto" else options.decimal)
    if len(bad := column[np.isnan(values) & reading.kept]):
        where = f"line {bad.index[0]:,} of {table.name}"
        raise InputError(f'On {where}, the {column.name} "{bad.iloc[0]}" is not a number.')
    ranks = values[reading.kept]
    is_odd = (ranks != ranks.round()).any() or ranks.min(initial=np.inf) > 1
    if role == "rank" and is_odd and len(ranks) and not options.rank_column:
        question = (
            f'"{column.name}" in {table.name} does not count 1, 2, 3 like a rank. Is it a score, '
            "whose highest is best? Taken as it is, its lowest is best."
        )
        reading.doubt(question, "score_column", str(column.name))
    best = "lowest" if role == "rank" else "highest"
    reading.notes.append(f'The lists in {table.name} were sorted by "{column.name}", {best} first.')
    return values if role == "rank" else -values


def _list_names(reading: Reading, rows: pd.DataFrame) -> pd.Series | str:
    """Several algorithms' lists in one file must not be shuffled into one."""
    table, kept = reading.table, reading.kept
    if "list" in reading.roles:
        return pd.Series(table.labels(reading.roles["list"])).astype("str").fillna("unnamed")
    key = rows[["user", "order" if "rank" in reading.roles else "item"]][kept]
    others = [] if reading.options.list_column else free_columns(reading)
    for name in others if others and key.duplicated().any() else ():
        labels = table.labels(name)[kept]
        if len(labels.categories) <= 20 and not key.assign(list=labels).duplicated().any():
            question = f'{table.name} has several lists for a user. Does "{name}" tell them apart?'
            raise ChoiceNeeded(question, "list_column", (name, NO_COLUMN))
    return ""
