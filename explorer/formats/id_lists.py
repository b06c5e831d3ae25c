"""Files that name items: plain lists of ids, and ranked lists for users."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from explorer.errors import InputError
from explorer.formats.detect.columns import candidates
from explorer.formats.detect.forms import as_utf8, read_item_table, read_table
from explorer.formats.detect.names import role_of, words_of
from explorer.formats.detect.values import Floats, read_labels, read_numbers
from explorer.formats.exports import reaching
from explorer.formats.files import File
from explorer.formats.options import DataOptions
from explorer.formats.table import Table
from explorer.graph.ids import find

# Words in a column's name, and whether its lowest number is best (1) or its highest (-1).
_ORDERS = (
    ({"rank", "ranking", "position", "pos", "slot"}, 1),
    ({"score", "prediction", "probability", "relevance"}, -1),
)
_NOT_LINES = (".xlsx", ".xls", ".ods", ".parquet", ".json")
_ROW = re.compile("[,;\t|]")
_RECOMMENDED = {"recommendation", "recommended", "rec", "reco"}


def read_ids(source: Path | pd.DataFrame, known: pd.Index) -> list[str]:
    """Items' ids: one a line, or a table's column of them. `known` tells an id from a row."""
    if isinstance(source, Path) and source.suffix.lower() not in _NOT_LINES:
        with reaching(source):
            text = as_utf8(File(source.name, source.read_bytes()))[0].decode()
        lines = [line.strip() for line in text.splitlines() if line.strip()]
        if (find(known, lines) >= 0).any() or 2 * len([*filter(_ROW.search, lines)]) <= len(lines):
            return _without_heading(lines, known)
    table = read_item_table(source, DataOptions())
    named = [name for role in ("item", "id") for _, name in candidates(table, role)]
    name = (named or table.columns)[0]
    ids = pd.Series(read_labels(table.rows[name], table.is_delimited)).dropna().tolist()
    # Without familiar names, the first row may have been taken for a header.
    return [name, *ids] if table.named and name in known else _without_heading(ids, known)


def _without_heading(ids: list[str], known: pd.Index) -> list[str]:
    return ids[1:] if ids and ids[0] not in known and role_of(ids[0]) in ("item", "id") else ids


def read_lists(source: Any) -> pd.DataFrame:
    """The columns `user` and `item`, with each user's best item first.

    The source has those two, under any usual names, and a rank or a score; or else a row for each
    user, with columns such as "Item 1" and "Item 2". Equal ranks keep the order of their rows.
    """
    table = read_table(source, DataOptions(header="yes"))
    orders = [(name, sign) for words, sign in _ORDERS for name in _named(table, words)]
    by, sign = min(orders, key=lambda order: len(words_of(order[0])), default=(None, 1))
    users = [name for _, name in candidates(table, "user")]
    items = [name for _, name in candidates(table, "item")] or _named(table, _RECOMMENDED)
    items = [name for name in items if name != by]
    if not (users and items and (by or table.steps)):
        raise InputError(
            f"Lists need the columns user, item, and rank or score, and {table.name} has "
            f"{', '.join(table.columns)}."
        )
    if faults := [reason for reason, rows in table.faults.items() if len(rows)]:
        raise InputError(f"{table.name} has rows that cannot be read: {faults[0]}.")
    found = {"user": users[0], "item": items[0]}
    lists = pd.DataFrame(
        {role: read_labels(table.rows[name], table.is_delimited) for role, name in found.items()}
    )
    lists["order"] = sign * _numbers(table, by) if by else 0
    lists = lists.dropna(subset=["user", "item"])
    if lists.empty:
        raise InputError(f"{table.name} has no lists.")
    if len(bad := lists.index[lists["order"].isna()]):
        written = table.rows[by].iloc[bad[0]]
        raise InputError(f'In {table.name}, the {by} "{written}" is not a number.')
    return lists.sort_values("order", kind="stable")[["user", "item"]].drop_duplicates()


def _numbers(table: Table, name: str) -> Floats:
    """Scores are mostly distinct and plainly written, which `read_numbers` is slow for."""
    try:
        return table.rows[name].astype(float).to_numpy()
    except (ValueError, TypeError):
        return read_numbers(table.rows[name], "point" if table.separator == "," else "comma")


def _named(table: Table, words: set[str]) -> list[str]:
    return [name for name in table.columns if words & set(words_of(name))]
