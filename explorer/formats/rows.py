"""The steps that every kind of file takes, from its table to the ids in its usable rows."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.cells import fill_down, split_cells
from explorer.formats.options import RULES
from explorer.formats.reading import Reading
from explorer.formats.roles import choose_columns
from explorer.formats.strays import drop_strays
from explorer.formats.table import has_text
from explorer.formats.values import Mask, has_value
from explorer.graph.ids import find, some_of

LONGEST_ID = 32_767  # characters; a spreadsheet's cell holds no more


def read_ids_by_role(reading: Reading) -> list[pd.Categorical]:
    """A column for each of the roles in `Kind.ids`. Unusable rows are dropped, but stay in it."""
    kind = reading.declared
    choose_columns(reading)
    if kind.unit == "edges":
        fill_down(reading)
    split_cells(reading)
    with ThreadPoolExecutor(2) as threads:  # hashing the ids is the slowest step, and frees the GIL
        columns = list(threads.map(partial(_ids, reading), kind.ids))
    if (blank := (columns[0].codes < 0) & (columns[-1].codes < 0)).any():
        reading.kept[blank] = has_text(reading.table.rows[blank])  # an empty line is not a row
    if len(columns) > 1:
        drop_strays(reading, *columns)
        reading.drop(lone_nodes(reading, *columns), "a node with no edge (it is kept)", asked=True)
    for role, ids in zip(kind.ids, columns, strict=True):
        reading.drop(ids.codes < 0, f"no {role}")
    _drop_by_rules(reading)
    return columns


def lone_nodes(reading: Reading, users: pd.Categorical, items: pd.Categorical) -> Mask:
    """In a matrix, a list or a downloaded graph, a row with one id is a node that has no edge."""
    table = reading.table
    if reading.declared.unit != "edges" or reading.options.min_degree:
        return np.zeros(len(users), bool)
    return ((users.codes < 0) != (items.codes < 0)) & (table.exact or not table.has_own_columns)


def _ids(reading: Reading, role: str) -> pd.Categorical:
    ids = reading.table.labels(reading.roles[role])
    if len(long := ids.categories[ids.categories.str.len() > LONGEST_ID]):
        line = reading.table.rows.index[np.argmax(ids == long[0])]
        raise InputError(
            f"The {role} on line {line:,} of {reading.name} has {len(long[0]):,} characters, and "
            f"the limit is {LONGEST_ID:,}. Check the column, and look for a stray quote."
        )
    if role not in reading.declared.nodes:
        return ids
    found = find(reading.known, ids.categories)  # one file's 17850.0 is another's 17850
    written = ids.categories.to_numpy(object, copy=True)
    written[found >= 0] = reading.known[found[found >= 0]]
    codes, labels = pd.factorize(pd.Index(written, dtype="str"))
    return pd.Categorical.from_codes(np.append(codes, -1)[ids.codes], labels)


def _drop_by_rules(reading: Reading) -> None:
    for option in RULES:
        for wanted, values in reading.options.rules(option).items():
            name = reading.table.require(wanted)
            found = has_value(reading.table.rows[name], values)
            shown = " or ".join(f'"{value}"' for value in values)
            if option == "keep":
                reading.drop(~found, f"{name} is not {shown}", asked=True)
            else:
                reading.drop(found, f"{name} is {shown}", asked=True)
            if not found.any():
                seen = some_of(reading.table.sample(name).dropna().unique(), 8)
                reading.notes.append(f"No row has {shown} in {name}, whose values include {seen}.")
