"""Friendships and tags, from their own files or from a column of the item table.

The graph is known by then, so its ids settle which columns hold nodes, and what is a header.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.account import Account, Sieve
from explorer.formats.detect.columns import index_columns
from explorer.formats.detect.forms import read_table
from explorer.formats.detect.names import FRIEND, role_of
from explorer.formats.detect.values import read_labels, read_numbers
from explorer.formats.options import ChoiceNeeded, DataOptions
from explorer.formats.table import Table
from explorer.graph.graph import Graph
from explorer.graph.ids import find, some_of

_END = rf"{FRIEND}|user|member|person|^(from|to|source|target|src|dst|node|id|name|[ab])[ _]?\d?$"
_TAG = r"(?i)tag|genre|series|show|categor|keyword|topic|label|author|brand|subject|collection"
_STRENGTH = r"(?i)^(trust|weight|value|sign|strength|rating|score)([ _]?value)?$"
_SHORT_LIST = 50


@dataclass(frozen=True, eq=False)
class LinkRows:
    """A relation's file, and what became of its rows. `account.edges` counts the links."""

    name: str
    kind: str  # "friendships" or "tag links"
    account: Account
    columns: tuple[str, str]
    new_nodes: int  # users or items that only this file names

    def __str__(self) -> str:
        account, node = self.account, "user" if self.kind == "friendships" else "item"
        text = (
            f'{self.name} ("{self.columns[0]}", "{self.columns[1]}"): {account.rows_read:,} rows '
            f"read = {account.edges:,} {self.kind} + {account.rows_merged:,} merged repeats + "
            f"{len(account.dropped):,} dropped"
        )
        text += f" ({account.reasons})" * bool(account.reasons)
        new = f" {self.new_nodes:,} {node}(s) have links but no edge." * bool(self.new_nodes)
        return f"{text}.{new}"


def attach_friends(graph: Graph, source: Any, options: DataOptions) -> tuple[Graph, LinkRows]:
    """A follow counts as a friendship, whichever way it points."""
    table = _table(source, graph.user_ids, options)
    columns = _friend_columns(table, graph.user_ids)
    one, other = (_ids(table, name, graph.user_ids) for name in columns)
    faults = {
        "no user": one.isna() | other.isna(),
        "a user linked to themselves": one == other,
        "a weight of 0 or less": _against(table, columns),
        **_filtered(options, "user", graph.user_ids, one, other),
    }
    pairs, sieve = _sift(table, pd.DataFrame({"user": one, "friend": other}), faults)
    linked = graph.with_links(friends=pairs)
    account = sieve.account(len(linked.links.friends))
    new = linked.n_users - graph.n_users
    return linked, LinkRows(table.name, "friendships", account, columns, new)


def attach_tags(graph: Graph, source: Any, options: DataOptions) -> tuple[Graph, LinkRows]:
    """A cell such as "Comedy|Drama" counts as a row for each of its tags."""
    table = _table(source, graph.item_ids, options)
    columns = _tag_columns(table, graph.item_ids)
    items, tags = _ids(table, columns[0], graph.item_ids), _text(table, columns[1])
    faults = {
        "no item": items.isna(),
        "no tag": tags.fillna("").str.fullmatch(r"[|\s]*"),
        **_filtered(options, "item", graph.item_ids, items),
    }
    pairs, sieve = _sift(table, pd.DataFrame({"item": items, "tag": tags}), faults)
    linked = graph.with_links(tags=(pairs := _one_tag_a_row(pairs)), tag_kind=_kind(columns[1]))
    count = len(linked.links.tagged)
    account = replace(sieve.account(count), rows_merged=len(pairs) - count)
    new = linked.n_items - graph.n_items
    return linked, LinkRows(table.name, "tag links", account, columns, new)


def tag_sources(graph: Graph) -> list[str]:
    """The columns of the item table whose values can become tags."""
    table = pd.DataFrame() if graph.item_table is None else graph.item_table
    words = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    return [name for name in words if name not in ("title", "tags" * ("category" in words))]


def tags_from_table(graph: Graph, column: str, category_column: str | None) -> Graph:
    """Add a column's values to the graph's tags. `category_column` is the file's name for it."""
    names = {name.lower(): name for name in tag_sources(graph)}
    if category_column and "category" in names:
        names.setdefault(category_column.lower(), "category")
    if graph.item_table is None or (name := names.get(column.strip().lower())) is None:
        has = f"Choose from {', '.join(tag_sources(graph))}." if names else "Add one with --items."
        raise InputError(f'No item table has a column of words called "{column}". {has}')
    # Of several genres, `category` keeps the first and `tags` all.
    values = graph.item_table["tags" if name == "category" and "tags" in graph.item_table else name]
    pairs = _one_tag_a_row(pd.DataFrame({"item": graph.item_ids, "tag": values}).dropna())
    kind = "tag" if graph.links.n_tags else _kind((name == "category" and category_column) or name)
    return graph.with_more_tags(pairs, kind)


def _kind(column: str) -> str:
    """A column's name as the word for one of its tags, if it is a word that reads well."""
    found = re.search(_TAG, column)
    return found[0].lower().replace("categor", "category") if found else "tag"


