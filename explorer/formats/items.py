"""Titles, categories and features of items, from their own table or from the interactions."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.formats.detect.columns import (
    Roles,
    candidates,
    find_column,
    index_columns,
    require_column,
)
from explorer.formats.detect.names import role_of
from explorer.formats.detect.values import NUMBER, read_labels, read_numbers
from explorer.formats.options import NO_COLUMN, ChoiceNeeded, DataOptions
from explorer.formats.table import Table
from explorer.formats.writers import FEATURE_PREFIX
from explorer.graph.graph import Graph

LABELS = ("title", "category")
# The flags that end each line of MovieLens 100K's u.item, which has no header.
_MOVIELENS_GENRES = pd.Index(
    re.split(
        " ",
        "Unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
        "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western",
    )
)


def facts_from_rows(
    table: Table, roles: Roles, items: pd.Categorical, rows: NDArray[np.bool_]
) -> pd.DataFrame | None:
    """Each item's commonest value in the marked rows, so that their order does not matter."""
    columns = {role: roles[role] for role in LABELS if role in roles}
    for name in table.columns:
        if name.startswith(FEATURE_PREFIX) and name not in roles.values():
            columns[name.removeprefix(FEATURE_PREFIX)] = name
    facts = pd.DataFrame(index=items.categories)
    for fact, name in columns.items():
        values = read_labels(table.rows[name], table.is_delimited)
        values = values.reorder_categories(values.categories.sort_values())
        known = rows & (values.codes >= 0)
        size = max(1, len(values.categories))
        keys = items.codes[known].astype(np.int64) * size + values.codes[known]
        pairs, counts = np.unique(keys, return_counts=True)
        item, value = np.divmod(pairs[np.argsort(-counts, kind="stable")], size)
        item, first = np.unique(item, return_index=True)
        text = pd.Series(values.categories[value[first]], items.categories[item], dtype="str")
        facts[fact] = text if fact in LABELS else _feature(text)
    return facts if columns else None


def attach_items(
    graph: Graph, table: Table, item_column: str, options: DataOptions, notes: list[str]
) -> tuple[Graph, Roles]:
    """Add an item table to the graph, and say which of its columns were used."""
    if table.sample.empty:
        raise InputError(f"{table.name} has no rows of data.")
    text = pd.DataFrame(
        {
            name: pd.Series(read_labels(column, table.is_delimited)).astype("str")
            for name, column in table.rows.items()
        }
    )
    if table.name == "u.item" and len(table.columns) > len(_MOVIELENS_GENRES):
        flags = text.iloc[:, -len(_MOVIELENS_GENRES) :] == "1"
        genres = ["|".join(_MOVIELENS_GENRES[row]) for row in flags.to_numpy()]
        text = text.iloc[:, :2].assign(**{"column 3": genres})
    roles = {"id": _id_column(graph, table, text, item_column, options)}
    roles |= _label_columns(table, text, roles["id"], options)
    for reason, positions in table.faults.items():
        if len(positions):
            notes.append(
                f"{len(positions):,} row(s) of {table.name}, such as line "
                f"{table.rows.index[positions[0]]:,}, have {reason}. Their titles may be cut short."
            )
    text = text.dropna(subset=roles["id"]).drop_duplicates()
    if repeats := text[roles["id"]].duplicated().sum():
        notes.append(f"{repeats:,} row(s) of {table.name} repeat an id; the first was used.")
    text = text.drop_duplicates(roles["id"]).set_index(roles["id"], drop=False)
    if lacking := (~graph.item_ids.isin(text.index)).sum():
        notes.append(f"{lacking:,} of the {graph.n_items:,} items are not in {table.name}.")

    facts = pd.DataFrame({role: text[roles[role]] for role in LABELS if role in roles}, text.index)
    indexes = index_columns(table)
    features = [name for name in text if name not in (*roles.values(), *LABELS, *indexes)]
    if "category" in roles:
        tags = facts["category"]
        tags = tags.str.replace(" ", "|") if roles["category"].endswith("_seq") else tags
        if tags.str.contains("|", regex=False).any():  # the first of several tags gives the colour
            facts["category"], facts["tags"] = tags.str.replace(r"\s*\|.*", "", regex=True), tags
    for name in features:
        facts[re.sub(r":(token|float)(_seq)?$", "", name)] = _feature(text[name])
    if graph.item_table is not None:  # what the interactions gave fills the table's gaps
        earlier = graph.item_table.set_axis(graph.item_ids)
        facts = facts.reindex(graph.item_ids).combine_first(earlier)
    return graph.with_item_table(facts), roles


def _id_column(
    graph: Graph, table: Table, text: pd.DataFrame, item_column: str, options: DataOptions
) -> str:
    if options.items_id_column is not None:
        names = [require_column(table, options.items_id_column)]
    else:
        # Names come before values, as a count or a second kind of id can match by chance.
        likely = [name for role in ("item", "id", "title") for _, name in candidates(table, role)]
        namesake = find_column(table, item_column) if table.named else None
        names = [*filter(None, [namesake]), *likely, table.columns[0]]
    matched = {name: graph.item_ids.isin(text[name].dropna()).mean() for name in names}
    if max(matched.values()) == 0:
        theirs = ", ".join(text[names[0]].dropna().head(3))
        raise InputError(
            f'No id in "{names[0]}" of {table.name} ({theirs}) is an item of the graph '
            f"({', '.join(graph.item_ids[:3])}). Name the ids' column with --items-id-column."
        )
    best = next(name for name in names if matched[name] >= max(matched.values()) / 2)
    if options.items_id_column is None and best in (indexes := index_columns(table)):
        # Row numbers match small ids by chance, and would give each item another's title.
        rivals = [
            name
            for name in text
            if name not in indexes
            and text[name].dropna().is_unique
            and graph.item_ids.isin(text[name].dropna()).mean() >= matched[best] / 2
        ]
        if rivals:
            question = f"Which column of {table.name} holds the items' ids?"
            raise ChoiceNeeded(question, "items_id_column", (*rivals, best))
    return best


def _label_columns(table: Table, text: pd.DataFrame, ids: str, options: DataOptions) -> Roles:
    # Where names do not tell, the first column of words is the title and the second the category.
    words = [name for name in text if name != ids and not _is_numeric(text[name])]
    if table.named:
        words = [
            name
            for name in words
            if role_of(name) == "item" or (len(words) == 1 and not role_of(name))
        ][:1]
    roles: Roles = {}
    for place, role in enumerate(LABELS):
        wanted = getattr(options, f"{role}_column")
        if wanted is None:
            found = [name for _, name in candidates(table, role)] + words[place : place + 1]
        else:
            found = [] if wanted == NO_COLUMN else [require_column(table, wanted)]
        if found and found[0] in text:
            roles[role] = found[0]
    return roles


def _is_numeric(text: pd.Series) -> bool:
    return bool(
        text.dropna().str.replace("[\u00a0\u202f]", "", regex=True).str.fullmatch(NUMBER).all()
    )


def _feature(text: pd.Series) -> pd.Series:
    """Numbers where every value is one; codes with leading zeros stay text."""
    if not _is_numeric(text) or text.str.match(r"0\d").any():
        return text
    try:
        numbers = pd.Series(read_numbers(text), text.index)
    except ChoiceNeeded:  # a feature is not worth a question
        return text
    return numbers if numbers.count() == text.count() else text
