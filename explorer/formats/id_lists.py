"""Files that name items: plain lists of ids, and ranked lists for users."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.delimited import LINES
from explorer.formats.detect import shapes
from explorer.formats.detect.columns import free_columns, ranked, take_by_name, take_given
from explorer.formats.detect.names import role_of, words_of
from explorer.formats.detect.strays import drop_strays
from explorer.formats.detect.values import NUMBER, Floats, as_text, mostly, read_numbers
from explorer.formats.files import File
from explorer.formats.options import NO_COLUMN, ChoiceNeeded, DataOptions, from_words
from explorer.formats.reading import Reading
from explorer.formats.reshape import MARKS, are_bracketed, stack_columns
from explorer.formats.sources import name_of, open_table, open_with_nodes
from explorer.graph.ids import find

_WORDS = {
    "rank": r"rank|ranks|ranking|rnk|position|pos|slot|place|rang|platz",
    "score": r"scores?|predict(ion|ed)s?|pred|est|estimate|prob|proba|probability|relevance"
    r"|confidence|similarity|affinity|logit|yhat",
    "list": r"algorithm|algo|model|method|system|recommender|variant|engine|strategy",
    "item": r"recommend(ations?|ed)|recos?|recs?|suggestions?|top",
}
_SCORED = r"[\[(]([^,()\[\]]+), *[-+\d.e]+ *[\])]"


def _reading(kind: str, source: Any) -> Reading:
    words = source.choices if isinstance(source, File) else ()
    return Reading(kind, name_of(source), DataOptions(**from_words(words, kind)))


def read_ids(source: Any, known: pd.Index) -> list[str]:
    """Items' ids: one or several a line, or a table's column of them."""
    with _reading("filter", source).under_way() as reading:
        options = reading.options
        lines = replace(options, format="table", separator=options.separator or LINES)
        table = open_with_nodes(source, lines, known, "title")
        if table.separator == LINES and table.columns:
            cells = pd.concat([pd.Series(table.columns), as_text(table.rows.iloc[:, 0]).dropna()])
            marked = cells[cells.str.contains("[,;\t|]")]
            is_table = 2 * len(marked) > len(cells) - 1 and (find(known, marked) < 0).all()
            if is_table and (len(cells) > 2 or table.named):
                table = open_with_nodes(source, replace(options, format="table"), known, "title")
        reading.begin(table)
        if table.rows.empty:
            return []
        if take_given(reading):
            _choose_ids(reading, known)
        shapes.split_known_cells(reading, "item", known)
        ids = reading.ids("item")
        reading.skip_empty(ids.codes < 0)
        reading.drop(ids.codes < 0, "no item")
        reading.drop_by_rules()
        found = ids[reading.kept].tolist()
        reading.finish(len(set(found)), "items")
    reading.warn()
    return found


def _choose_ids(reading: Reading, known: pd.Index) -> None:
    table = reading.table
    names = [name for role in ("item", "id") for name in ranked(table, role)]
    names = names or free_columns(reading) or table.columns
    hits = {name: find(known, as_text(table.rows[name]).dropna()) >= 0 for name in names}
    matching = [name for name in names if hits[name].any() and hits[name].mean() >= 0.5]
    matching = matching or [max(names, key=lambda name: hits[name].sum())]
    reading.roles["item"] = matching[0]
    is_short = any(len(lines) for lines in table.faults.values())
    if (len(matching) > 1 or is_short) and not ranked(table, "item"):
        if reading.options.format != "baskets":
            question = (
                f"Several columns of {table.name} may hold items' ids. To take every cell, use "
                "--format baskets. If not, which column is it?"
            )
            raise ChoiceNeeded(question, "item_column", tuple(matching))
        reading.table = stack_columns(table, [{matching[0]: name} for name in table.columns])


def read_lists(source: Any, readings: dict[str, Reading] | None = None) -> dict[str, pd.DataFrame]:
    """The columns `user` and `item`, each user's best item first, by the name of the algorithm.

    The name is "" if the source has one set of lists. Equal ranks keep the order of their rows.
    Whoever passes `readings` finds the notes there, under "lists", and is not warned of them.
    """
    with _reading("lists", source).under_way() as reading:
        (readings if readings is not None else {})["lists"] = reading
        table = open_table(source, reading.options)
        reading.begin(shapes.with_columns_stacked(table, reading.options, are_lists=True))
        _choose_lists(reading)
        users, items = reading.ids("user"), reading.ids("item")
        reading.skip_empty((users.codes < 0) & (items.codes < 0))
        drop_strays(reading, users, items)
        reading.drop(users.codes < 0, "no user")
        reading.drop(items.codes < 0, "no item")
        reading.drop_by_rules()
        rows = pd.DataFrame({"user": users, "item": items})
        rows["order"] = _order(reading, rows)
        rows["list"] = _list_names(reading, rows)
        rows = rows[reading.kept].sort_values("order", kind="stable")
        if (rows := rows.drop_duplicates(["list", "user", "item"])).empty:
            raise InputError(f"{reading.name} has no lists.")
        reading.finish(len(rows), "entries")
    if readings is None:
        reading.warn()
    lists = {
        str(name): each[["user", "item"]] for name, each in rows.groupby("list", observed=True)
    }
    return lists if len(lists) > 1 else {"": lists.popitem()[1]}


def _called(reading: Reading, role: str) -> list[str]:
    """Free columns with one of the role's words, plainest first. "ranking_score" is a score."""
    found = []
    for name in free_columns(reading):
        said = [
            each for word in words_of(name) for each in _WORDS if re.fullmatch(_WORDS[each], word)
        ]
        if role in (said[-1:] if role != "item" else said):
            found.append(name)
    return sorted(found, key=lambda name: len(words_of(name)))


