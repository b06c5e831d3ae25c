from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from explorer.explanation.spreading import LEVELS, NOT_REACHED, spreading
from explorer.explanation.what_if import with_history
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.graph.links import Links
from explorer.maps.colours import (
    NO_VALUE,
    PLAIN_USER,
    by_gain,
    by_recall,
    by_scores,
    graph_colourings,
)
from explorer.maps.mapper import Mapper
from explorer.maps.naming import name_regions
from explorer.runs.make import train
from explorer.training.metrics import evaluate
from tests.maps.islands import CPU, KINDS, islands

GROUPS = np.arange(480) % 6


def test_regions_are_the_islands_and_keep_their_colours():
    graph, vectors = islands(category=lambda n: KINDS[n % 6])
    mapper = Mapper(graph, CPU)
    before, after = (mapper.settle(vectors).regions for _ in range(2))
    names = [before.regions[region].name.split(" · ")[0] for region in before.of[120:]]
    assert names == [KINDS[group] for group in GROUPS]
    colours = [[each.regions[n].colour for n in each.of[120:]] for each in (before, after)]
    assert np.mean(np.equal(*colours)) > 0.9 and len(set(colours[0])) >= 6


@pytest.mark.parametrize(
    ("columns", "first"),
    [
        ({"category": lambda n: KINDS[n % 6]}, "Poetry"),
        ({"title": lambda n: f"The big book of {KINDS[n % 6]}, {n}"}, "Poetry"),
        ({"title": lambda n: f"Harry Potter {n}" if n % 6 == 0 else f"Tale {n}"}, "Harry Potter"),
        ({"category": lambda n: KINDS[n % 2], "by": lambda n: f"Poet {n % 6}"}, "Poetry · Poet 0"),
        ({"category": lambda n: "Books", "title": lambda n: f"{n} (a tale)"}, "6"),
        ({"title": lambda n: f"Film {n}, The ({1990 - n % 6 * 10})"}, "1990s · The Film 6"),
        ({"year": lambda n: 1995 - n % 6 * 20 - n // 6 % 2 * 10}, "1980s–90s · around i6"),
        ({"genres": lambda n: f"Drama|{KINDS[n % 6]}", "title": str}, "Poetry · 6"),
        ({"title": lambda n: f"RED {KINDS[n % 6].upper()} {n}"}, "Red poetry"),
        ({}, "around i6"),
    ],
)
def test_a_region_is_named_by_what_sets_it_apart_or_else_its_most_popular_item(columns, first):
    graph = islands(**columns)[0]
    assert graph.item_degrees[::6].argmax() in (0, 1)
    graph = graph.with_edges(np.r_[graph.users, 50:60], np.r_[graph.items, [6] * 10])
    names = name_regions(graph, GROUPS, 6)
    assert names[0] == first and len(set(names)) == 6


def test_regions_colour_the_map_where_categories_would_be_confetti():
    telling, confetti = (islands(category=of)[0] for of in (lambda n: n % 6, lambda n: n % 7))
    assert next(iter(graph_colourings(telling))) == "column:category"
    assert next(iter(graph_colourings(confetti))) == "region"
    assert "column:category" in graph_colourings(confetti)


def test_a_region_can_be_named_by_the_tags_linked_to_its_items():
    graph = islands(title=str)[0]
    links = Links(tagged=np.c_[np.arange(480), GROUPS].astype(np.int32), tag_ids=pd.Index(KINDS))
    names = name_regions(replace(graph, links=links), GROUPS, 6)
    assert [name.split(" · ")[0] for name in names] == KINDS


def test_every_item_column_is_a_colouring_in_which_gaps_have_no_value():
    graph = islands(
        price=lambda n: np.nan if n == 7 else float(n),
        category=lambda n: "Common" if n < 400 else f"Rare {n}",
        tags=lambda n: f"{KINDS[n % 6]}|Old",
        title=str,
    )[0]
    found = graph_colourings(graph)
    assert "column:title" not in found
    category, price = found["column:category"], found["column:price"]["codes"][120:]
    assert category["names"][0] == "Common" and category["others"]
    assert set(category["codes"][:120]) == {PLAIN_USER} and set(category["codes"][120:520]) == {0}
    assert price[7] == NO_VALUE and (np.diff(np.delete(price, 7).astype(int)) >= 0).all()
    assert sorted(found["column:tags"]["names"]) == sorted(KINDS)


def test_scores_and_recall_colour_by_the_models_own_figures():
    run = train(example("noise"), refit=False, steps=3)
    model, held_out = run.model, run.split.validation
    graph, vectors = model.graph, model.embeddings().map(lambda half: half.cpu())
    codes = by_scores(graph, vectors, CPU, 3)["codes"][graph.n_users :].astype(int)
    assert (np.diff(codes[(vectors.items @ vectors.users[3]).argsort()]) >= 0).all()
    codes, scores = by_recall(graph, vectors, CPU, held_out)["codes"], evaluate(model, held_out)
    assert codes[scores.users] / 31 == pytest.approx(scores.recalls, abs=0.02)
    assert set(np.delete(codes, scores.users)) == {NO_VALUE}


def test_gains_colour_the_users_who_are_better_or_worse_off():
    graph = Graph.from_histories({user: ["x"] for user in "abcde"})
    found = by_gain(graph, np.array([2, -1, 0, np.nan, 1]))
    assert found["codes"].tolist() == [0, 1, NO_VALUE, NO_VALUE, 0, NO_VALUE]
    assert found["names"] == ["Better (2)", "Worse (1)"]


def test_a_signal_spreads_along_the_edges_hop_by_hop():
    graph = Graph.from_histories({"a": ["w", "x"], "b": ["x", "y"], "c": ["y", "z"]})
    found = spreading(graph, 0, hops=3, listed=[2])
    assert (found["codes"] // LEVELS).tolist() == [0, 2, NOT_REACHED, 1, 1, 3, NOT_REACHED]
    assert found["counts"] == [1, 2, 1, 1] and found["paths"][0] == [0, 4, 1, 5]


def test_your_signal_spreads_over_the_stored_map_from_a_dot_after_its_last_row():
    graph = Graph.from_histories({"a": ["w", "x"], "b": ["x", "y"], "c": ["y", "z"]})
    found = spreading(with_history(graph, None, np.array([3])), 3, 3, [2], stored=graph)
    assert (found["codes"] // LEVELS).tolist() == [*[NOT_REACHED] * 2, 2, *[NOT_REACHED] * 2, 3, 1]
    assert found["paths"][0] == [7, 6, 2, 5]
