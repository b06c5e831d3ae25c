"""What friends and tags add on Last.fm (`accuracy`), and what they cost in a step (`steps`)."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.splits import PAIR, lastfm
from benchmarks.timing import print_table, typical
from explorer import load, train
from explorer.datasets.generator import generate
from explorer.graph.split import hold_out
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.training.metrics import evaluate_popularity
from explorer.training.recipes import settings_for
from explorer.training.steps import Stepper


def accuracy() -> Iterator[list[str]]:
    folder = Path(os.environ["EXPLORER_TEST_DATA"])
    rows, pairs = lastfm(folder)
    users = pd.util.hash_pandas_object(rows["user"].astype(str), index=False) % 1000 < 150
    friends, tags = folder / "lastfm/user_friends.dat", folder / "lastfm/artist_tags.csv.gz"
    returning = pairs & rows["user"].isin(rows["user"][~pairs])
    for title, held, tested in (("Returning", pairs, returning), ("Newcomers", users, users)):
        graph = load(rows[~held], user_links=friends, item_links=tags).graph
        test = load(rows.loc[tested, PAIR]).graph
        run = train(graph, test=test)
        chosen = run.settings.model_dump()
        recalls = (
            evaluate_popularity(graph, hold_out(graph, test)).recall,
            run.record.test["recall@20"],
        )
        weights = (f"{chosen[name]:g}" for name in ("friend_weight", "tag_weight"))
        yield [title, *(f"{recall:.4f}" for recall in recalls), *weights]


def steps() -> Iterator[list[str]]:
    plain, rng = generate(20_000, 20_000, 0.00125).graph, np.random.default_rng(0)
    for count in (0, 125_000, 500_000, 2_000_000):
        users, items, tags = (rng.integers(20_000, size=(2, count // 2)) for _ in range(3))
        graph = plain.with_links(
            pd.DataFrame({end: plain.user_ids[users[end]] for end in (0, 1)}),
            pd.DataFrame({"item": plain.item_ids[items[0]], "tag": tags[0] // 10}),
        )
        step = Stepper(LightGCN(graph, settings_for(graph), torch.device("cpu")))
        yield [f"{count:,}", f"{1000 * typical(lambda step=step: step(0), 7):.0f}"]


if __name__ == "__main__":
    if "steps" not in sys.argv:
        print_table(["Test users", "Popularity", "LightGCN with links", "β", "γ"], accuracy())
    if "accuracy" not in sys.argv:
        print_table(["Links, beside 500,000 edges", "Milliseconds a step"], steps())
