"""From an item table to numbers: title words, the values of text columns, and scaled numbers."""

import numpy as np
import pandas as pd
from scipy import sparse

from explorer.errors import InputError

_MOST_TOKENS = 20_000
_MOST_DEVIATIONS = 3


class ItemFeatures:
    """Learns from one table which features exist, and reads them from any table like it."""

    def __init__(self, table: pd.DataFrame) -> None:
        numbers = _numbers(table.select_dtypes(["number", "bool"]))
        numbers = numbers.loc[:, numbers.std() > 0]
        self._means, self._deviations = numbers.mean(), numbers.std()
        self.number_columns = list(numbers.columns)
        texts = list(table.select_dtypes(exclude=["number", "bool"]).columns)
        counts = _tokens(table[texts]).value_counts(["column", "token"], sort=False).sort_index()
        # A token on a single item says nothing about any other: it would only be an id.
        self._tokens = counts[counts > 1].nlargest(_MOST_TOKENS).index
        self.text_columns = [name for name in texts if name in self._tokens.unique("column")]

    def __len__(self) -> int:
        return len(self._tokens) + len(self.number_columns)

    def of(self, table: pd.DataFrame) -> sparse.csr_array:
        """A row per item. Each text column's tokens have unit length together; a gap is 0."""
        found = _tokens(table.reindex(columns=self.text_columns))
        places = self._tokens.get_indexer(pd.MultiIndex.from_frame(found[["column", "token"]]))
        found, places = found[places >= 0], places[places >= 0]
        weights = found.groupby(["row", "column"])["token"].transform("size").to_numpy(float)
        shape = (len(table), len(self._tokens))
        tokens = sparse.csr_array((weights**-0.5, (found["row"].to_numpy(int), places)), shape)
        numbers = _numbers(table.reindex(columns=self.number_columns))
        scaled = ((numbers - self._means) / self._deviations).fillna(0).to_numpy(float)
        scaled = scaled.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS)
        return sparse.hstack([tokens, sparse.csr_array(scaled)], "csr", np.float32)


def _numbers(table: pd.DataFrame) -> pd.DataFrame:
    try:
        numbers = table.astype(float)
    except ValueError as error:
        raise InputError(f"The features {', '.join(table.columns)} are numbers: {error}") from error
    return numbers.where(np.isfinite(numbers))


def _tokens(table: pd.DataFrame) -> pd.DataFrame:
    """A row for each distinct word of a title, and each `|`-separated value of other columns."""
    found = [pd.DataFrame(columns=["row", "column", "token"])]
    for name, column in table.reset_index(drop=True).items():
        text = column.dropna().astype("str").str.casefold().str
        tokens = (text.findall(r"\w{2,}") if name == "title" else text.split("|")).explode()
        tokens = tokens.dropna().astype("str").str.strip().loc[lambda token: token != ""]
        found.append(
            pd.DataFrame({"row": tokens.index, "column": name, "token": tokens.to_numpy()})
        )
    return pd.concat(found).drop_duplicates()
