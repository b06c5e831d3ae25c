from threading import Event

import numpy as np
import torch

from explorer.datasets.load import load
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.runs.make import train
from explorer.training.metrics import evaluate, halves

RECIPES = example("recipes")
QUICK = {"steps": 120, "dimensions": 16, "device": "cpu", "refit": False}


def phases_of(graph=RECIPES, **chosen):
    phases = []
    run = train(graph, report=lambda progress: phases.append(progress.phase), **QUICK | chosen)
    return run, phases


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


def test_stopping_a_later_trial_keeps_the_best_one_with_its_own_scores():
    stop, ends = Event(), []

    def report(taken):
        if taken.step == taken.total:
            ends.append(taken.model.user_vectors.clone())
        elif ends and taken.step == 1:
            stop.set()

    run = train(RECIPES, stop=stop, report=report, **QUICK)
    assert run.record.stopped and torch.equal(run.model.user_vectors, ends[0])
    (check,), validation = run.record.checks, halves(run.split.validation).choosing
    assert check.recall == evaluate(run.model, validation).recall
    assert run.record.test["recall@20"] == evaluate(run.model, run.split.test).recall


def test_a_model_of_ratings_chooses_by_rmse():
    graph = generate(300, 60, 0.2).graph
    ratings = 1 + (graph.users % 3 + graph.items % 3)
    table, ends = graph.pairs().assign(rating=ratings), []

    def report(taken):
        if taken.phase == "trial" and taken.step == taken.total:
            rated = taken.validation.rated
            misses = taken.model.predict(rated.users, rated.items) - rated.ratings
            ends.append((taken.model.settings.penalty, np.sqrt(np.mean(misses**2))))

    run = train(load(table), "gcmc", report=report, steps=30, refit=False)
    np.testing.assert_allclose(run.record.trials["penalty"], ends, rtol=1e-5)
    best = min(ends, key=lambda trial: trial[1])[0]
    assert 3**-0.5 <= run.settings.penalty / best <= 3**0.5