def _choose_lists(reading: Reading) -> None:
    table, roles, open_roles = reading.table, reading.roles, take_given(reading)
    for role in (role for role in ("user", "item") if role in open_roles):
        take_by_name(reading, role)
    orders = [(name, role) for role in ("rank", "score") for name in _called(reading, role)]
    orders = [(name, role) for name, role in orders if role in open_roles]
    if orders and not {"rank", "score"} & roles.keys():
        name, role = min(orders, key=lambda order: len(words_of(order[0])))
        roles[role] = name
    if "list" in open_roles and (names := _called(reading, "list")):
        roles["list"] = names[0]
    for role in (role for role in ("user", "item") if role not in roles):
        free = _called(reading, "item") if role == "item" else []
        free = free or free_columns(reading)
        if not free and "score" in roles and "score" in open_roles:  # a "prediction" of items
            free = [roles.pop("score")]
        if not free:
            raise InputError(
                f"Lists need the columns user, item, and rank or score, and {table.name} has "
                f"{', '.join(table.columns)}."
            )
        if len(free) > 1 and (table.named or len(table.columns) > 2):
            raise ChoiceNeeded(
                f"Which column of {table.name} is the {role}?", f"{role}_column", (*free,)
            )
        roles[role] = free[0]
    if mostly(table.sample[name := roles["item"]], r"\[ *[\[(].*"):  # as in "[(7, 0.9), (3, 0.8)]"
        cells = as_text(table.rows[name]).str.replace(_SCORED, r"\1", regex=True)
        reading.table = table = table.reshaped(table.rows.assign(**{name: cells}))
    cells, found = table.sample[roles["item"]].dropna(), None
    if not table.sample.duplicated([roles[r] for r in ("user", "list") if r in roles]).any():
        is_common = {
            word: cells.str.contains(mark, regex=False).mean() > 0.3 for word, mark in MARKS.items()
        }
        found = next((word for word in MARKS if is_common[word]), None)
        if found == "space" and not (are_bracketed(cells) or mostly(cells, r"(\S*\d\S*\s*)+")):
            found = None
    shapes.split_cells(reading, "item", None if "rank" in roles else found)


def _order(reading: Reading, rows: pd.DataFrame) -> Floats:
    """A number for each row, of which the lowest is best."""
    table, roles, options = reading.table, reading.roles, reading.options
    is_listed = table.rows.index.has_duplicates  # a user's items came from one cell or line
    numbers = [name for name in free_columns(reading) if mostly(table.sample[name], NUMBER)]
    if table.format == "matrix" and "rating" in numbers and not options.score_column:
        roles.setdefault("score", "rating")  # such as {"Ana": {"Dal": 0.9}}
    role = next((role for role in ("rank", "score") if role in roles), None)
    if role is None:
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
    column = table.rows[roles[role]]
    try:
        values = column.astype(float).to_numpy()  # scores are mostly distinct, so this is quicker
    except (ValueError, TypeError):
        mark = "comma" if table.separator == ";" else "auto"
        values = read_numbers(column, mark if options.decimal == "auto" else options.decimal)
    if len(bad := column[np.isnan(values) & reading.kept]):
        where = f"line {bad.index[0]:,} of {table.name}"
        raise InputError(f'On {where}, the {column.name} "{bad.iloc[0]}" is not a number.')
    if role == "rank" and not options.rank_column and (values[reading.kept] % 1).any():
        question = (
            f'"{column.name}" in {table.name} has fractions, as a score does. Is its highest value '
            "best? If its lowest is, name it with --rank-column."
        )
        raise ChoiceNeeded(question, "score_column", (str(column.name),))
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
