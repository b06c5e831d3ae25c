"""Titles, categories and features of items, from their own table or from the interactions."""

import re

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.detect.columns import index_columns, ranked, take_given
from explorer.formats.detect.names import role_of, words_of
from explorer.formats.detect.values import NUMBER, Mask, read_numbers
from explorer.formats.options import LABELS, ChoiceNeeded
from explorer.formats.reading import Reading
from explorer.formats.writers import FEATURE_PREFIX
from explorer.graph.graph import Graph
from explorer.graph.ids import find, some_of

# The flags that end each line of MovieLens 100K's u.item, which has no header.
_MOVIELENS_GENRES = (
    "Unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)
_SORTS_OF_ITEM = ("movie|film|anime", "book|isbn", "artist", "song|track", "recipe|dish", "game")


def with_facts_from_rows(
    graph: Graph, reading: Reading, items: pd.Categorical, rows: Mask
) -> Graph:
    """Each item gets its commonest value in the marked rows, so their order does not matter."""
    columns = {role: reading.roles[role] for role in LABELS if role in reading.roles}
    for name in reading.table.columns:
        if name.startswith(FEATURE_PREFIX) and name not in reading.roles.values():
            columns[name.removeprefix(FEATURE_PREFIX)] = name
    facts = pd.DataFrame(index=items.categories)
    for fact, name in columns.items():
        values = reading.table.labels(name)
        values = values.reorder_categories(values.categories.sort_values())
        known = rows & (values.codes >= 0)
        size = max(1, len(values.categories))
        keys = items.codes[known].astype(np.int64) * size + values.codes[known]
        pairs, counts = np.unique(keys, return_counts=True)
        item, value = np.divmod(pairs[np.argsort(-counts, kind="stable")], size)
        item, first = np.unique(item, return_index=True)
        text = pd.Series(values.categories[value[first]], items.categories[item], dtype="str")
        facts[fact] = text if fact in LABELS else _feature(text)
    return graph.with_item_table(facts) if columns else graph


def read_items(reading: Reading, graph: Graph, item_column: str = "") -> Graph:
    """Add an item table to the graph. `item_column` is what the interactions call their items."""
    table, roles, open_roles = reading.table, reading.roles, take_given(reading)
    text = pd.DataFrame({name: pd.Series(table.labels(name)).astype("str") for name in table.rows})
    if table.name == "u.item" and len(table.columns) > len(genres := _MOVIELENS_GENRES.split()):
        flags = (text.iloc[:, -len(genres) :] == "1").to_numpy()
        listed = ["|".join(np.array(genres)[row]) for row in flags]
        text = text.iloc[:, :2].assign(**{"column 3": listed})
    roles["item"] = _id_column(reading, graph, text, item_column)
    _take_labels(reading, text, open_roles)
    ids = ids_as_in(graph.item_ids, reading.ids("item"))
    reading.skip_empty(ids.isna().to_numpy())
    reading.drop(ids.isna(), "no item")
    reading.drop_by_rules()
    _check_match(reading, graph, ids[reading.kept], item_column)
    reading.drop(~ids.isin(graph.item_ids), "not an item of the graph", asked=True)
    text = text.set_axis(ids)[reading.kept]
    if repeats := text.drop_duplicates().index.duplicated().sum():
        reading.notes.append(
            f"{repeats:,} row(s) of {table.name} repeat an id; the first was used."
        )
    for reason, lines in table.faults.items():
        if len(lines):
            reading.notes.append(
                f"{len(lines):,} row(s) of {table.name}, such as line {lines[0]:,}, have {reason}. "
                "Their titles may be cut short."
            )
    facts = _facts(reading, text[~text.index.duplicated()])
    reading.finish(len(facts), "items")
    found = f"{table.name} describes {len(facts):,} of the {graph.n_items:,} items"
    if "title" in facts and len(titles := facts["title"].dropna().head(2)):
        found += ": " + " and ".join(f'{id} is "{title[:60]}"' for id, title in titles.items())
    reading.notes.append(found + ".")
    if graph.item_table is not None:  # what the interactions gave fills the table's gaps
        earlier = graph.item_table.set_axis(graph.item_ids)
        facts = facts.reindex(graph.item_ids).combine_first(earlier)
    return graph.with_item_table(facts)


def ids_as_in(ids: pd.Index, labels: pd.Categorical) -> pd.Series:
    """The labels as the graph writes them: one file's 17850.0 is another's 17850."""
    written = labels.categories.to_numpy(object, copy=True)
    found = find(ids, written)
    # A file that has both spellings means two ids.
    found[(found >= 0) & ids[found].isin(labels.categories)] = -1
    written[found >= 0] = ids[found[found >= 0]]
    return pd.Series(np.append(written, np.array([None]))[labels.codes], dtype="str")


def share_known(ids: pd.Index, text: pd.Series) -> float:
    """The share of the ids that are among the text."""
    written = pd.Index(text.dropna().unique(), dtype="str").str.removesuffix(".0")
    return float(ids.str.removesuffix(".0").isin(written).mean())


def no_match(reading: Reading, column: str, ids: pd.Index, role: str) -> InputError:
    theirs = some_of(reading.table.sample[column].dropna().unique()[:3].tolist())
    return InputError(
        f'No id in "{column}" of {reading.name} ({theirs}) is one of the graph\'s {role}s '
        f"({some_of(ids[:3].tolist())}). If this is the right file, name its --{role}-column."
    )


def _id_column(reading: Reading, graph: Graph, text: pd.DataFrame, item_column: str) -> str:
    table, given = reading.table, reading.roles.get("item")
    # Names come before values, as a count or a second kind of id can match by chance.
    likely = [name for role in ("item", "id", "title") for name in ranked(table, role)]
    namesake = table.find(item_column) if table.named else None
    names = [given] if given else [*filter(None, [namesake]), *likely, table.columns[0]]
    matched = {name: share_known(graph.item_ids, text[name]) for name in names}
    if max(matched.values()) == 0 and not given:
        names = [*names, *(name for name in text if not _is_numeric(text[name]))]
        matched = {name: share_known(graph.item_ids, text[name]) for name in names}
    if max(matched.values()) == 0:
        raise no_match(reading, names[0], graph.item_ids, "item")
    best = next(name for name in names if matched[name] >= max(matched.values()) / 2)
    if not given and best in (indexes := index_columns(table)):
        # Row numbers match small ids by chance, and would give each item another's title.
        keys = [name for name in text if name not in indexes and text[name].dropna().is_unique]
        if rivals := [n for n in keys if share_known(graph.item_ids, text[n]) >= matched[best] / 2]:
            question = f"Which column of {table.name} holds the items' ids?"
            raise ChoiceNeeded(question, "item_column", (*rivals, best))
    return best


def _take_labels(reading: Reading, text: pd.DataFrame, open_roles: list[str]) -> None:
    """Where names do not tell, the first column of words is the title, the second the category."""
    words = [name for name in text if name != reading.roles["item"] and not _is_numeric(text[name])]
    if reading.table.named:
        words = [n for n in words if role_of(n) == "item" or (len(words) == 1 and not role_of(n))][
            :1
        ]
    for place, role in enumerate(LABELS):
        found = [*ranked(reading.table, role), *words[place : place + 1]]
        if role in open_roles and found:
            reading.roles[role] = found[0]


def _check_match(reading: Reading, graph: Graph, ids: pd.Series, item_column: str) -> None:
    """Numbered ids overlap by chance, so that almost any file would pass for the item table."""
    name, table = reading.roles["item"], reading.table
    is_repeated = len(ids) > 1.25 * ids.nunique()
    users = [column for column, rank in ranked(table, "user").items() if rank[0] < 2]
    if (name in users and not reading.options.item_column) or (
        "title" not in reading.roles and (users or is_repeated)
    ):
        sign = f'a column of users, "{users[0]}"' if users else "several rows for an item"
        reading.doubt(f"{table.name} does not look like a table of items: it has {sign}.")
    if reading.options.item_column:
        return
    ours, theirs = (
        {sort for sort in _SORTS_OF_ITEM if re.search(sort, "".join(words_of(each)))}
        for each in (item_column, name)
    )
    shared = graph.item_ids.isin(ids).sum()
    if (ours and theirs and not ours & theirs) or 2 * shared < min(graph.n_items, ids.nunique()):
        question = (
            f'{table.name} may belong to other data: its ids are called "{name}", and {shared:,} '
            f'of its {ids.nunique():,} are among the {graph.n_items:,} in "{item_column}".'
        )
        reading.doubt(question, "item_column", name)


def _facts(reading: Reading, text: pd.DataFrame) -> pd.DataFrame:
    roles = reading.roles
    facts = pd.DataFrame({role: text[roles[role]] for role in LABELS if role in roles}, text.index)
    if "category" in roles:
        tags = facts["category"]
        tags = tags.str.replace(" ", "|") if roles["category"].endswith("_seq") else tags
        if tags.str.contains("|", regex=False).any():  # the first of several tags gives the colour
            facts["category"], facts["tags"] = tags.str.replace(r"\s*\|.*", "", regex=True), tags
    used = {*roles.values(), *LABELS, *index_columns(reading.table)}
    for name in (name for name in text if name not in used):
        facts[re.sub(r":(token|float)(_seq)?$", "", name)] = _feature(text[name])
    return facts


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
