"""Files that name items: plain lists of ids, and ranked lists for users."""

from pathlib import Path
from typing import Any

import pandas as pd
from charset_normalizer import from_bytes

from explorer.errors import InputError
from explorer.formats.detect.forms import read_table
from explorer.formats.detect.values import as_text, read_labels
from explorer.formats.exports import reaching
from explorer.formats.options import DataOptions


def read_ids(path: Path) -> list[str]:
    """One id a line."""
    with reaching(path):
        written = path.read_bytes()
    try:
        text = written.decode("utf-8-sig")
    except UnicodeDecodeError:
        text = str(from_bytes(written).best() or "")
    return [line.strip() for line in text.splitlines() if line.strip()]


def read_lists(source: Any) -> pd.DataFrame:
    """The columns `user` and `item`, with each user's best item first.

    The source needs those two and `rank` or `score`. Equal ranks keep the order of their rows.
    """
    table = read_table(source, DataOptions(header="yes"))
    named = {name.strip().lower(): name for name in table.columns}
    found = {role: named.get(role, named.get(f"{role}_id")) for role in ("user", "item")}
    by = next((name for name in ("rank", "score") if name in named), None)
    if by is None or None in found.values():
        raise InputError(
            f"Lists need the columns user, item, and rank or score, and {table.name} has "
            f"{', '.join(table.columns)}."
        )
    if faults := [reason for reason, rows in table.faults.items() if len(rows)]:
        raise InputError(f"{table.name} has rows that cannot be read: {faults[0]}.")
    lists = pd.DataFrame(
        {role: read_labels(table.rows[name], table.is_delimited) for role, name in found.items()}
    )
    written = table.rows[named[by]].reset_index(drop=True)
    numbers = written if pd.api.types.is_numeric_dtype(written) else as_text(written)
    if table.separator == ";" and numbers is not written:  # where the comma is the decimal mark
        numbers = numbers.str.replace(",", ".")
    lists["order"] = pd.to_numeric(numbers, errors="coerce") * (1 if by == "rank" else -1)
    lists = lists.dropna(subset=["user", "item"])
    if lists.empty:
        raise InputError(f"{table.name} has no lists.")
    if len(bad := lists.index[lists["order"].isna()]):
        raise InputError(f'In {table.name}, the {by} "{written[bad[0]]}" is not a number.')
    return lists.sort_values("order", kind="stable")[["user", "item"]].drop_duplicates()
