"""Databases keep users in a table of orders, and items in a table of order lines."""

from dataclasses import replace

import numpy as np
import pandas as pd

from explorer.formats.detect.names import is_order, role_of
from explorer.formats.detect.values import as_text
from explorer.formats.table import Table
from explorer.graph import limits
from explorer.graph.ids import Indices


def parts_to_join(headers: dict[str, list[str]]) -> list[str]:
    """Of tables with these columns, the only one of users and items, or orders and their lines."""
    roles = {name: set(map(role_of, columns)) for name, columns in headers.items()}
    if whole := [name for name in headers if {"user", "item"} <= roles[name]]:
        return whole if len(whole) == 1 else []
    keyed = [name for name in headers if any(map(is_order, headers[name]))]
    orders = [name for name in keyed if "user" in roles[name]]
    lines = [name for name in keyed if "item" in roles[name]]
    if len(orders) != 1 or len({tuple(headers[name]) for name in lines}) != 1:
        return []
    return [*orders, *lines] if _key(headers[orders[0]], headers[lines[0]]) else []


def joined(name: str, orders: Table, *parts: Table) -> Table:
    """Each line with the fields of its order. A line whose order is missing has no user."""
    if not parts:
        return orders
    key = _key(orders.columns, parts[0].columns)
    lines = pd.concat([part.rows for part in parts])
    limits.check_rows(len(lines), name)
    limits.require_memory_to_read(30 * len(lines) * len(orders.columns), name)
    keys = as_text(orders.rows[key])
    is_first = (keys.notna() & ~keys.duplicated()).to_numpy()
    at = pd.Index(keys[is_first]).get_indexer(as_text(lines[key]))
    for column in (column for column in orders.columns if column not in lines):
        lines[column] = orders.rows[column].array[is_first].take(at, allow_fill=True)
    # Row numbers run on from one part to the next.
    above = np.cumsum([0, *(part.rows.index.max() for part in parts)])
    lines.index = np.concatenate(
        [part.rows.index + at for part, at in zip(parts, above, strict=False)]
    )
    faults: dict[str, Indices] = {}
    for part, start in zip(parts, above, strict=False):
        for why, numbers in part.faults.items():
            faults[why] = np.append(faults.get(why, numbers[:0]), numbers + start)
    step = f'{" and ".join(part.name for part in parts)} took users from {orders.name}, by "{key}".'
    return replace(parts[0], name=name, rows=lines, faults=faults, steps=(step,))


def _key(orders: list[str], lines: list[str]) -> str | None:
    return next((name for name in orders if is_order(name) and name in lines), None)
