"""RMSE with default settings, on a fifth of the ratings, chosen by a hash of the pair."""

import os
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.timing import print_table
from explorer import load, train

COLUMNS = ["user", "item", "rating"]


def rows() -> Iterator[list[str]]:
    folder = Path(os.environ["EXPLORER_TEST_DATA"])
    movies = pd.read_csv(folder / "ml-latest-small/ratings.csv", header=0, names=[*COLUMNS, "time"])
    films = pd.read_csv(folder / "filmtrust/ratings.txt", sep=" ", names=COLUMNS)
    trust = folder / "filmtrust/trust.txt"
    for name, table, friends in (("ml-latest-small", movies, None), ("filmtrust", films, trust)):
        held = pd.util.hash_pandas_object(table[COLUMNS[:2]].astype(str), index=False) % 1000 < 200
        graph = load(table[COLUMNS][~held], user_links=friends).graph
        test = load(table[COLUMNS][held & table["user"].isin(table["user"][~held])]).graph
        for model in ("gcmc", "graphrec"):
            record = train(graph, model, test=test).record
            errors = (record.test[key] for key in ("rmse", "mae", "biases_rmse", "biases_mae"))
            yield [name, model, *(f"{e:.4f}" for e in errors), f"{record.seconds['train']:.0f}"]


if __name__ == "__main__":
    print_table(["Data", "Model", "RMSE", "MAE", "Biases' RMSE", "Biases' MAE", "Seconds"], rows())
