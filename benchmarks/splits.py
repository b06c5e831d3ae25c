"""Fixed splits of four public data sets, from $EXPLORER_TEST_DATA.

Test pairs are new to their user, and test users have training rows.
"""

import os
from functools import cache
from pathlib import Path

import pandas as pd

from explorer.datasets.load import load
from explorer.graph.graph import Graph

PAIR = ["user", "item"]


def retail(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    """Online Retail, tested on its last month."""
    rows = pd.read_csv(folder / "online-retail/online_retail.csv.gz", dtype=str)
    rows = rows.dropna(subset="CustomerID")
    rows = pd.DataFrame(
        {
            "user": rows["CustomerID"],
            "item": rows["StockCode"],
            "quantity": rows["Quantity"].astype(int),
            "time": pd.to_datetime(rows["InvoiceDate"]),
        }
    ).query("quantity > 0")
    return rows, rows["time"] >= "2011-11-09"


def tweets(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    """MovieTweetings, tested on its newest tenth."""
    rows = pd.read_csv(
        folder / "movietweetings/ratings.dat",
        sep="::",
        engine="python",
        names=[*PAIR, "rating", "time"],
        dtype={"user": str, "item": str},
    )
    return rows, rows["time"] > rows["time"].quantile(0.9)


def movies(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    """MovieLens (latest, small), tested on each user's newest tenth."""
    names = [*PAIR, "rating", "time"]
    rows = pd.read_csv(folder / "ml-latest-small/ratings.csv", header=0, names=names)
    return rows, rows.groupby("user")["time"].rank(method="min", pct=True) > 0.9


def lastfm(folder: Path) -> tuple[pd.DataFrame, pd.Series]:
    """HetRec's Last.fm, which has no times, tested on a fifth of its pairs."""
    file = folder / "lastfm/user_artists.dat.gz"
    rows = pd.read_csv(file, sep="\t", header=0, names=[*PAIR, "plays"])
    return rows, pd.util.hash_pandas_object(rows[PAIR].astype(str), index=False) % 1000 < 200


SPLITS = {make.__name__: make for make in (retail, tweets, movies, lastfm)}


@cache
def fixed_split(name: str) -> tuple[Graph, Graph]:
    rows, held = SPLITS[name](Path(os.environ["EXPLORER_TEST_DATA"]))
    train, test = rows[~held], rows[held]
    test = test[~pd.MultiIndex.from_frame(test[PAIR]).isin(pd.MultiIndex.from_frame(train[PAIR]))]
    return load(train).graph, load(test.loc[test["user"].isin(train["user"]), PAIR]).graph
