import math
from threading import Event

import pytest
import torch

from explorer.datasets.examples import example
from explorer.runs.make import train
from explorer.training.recipes import settings_for
from explorer.training.tuning import Search

RECIPES = example("recipes")
QUICK = {"steps": 30, "dimensions": 16, "device": "cpu", "refit": False}


def phases_of(graph=RECIPES, **chosen):
    phases = []
    run = train(graph, report=lambda progress: phases.append(progress.phase), **QUICK | chosen)
    return run, phases


@pytest.mark.parametrize(
    ("peak", "factor", "count"), [(0, 1, 3), (-0.75, 3**-0.75, 4), (1.25, 3**1.25, 3), (9, 27, 4)]
)
def test_the_search_finds_the_top_of_a_parabola(peak, factor, count):
    start = settings_for(RECIPES, penalty=0.01)
    search = Search(start, "penalty")
    while not search.is_bracketed and (tried := search.propose()):
        search.record(20 - (round(math.log(tried.penalty / 0.01, 3)) - peak) ** 2)
    assert (search.peak, len(search.tried)) == (pytest.approx(factor), count)


def test_the_default_chooses_and_its_choice_can_be_repeated():
    run, phases = phases_of()
    assert run.record.chosen == ["penalty"]
    assert phases.count("trial") <= 1.5 * phases.count("train")
    again, phases = phases_of(penalty=run.settings.penalty)
    assert "trial" not in phases
    assert torch.equal(run.model.user_vectors, again.model.user_vectors)


def test_it_chooses_with_a_test_file_too():
    split = phases_of(choose=())[0].split
    run, _ = phases_of(split.train, test=RECIPES)
    assert run.record.chosen == ["penalty"] and run.model.graph is split.train


def test_named_recipes_and_tiny_graphs_are_left_alone():
    assert "trial" not in phases_of(recipe="paper")[1] + phases_of(example("chain"))[1]


def test_stopping_a_trial_keeps_what_it_had_learned():
    stop, seen = Event(), []

    def report(progress):
        if progress.step == 5:
            stop.set()
            seen.append(progress.model.user_vectors.clone())

    run = train(RECIPES, stop=stop, report=report, **QUICK)
    assert (run.record.stopped, run.record.steps) == (True, 5)
    assert torch.equal(run.model.user_vectors, seen[0])
