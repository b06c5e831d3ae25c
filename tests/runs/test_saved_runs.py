"""Runs that an earlier version saved must go on opening, and giving the same scores.

`python -m tests.runs.test_saved_runs` adds a run for any model that has none. Never remake one:
if a change makes this test fail, it has broken users' saved runs too.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from explorer.comparison.results import Result
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.recommenders.registry import MODELS
from explorer.runs.exports import reproducing_command
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.storage import open_run, save_run
from explorer.testing import suited

SAVED = Path(__file__).parent / "saved"


def scores(run):
    table = recommend(run, run.data.user_ids[:2], top=run.data.n_items)
    return table.set_index(["user", "item"])["score"].sort_index()


@pytest.mark.parametrize(
    "name", [*MODELS, "format-1-by-time", "format-2-with-links", "format-3-by-time"]
)
def test_a_saved_run_opens_and_scores_as_it_did(name):
    run, model = open_run(SAVED / name, "cpu"), name if name in MODELS else "lightgcn"
    expected = pd.read_csv(SAVED / name / "scores.csv", index_col=["user", "item"])["score"]
    assert scores(run).to_dict() == pytest.approx(expected.to_dict(), abs=1e-4)
    assert f"--model {model} " in reproducing_command(run)
    if run.split:
        tested = Result.of(run, "", run.split.test)
        assert tested.recall == pytest.approx(run.record.test["recall@20"])


def facts_of(run):
    graph, split = run.data, run.split
    edges = graph.edge_table()
    return {
        "edges": [len(edges), *edges.iloc[7].astype("str")],
        "repeats": int(graph.counts.sum()),
        "links": [len(graph.friend_pairs()), len(graph.tag_pairs()), *graph.tag_pairs().iloc[0]],
        "item": [graph.titles[3], graph.categories[3]],
        "split": [split.asked, *split.dates, *np.bincount(split.parts).tolist()],
        "test": [run.record.test["recall@20"], *run.test_lists[0, :3].tolist()],
        "newcomer": recommend(run, "newcomer", 3)["item"].tolist(),
        "again": recommend(run, "u1", 3, allow_repeats=True)["item"].tolist(),
    }


def assert_is_the_shops(run):
    expected = pd.read_csv(SAVED / "shop/scores.csv", index_col=["user", "item"])["score"]
    assert scores(run).to_dict() == pytest.approx(expected.to_dict(), abs=1e-4)
    assert facts_of(run) == json.loads((SAVED / "shop/facts.json").read_text())


def test_a_blend_of_format_2_with_times_repeats_and_links_opens_whole():
    assert_is_the_shops(open_run(SAVED / "shop", "cpu"))


def add_missing_runs():
    club = example("supper-club")
    features = {"category": ["Main", "Sweet"] * 5, "spice": np.linspace(0, 1, 10)}
    table = pd.DataFrame(features, index=club.item_ids)
    club = club.with_edges(club.users, club.items, np.arange(club.n_edges)).with_item_table(table)
    for model, kind in MODELS.items():
        if (SAVED / model).exists():
            continue
        graph = generate(40, 30, 0.45).graph if model == "lightgcn" else club  # one has a split
        small = {"dimensions": 4, "hidden": 4, "steps": 20}
        small = {k: v for k, v in small.items() if k in kind.settings_class.model_fields}
        run = train(suited(graph, model), model, refit=False, device="cpu", **small)
        scores(run).to_csv(save_run(run, SAVED / model) / "scores.csv")


if __name__ == "__main__":
    add_missing_runs()
