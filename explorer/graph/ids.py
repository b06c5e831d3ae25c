"""Numbering of ids. Ids are text; everything inside the engine uses their indices."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Indices = NDArray[np.integer]


def number(ids: Iterable[object], also: Iterable[object] = ()) -> tuple[pd.Index, Indices]:
    """Return the distinct ids, with `also`, in a fixed order, and the index of each of `ids`.

    The order depends on the ids alone. A categorical column is numbered without reading its rows
    as text, which is the quick way in for millions of rows.
    """
    column = ids if isinstance(ids, pd.Series | pd.Index | pd.Categorical) else pd.Series(ids)
    codes, distinct = pd.factorize(column, use_na_sentinel=False)
    written = _as_text(distinct)
    ordered = _natural_order(written.append(_as_text(list(also))).unique())
    return ordered, ordered.get_indexer(written).astype(np.int32)[codes]


def tie_order(ids: pd.Index) -> Indices:
    """Indices sorted by a fixed hash of the id. It breaks ties, as ids often follow popularity."""
    return np.argsort(pd.util.hash_array(ids.to_numpy(object), categorize=False), kind="stable")


def _as_text(ids: Iterable[object]) -> pd.Index:
    return pd.Index(ids).astype("str").str.strip()


def _natural_order(ids: pd.Index) -> pd.Index:
    """Sort so that 2 comes before 10, and u2 before u10."""
    keys = pd.DataFrame({"stem": ids.str.rstrip("0123456789"), "size": ids.str.len(), "id": ids})
    return ids[keys.sort_values(["stem", "size", "id"]).index]
