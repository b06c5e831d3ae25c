"""Titles, categories and features of items, from their own table or from the interactions."""

import re

import numpy as np
import pandas as pd

from explorer.formats.names import TYPE, named, role_of
from explorer.formats.options import LABELS, ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.roles import free_columns, no_match
from explorer.formats.rows import read_ids_by_role
from explorer.formats.values import NUMBER, Mask, read_numbers
from explorer.formats.writers import FEATURE_PREFIX
from explorer.graph.graph import Graph
from explorer.graph.ids import are_in, counted

# The flags that end each line of MovieLens 100K's u.item, which has no header.
_MOVIELENS_GENRES = (
    "Unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
_SORTS_OF_ITEM = ("movie|film|anime", "book|isbn", "artist", "song|track", "recipe|dish", "game")


def with_labels(graph: Graph, reading: Reading, items: pd.Categorical, rows: Mask) -> Graph:
    """Each item gets its commonest value in the marked rows, so their order does not matter."""
    columns = {role: reading.roles[role] for role in LABELS if role in reading.roles}
    for name in reading.table.columns:
        if name.startswith(FEATURE_PREFIX) and name not in reading.roles.values():
            columns[name.removeprefix(FEATURE_PREFIX)] = name
    facts = pd.DataFrame(index=items.categories)
    for fact, name in columns.items():
        values = reading.table.labels(name)
        values = values.reorder_categories(values.categories.sort_values())
        pairs = pd.DataFrame({"item": items.codes[rows], "value": values.codes[rows]})
        pairs = pairs[pairs["value"] >= 0]
        counts = pairs.groupby(["item", "value"]).size().sort_values(ascending=False, kind="stable")
        best = counts.reset_index().drop_duplicates("item")
        text = pd.Series(values.categories[best["value"]], items.categories[best["item"]], "str")
        facts[fact] = text if fact in LABELS else _feature(text)
    return graph.with_item_table(facts) if columns else graph


def read_items(reading: Reading, graph: Graph) -> Graph:
    """Add an item table to the graph. What the interactions gave fills the table's gaps."""
    facts = read_facts(reading)
    found = f"{reading.name} describes {len(facts):,} of the {graph.n_items:,} items"
    if "title" in facts and len(titles := facts["title"].dropna().head(2)):
        found += ": " + " and ".join(f'{id} is "{title[:60]}"' for id, title in titles.items())
    reading.notes.append(found + ".")
    if graph.item_table is not None:
        earlier = graph.item_table.set_axis(graph.item_ids)
        facts = facts.reindex(graph.item_ids).combine_first(earlier)
    return graph.with_item_table(facts)


def read_facts(reading: Reading) -> pd.DataFrame:
    """An item table, indexed by id. If the reading knows a graph's ids, other rows are dropped."""
    table, genres = reading.table, np.array(_MOVIELENS_GENRES.split())
    if table.name == "u.item" and len(table.columns) > len(genres):
        flags = (table.rows.iloc[:, -len(genres) :] == "1").to_numpy()
        listed = ["|".join(genres[row]) for row in flags]
        reading.table = table.reshaped(table.rows.iloc[:, :2].assign(**{"column 3": listed}))
    [ids], table, roles = read_ids_by_role(reading), reading.table, reading.roles
    text = table.text(table.columns).set_axis(pd.Index(ids).astype("str"))
    if len(reading.known):
        _check_match(reading, text.index[reading.kept])
        reading.drop(~are_in(text.index, reading.known), "not an item of the graph", asked=True)
    # Where names do not tell, the first column of words is the title, and the next the category.
    words = [name for name in free_columns(reading) if not _is_numeric(text[name])]
    if table.named:
        words = [*named(words, "item"), *(n for n in words if words == [n] and not role_of(n))][:1]
    for role, name in zip(LABELS, words, strict=False):
        if role not in roles and not reading.options.column(role):
            roles[role] = name
    if roles.get("title") != table.columns[-1]:  # if it is, a bare comma has done it no harm
        reading.drop(table.rows.index.isin(table.faulty), table.fault)
    text = text[reading.kept]
    if repeats := text.drop_duplicates().index.duplicated().sum():
        reading.notes.append(f"{table.name} repeats {counted(repeats, 'id')}. The first counts.")
    text = text[~text.index.duplicated()]
    reading.finish(len(text))
    facts = pd.DataFrame({role: text[roles[role]] for role in LABELS if role in roles}, text.index)
    if "category" in roles:
        tags = facts["category"]
        tags = tags.str.replace(" ", "|") if roles["category"].endswith("_seq") else tags
        if tags.str.contains("|", regex=False).any():  # the first of several tags gives the colour
            facts["category"], facts["tags"] = tags.str.replace(r"\s*\|.*", "", regex=True), tags
    features = [name for name in free_columns(reading, most=None) if name not in LABELS]
    return facts.assign(**{re.sub(TYPE, "", name): _feature(text[name]) for name in features})


def _check_match(reading: Reading, ids: pd.Index) -> None:
    """Numbered ids overlap by chance, so that almost any file would pass for the item table."""
    name, table, known = reading.roles["item"], reading.table, reading.known
    if not (shared := are_in(known, ids).sum()):
        raise no_match(reading, "item", name)
    users = list(named(table.columns, "user", tiers=2))
    is_untitled = "title" not in reading.roles and (users or len(ids) > 1.25 * ids.nunique())
    if is_untitled or (name in users and not reading.options.item_column):
        sign = f'a column of users, "{users[0]}"' if users else "several rows for an item"
        reading.doubt(f"{table.name} does not look like a table of items: it has {sign}.")
    ours, theirs = (_sorts(str(each)) for each in (known.name, name))
    is_rare = 2 * shared < min(len(known), ids.nunique())
    is_other = is_rare or (ours and theirs and not ours & theirs)
    if is_other and not reading.options.item_column:
        question = (
            f'{table.name} may belong to other data: its ids are called "{name}", and {shared:,} '
            f'of its {ids.nunique():,} are among the {len(known):,} in "{known.name}".'
        )
        reading.doubt(question, "item_column", name)


def _sorts(column: str) -> set[str]:
    return {sort for sort in _SORTS_OF_ITEM if re.search(sort, column.lower())}


def _is_numeric(text: pd.Series) -> bool:
    bare = text.dropna().str.replace("[\u00a0\u202f]", "", regex=True)
    return bool(bare.str.fullmatch(NUMBER).all())


def _feature(text: pd.Series) -> pd.Series:
    """Numbers where every value is one; codes with leading zeros stay text."""
    if not _is_numeric(text) or text.str.match(r"0\d").any():
        return text
    try:
        numbers = pd.Series(read_numbers(text), text.index)
    except ChoiceNeeded:  # a feature is not worth a question
        return text
    return numbers if numbers.count() == text.count() else text
