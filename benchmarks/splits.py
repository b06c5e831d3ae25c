"""Fixed splits of public data sets, from $EXPLORER_TEST_DATA.

Test pairs are new to their user, and test users have training rows.
"""

from functools import cache

import pandas as pd

from benchmarks.data import data_file
from explorer.datasets.load import load
from explorer.graph.graph import Graph

PAIR = ["user", "item"]


def retail() -> tuple[pd.DataFrame, pd.Series]:
    """Online Retail, tested on its last month."""
    rows = pd.read_csv(data_file("online-retail/online_retail.csv.gz"), dtype=str)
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


def tweets() -> tuple[pd.DataFrame, pd.Series]:
    """MovieTweetings, tested on its newest tenth."""
    rows = pd.read_csv(
        data_file("movietweetings/ratings.dat"),
        sep="::",
        engine="python",
        names=[*PAIR, "rating", "time"],
        dtype={"user": str, "item": str},
    )
    return rows, rows["time"] > rows["time"].quantile(0.9)


def movies() -> tuple[pd.DataFrame, pd.Series]:
    """MovieLens (latest, small), tested on each user's newest tenth."""
    names = [*PAIR, "rating", "time"]
    rows = pd.read_csv(data_file("ml-latest-small/ratings.csv"), header=0, names=names)
    return rows, rows.groupby("user")["time"].rank(method="min", pct=True) > 0.9


def lastfm() -> tuple[pd.DataFrame, pd.Series]:
    """HetRec's Last.fm, which has no times, tested on a fifth of its pairs."""
    file = data_file("lastfm/user_artists.dat.gz")
    rows = pd.read_csv(file, sep="\t", header=0, names=[*PAIR, "plays"])
    return rows, _by_hash(rows[PAIR], 200)


def beauty() -> tuple[pd.DataFrame, pd.Series]:
    """Amazon Beauty, tested on each user's last item. Time counts back from a row's end."""
    lines = data_file("amazon-beauty/sequences.txt").read_text().splitlines()
    pairs = [(user, item) for user, *items in map(str.split, lines) for item in items]
    rows = pd.DataFrame(pairs, columns=PAIR)
    rows["time"] = 1000 - rows.groupby("user").cumcount(ascending=False)
    return rows, rows["time"] == 1000


SPLITS = {make.__name__: make for make in (retail, tweets, movies, lastfm, beauty)}


@cache
def fixed_split(name: str) -> tuple[Graph, Graph]:
    rows, held = SPLITS[name]()
    train, test = rows[~held], rows[held]
    test = test[~pd.MultiIndex.from_frame(test[PAIR]).isin(pd.MultiIndex.from_frame(train[PAIR]))]
    return load(train).graph, load(test.loc[test["user"].isin(train["user"]), PAIR]).graph


def linked_split(name: str) -> tuple[Graph, Graph]:
    """Last.fm with friends and tags, tested on "Returning" users' pairs, or on "Newcomers"."""
    rows, held = lastfm()
    tested = held & rows["user"].isin(rows["user"][~held])
    if name == "Newcomers":
        held = tested = _by_hash(rows["user"], 150)
    friends, tags = data_file("lastfm/user_friends.dat"), data_file("lastfm/artist_tags.csv.gz")
    graph = load(rows[~held], user_links=friends, item_links=tags).graph
    return graph, load(rows.loc[tested, PAIR]).graph


def rating_split(name: str) -> tuple[Graph, Graph]:
    """Tested on a fifth of the ratings. MovieLens 100K's first fold is its first 20,000 rows."""
    columns, friends = [*PAIR, "rating"], None
    if name == "MovieLens 100K":
        rows = pd.read_csv(data_file("ml-100k/u.data"), sep="\t", names=[*columns, "time"])
        return load(rows[20_000:]).graph, load(rows[:20_000]).graph
    if name == "FilmTrust":
        rows = pd.read_csv(data_file("filmtrust/ratings.txt"), sep=" ", names=columns)
        friends = data_file("filmtrust/trust.txt")
    else:
        rows = movies()[0][columns]
    held = _by_hash(rows[PAIR], 200)
    tested = held & rows["user"].isin(rows["user"][~held])
    return load(rows[~held], user_links=friends).graph, load(rows[tested]).graph


def _by_hash(values: pd.DataFrame | pd.Series, thousandths: int) -> pd.Series:
    return pd.util.hash_pandas_object(values.astype(str), index=False) % 1000 < thousandths
