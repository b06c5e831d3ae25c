"""Numbering of ids. Ids are text; everything inside the engine uses their indices."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

Indices = NDArray[np.integer]
_FEW = 200  # up to here, looking ids up one by one is quicker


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


def find(ids: pd.Index, wanted: Iterable[object]) -> Indices:
    """The index of each wanted id, or -1. 17850 finds 17850.0, and the reverse, failing itself."""
    texts = [str(each).strip() for each in wanted]
    found = (
        ids.get_indexer(texts)
        if len(texts) > _FEW
        else np.array([_at(ids, each) for each in texts], int)
    )
    for place in np.flatnonzero(found < 0):
        if whole := re.fullmatch(r"(-?[0-9]+)(\.0)?", texts[place]):
            found[place] = _at(ids, whole[1] if whole[2] else f"{whole[1]}.0")
        elif not texts[place].isascii():
            found[place] = _at(ids, unicodedata.normalize("NFC", texts[place]))
    return found


def are_in(ids: pd.Index | pd.Series, others: pd.Index | pd.Series) -> NDArray[np.bool_]:
    """This is `isin` for text, which pandas does one Python object at a time."""
    text, wanted = (pa.array(each.astype("str")) for each in (ids, others))
    return np.asarray(compute.is_in(text, wanted))


def some_of(ids: Sequence[object], most: int = 3) -> str:
    """For a message, such as: "a", "b", "c" and 4 more."""
    rest = f" and {len(ids) - most:,} more" if len(ids) > most else ""
    return ", ".join(f'"{each}"' for each in ids[:most]) + rest


def counted(count: int | np.integer, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def tie_order(ids: pd.Index) -> Indices:
    """Indices sorted by a fixed hash of the id. It breaks ties, as ids often follow popularity."""
    return np.argsort(pd.util.hash_array(ids.to_numpy(object), categorize=False), kind="stable")


def _at(ids: pd.Index, text: str) -> int:
    return int(ids.get_loc(text)) if text in ids else -1


def _as_text(ids: Iterable[object]) -> pd.Index:
    return pd.Index(ids).astype("str").str.strip()


def _natural_order(ids: pd.Index) -> pd.Index:
    """Sort so that 2 comes before 10, and u2 before u10."""
    keys = pd.DataFrame({"stem": ids.str.rstrip("0123456789"), "size": ids.str.len(), "id": ids})
    return ids[keys.sort_values(["stem", "size", "id"]).index]