def _table(source: Any, ids: pd.Index, options: DataOptions) -> Table:
    if hasattr(source, "edges") and hasattr(source, "adj"):  # a networkx graph
        source = pd.DataFrame([edge[:2] for edge in source.edges], columns=["source", "target"])
    own = DataOptions(encoding=options.encoding)
    try:
        table = read_table(source, own)
    except ChoiceNeeded as doubt:  # the options that it names are those of the interactions
        if doubt.option != "format":
            raise InputError(f"{doubt.question} Save the links alone, as CSV.") from doubt
        form: Any = "adjacency" if doubt.answers[0] == "baskets" else "table"  # names recur
        table = read_table(source, own := replace(own, format=form))
    if table.format in ("table", "xlsx") and not table.rows.empty:
        first = table.columns if table.named else table.sample.iloc[0].dropna().tolist()
        has_node = (find(ids, first) >= 0).any()
        heads = sum(bool(re.search(f"{_END}|{_TAG[4:]}", c) or role_of(c)) for c in first)
        if table.named and has_node and heads < 2:
            table = read_table(source, replace(own, header="no"))
        elif not table.named and not has_node and heads >= 2:
            table = read_table(source, replace(own, header="yes"))
    if table.rows.empty:
        raise InputError(f"{table.name} has no rows of data.")
    return table


def _friend_columns(table: Table, users: pd.Index) -> tuple[str, str]:
    names = _usable(table, "a user and a friend")
    named = [name for name in names if re.search(_END, name) or role_of(name) == "user"]
    named = [name for name in named if not re.match(_STRENGTH, name) and role_of(name) != "time"]
    keys = [name for name in named if name.lower() != "id"]  # a database's own, for each row
    likely = next(each for each in (keys, named, names) if len(each) >= 2)
    matching = [name for name in likely if _share_known(table, name, users)]
    one, other, *_ = matching if len(matching) > 1 else likely
    # A short list may hold newcomers alone on one side. A long one is then some other table.
    if not matching or (len(matching) == 1 and len(table.rows) > _SHORT_LIST):
        raise _no_match(table, other if one in matching else one, users, "user")
    return one, other


def _tag_columns(table: Table, items: pd.Index) -> tuple[str, str]:
    names = _usable(table, "an item and a tag")
    words = [name for name in names if re.search(_TAG, name) or role_of(name) == "category"]
    others = [name for name in names if name not in words[:1] and role_of(name) != "user"] or names
    # Names come before values, as a user's or a tag's number can match by chance.
    others.sort(key=lambda name: role_of(name) != "item")
    matched = {name: _share_known(table, name, items) for name in others}
    if not max(matched.values()):
        raise _no_match(table, others[0], items, "item")
    item = next(name for name in others if matched[name] >= max(matched.values()) / 2)
    rest = [name for name in names if name != item]
    rest.sort(key=lambda name: role_of(name) in ("user", "time", "title"))
    return item, next(name for name in (*words, *rest) if name != item)


def _usable(table: Table, wanted: str) -> list[str]:
    if len(table.columns) < 2:
        raise InputError(f"{table.name} needs two columns: {wanted}.")
    names = [name for name in table.columns if name not in index_columns(table)]
    return names if len(names) > 1 else table.columns


def _share_known(table: Table, column: str, ids: pd.Index) -> float:
    values = _text(table, column).dropna().unique()
    return float(pd.Index(values).str.removesuffix(".0").isin(_bare(ids)).sum() / len(ids))


def _no_match(table: Table, column: str, ids: pd.Index, kind: str) -> InputError:
    theirs = some_of(table.sample[column].dropna().unique()[:3].tolist())
    return InputError(
        f'No id in "{column}" of {table.name} ({theirs}) is one of the graph\'s {kind}s '
        f"({some_of(ids[:3].tolist())}), so these are not links between its nodes."
    )


def _text(table: Table, column: str) -> pd.Series:
    return pd.Series(read_labels(table.rows[column], table.is_delimited)).astype("str")


def _ids(table: Table, column: str, ids: pd.Index) -> pd.Series:
    """As the graph writes them: one file's 17850.0 is another's 17850."""
    labels = read_labels(table.rows[column], table.is_delimited)
    written = labels.categories.to_numpy(object, copy=True)
    found = find(ids, written)
    written[found >= 0] = ids[found[found >= 0]]
    return pd.Series(np.append(written, np.array([None]))[labels.codes], dtype="str")


def _bare(ids: pd.Index) -> pd.Index:
    return ids.str.removesuffix(".0")


def _against(table: Table, ends: tuple[str, str]) -> np.ndarray:
    """Signed networks list distrust beside trust."""
    others = [name for name in table.columns if name not in ends]
    for name in [n for n in others if re.match(_STRENGTH, n)] if table.named else others[:1]:
        return read_numbers(table.rows[name], "point") <= 0
    return np.zeros(len(table.rows), bool)


def _filtered(options: DataOptions, kind: str, ids: pd.Index, *ends: pd.Series) -> dict[str, Any]:
    """Links must not bring back the nodes that a minimum degree took out."""
    if not options.min_degree:
        return {}
    outside = np.any([~end.isin(ids) for end in ends], axis=0)
    return {f"{kind} has under {options.min_degree} edges": outside}


def _sift(table: Table, pairs: pd.DataFrame, faults: dict[str, Any]) -> tuple[pd.DataFrame, Sieve]:
    sieve = Sieve(table, pairs.isna().all(axis="columns").to_numpy())
    for reason, rows in (table.faults | faults).items():
        sieve.drop(np.asarray(rows), reason)
    return pairs[sieve.kept], sieve


def _one_tag_a_row(pairs: pd.DataFrame) -> pd.DataFrame:
    tags = pairs["tag"].astype("str")
    if tags.str.contains("|", regex=False).any():
        pairs = pairs.assign(tag=tags.str.split("|")).explode("tag")
    pairs = pairs.assign(tag=pairs["tag"].astype("str").str.strip())
    return pairs[~pairs["tag"].isin(["", "(no genres listed)"])]  # MovieLens's mark for none
