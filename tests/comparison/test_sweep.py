import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier, Event, local

import numpy as np
import pytest
import torch

from benchmarks.verdict import noise_graph
from explorer.comparison.gains import gains_by_history, gains_by_popularity
from explorer.comparison.request import Candidate, Sweep
from explorer.comparison.results import Result
from explorer.comparison.schedule import Training
from explorer.comparison.standings import cells, standings
from explorer.comparison.sweep import compare
from explorer.comparison.verdict import verdict_of
from explorer.errors import InputError, Note
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.graph.graph import Graph
from explorer.graph.split import TEST, Split
from explorer.kernels.ranking import NO_ITEM
from explorer.progress import Progress
from explorer.recommenders.builtin import ease
from explorer.runs.make import refitted, train
from explorer.training.executor import Executor
from explorer.training.loop import Fit

QUICK = Sweep(layers=(1, 2), seeds=2, trials=2, steps=30, device="cpu")


@pytest.fixture(scope="module")
def graph():
    return generate(150, 80, 0.1).graph


@pytest.fixture(scope="module")
def found(graph):
    return compare(graph, QUICK)


def recalls(comparison):
    return {each: result.recalls.tolist() for each, result in comparison.results.items()}


def test_noise_is_unclear():
    """A 95% interval misses 4 of 20 times with a chance of under 2%."""
    sweep = replace(QUICK, steps=3, seeds=None)
    answers = [verdict_of(compare(noise_graph(seed), sweep)).answer for seed in range(20)]
    assert answers.count("unclear") >= 17


def test_depth_helps_on_recipes():
    verdict = verdict_of(compare(example("recipes"), Sweep(layers=(3,))))
    assert (verdict.answer, verdict.best_layers) == ("helps", 3)
    assert verdict.sentence.startswith("Three layers beat no layers by ")


def test_depth_hurts_where_neighbours_say_nothing():
    # Each user has 8 unrelated bundles of 3 items, so layers only mix bundles together.
    random = np.random.default_rng(0)
    bundles = {f"u{user}": random.choice(100, 8, replace=False) for user in range(200)}
    graph = Graph.from_histories(
        {user: [f"{b}-{item}" for b in own for item in range(3)] for user, own in bundles.items()}
    )
    verdict = verdict_of(compare(graph, Sweep(layers=(6,), seeds=5, steps=40)))
    assert (verdict.answer, verdict.layers, verdict.best_layers) == ("hurts", 6, 0)
    assert verdict.rival.run.settings.model in ("itemknn", "ease")
    assert f"; {verdict.rival.title} beats LightGCN" in verdict.sentence


def staged(found, figures):
    """Results with a given validation recall, and a hit for a given share of the test users."""
    targets, results = found.split.test.targets, {}
    for candidate, (validation, share) in figures.items():
        (repeat, *_), users = found.results[candidate].repeats, found.split.test.users
        lists = np.full((len(users), 1), NO_ITEM)
        for row in range(int(share * len(users))):
            lists[row] = next(iter(targets.history(users[row])), NO_ITEM)
        repeat = replace(repeat, test=replace(repeat.test, lists=lists), validation=validation)
        results[candidate] = replace(found.results[candidate], repeats=(repeat,))
    return replace(found, results=results)


@pytest.mark.parametrize(
    ("favoured", "winner", "answer", "opening"),
    [
        (2, 0, "hurts", "Two layers, chosen on validation edges, trail no layers by "),
        (0, 2, "helps", "Two layers beat no layers by "),
    ],
)
def test_where_validation_and_test_disagree_a_rival_must_beat_the_winner(
    found, favoured, winner, answer, opening
):
    figures = {
        Candidate("lightgcn", favoured): (0.3, 0.2),
        Candidate("lightgcn", winner): (0.2, 0.8),
        Candidate("ease"): (0.1, 0.5),
    }
    verdict = verdict_of(staged(found, figures))
    assert (verdict.answer, verdict.best_layers) == (answer, favoured)
    assert (verdict.best.run.settings.layers, verdict.rival) == (winner, None)
    assert verdict.sentence.startswith(opening) and "EASE" not in verdict.sentence
    assert f"favoured K={favoured} and test edges K={winner}" in verdict.notes[-1]


@pytest.mark.parametrize("wrong", [{"seed": -1}, {"steps": 0}])
def test_a_sweep_refuses_numbers_out_of_range(wrong):
    with pytest.raises(InputError, match="must be at least"):
        Sweep(**wrong)


def test_every_depth_gets_the_same_effort_and_the_baselines_are_in(found):
    assert found.complete
    assert {each.model for each in found.results} == {"lightgcn", "popularity", "itemknn", "ease"}
    assert list(found.depths) == [0, 1, 2]
    for result in found.depths.values():
        assert (len(result.tried), len(result.repeats)) == (2, 2)
        assert result.run.settings.start == "random"
        assert result.run.settings.penalty == max(result.tried, key=lambda trial: trial[1])[0]
        assert result.recalls[0].tolist() != result.recalls[1].tolist()


def test_by_default_depths_go_first_and_only_the_compared_rows_get_further_seeds(graph):
    seen = []
    sweep = replace(QUICK, layers=(1, 2, 3), seeds=None, steps=3, models=("ngcf",))
    found = compare(graph, sweep, report=seen.append)
    (asked,) = found.asked
    compared = [found.depths[0], found.depths[found.best_depth], asked, found.counterpart(asked)]
    for result in found.results.values():
        assert len(result.repeats) == (3 if result in compared else 1)
    first_other = next(each for each in seen if len(each.results) > len(each.depths))
    assert len(first_other.depths) == 4
    assert found.complete and found.depth_is_final and not seen[4].depth_is_final
    assert not any(each.complete for each in seen[:-1])


def test_the_depths_train_at_once_and_wait_for_their_listener(graph):
    together = Barrier(3, timeout=60)

    def listener(_, __, news):
        if isinstance(news, Training) and news.step.phase == "train" and news.step.step == 2:
            together.wait()

    threads = torch.get_num_threads()
    assert compare(graph, replace(QUICK, steps=3), progress=Progress(listener)).complete
    with ThreadPoolExecutor() as pool:
        assert pool.submit(torch.get_num_threads).result() == threads == torch.get_num_threads()


def test_test_edges_steer_nothing(found, graph):
    split = found.split
    fewer = (split.parts != TEST) | (np.arange(graph.n_edges) % 2 == 0)
    other = Split(graph.keep_edges(fewer), split.parts[fewer], split.kind, split.seed)
    again = compare(other.data, QUICK, split=other)
    assert [r.tried for r in again.results.values()] == [r.tried for r in found.results.values()]
    assert verdict_of(again).best_layers == verdict_of(found).best_layers
    assert recalls(again) != recalls(found)


def test_the_order_in_which_tasks_finish_changes_nothing(found, graph):
    class Backwards(Executor):
        def run(self, shared, next_task, stop):
            while tasks := list(iter(next_task, None)):
                yield from (task(shared, stop) for task in reversed(tasks))

    assert recalls(compare(graph, QUICK, executor=Backwards())) == recalls(found)


def test_stopping_keeps_what_finished(found, graph):
    stop = Event()
    sweep = replace(QUICK, layers=(1,))
    part = compare(graph, sweep, stop=stop, report=lambda so_far: so_far.best_depth and stop.set())
    assert not part.complete and Candidate("ease") not in part.results
    assert part.depths[1].recalls.tolist() == found.depths[1].recalls[:1].tolist()
    assert "Stopped early: this rests on K = 0, 1 and 1 seed." in verdict_of(part).notes


def test_an_interrupt_keeps_what_finished(graph):
    def interrupt(so_far):
        if so_far.best_depth:
            raise KeyboardInterrupt

    with pytest.warns(Note, match="Interrupted"):
        found = compare(graph, QUICK, report=interrupt)
    assert found.best_depth and not found.complete


def test_runs_that_were_still_improving_are_flagged(graph, monkeypatch):
    monkeypatch.setattr(Fit, "still_improving", property(lambda it: it.model.settings.layers == 2))
    notes = verdict_of(compare(graph, replace(QUICK, seeds=1, trials=1))).notes
    assert 'Still improving when training ended: "LightGCN at K=2".' in notes


def test_a_model_that_does_not_fit_is_left_out_with_its_reason(graph, monkeypatch):
    monkeypatch.setattr(ease, "MOST_ITEMS", 10)
    found = compare(graph, replace(QUICK, layers=(1,), seeds=1, trials=1))
    assert found.complete
    assert list(found.skipped) == [Candidate("ease")]
    assert any("EASE is left out" in note for note in verdict_of(found).notes)


def test_the_last_layer_can_be_trained_as_its_own_model(graph):
    found = compare(graph, replace(QUICK, layers=(2,), seeds=1, trials=1, train_last_layer=True))
    alone = found.results[Candidate("lightgcn", 2, True)]
    assert alone.run.settings.layer_weights == (0, 0, 1)
    assert alone.recall != found.depths[2].recall


def test_the_groups_add_up_to_the_whole(found):
    deep, base, test = found.depths[2], found.depths[0], found.split.test

    def size(label, degrees):
        low, _, high = label.partition("–")
        return ((degrees >= int(low)) & (degrees <= int(high or low))).sum()

    degrees = test.known.user_degrees[test.users]
    total = sum(gain.mean * size(it, degrees) for it, gain in gains_by_history(deep, base).items())
    assert total / len(degrees) == pytest.approx(deep.recall)
    degrees = test.known.item_degrees[test.targets.items]
    hits = sum(g.mean * size(it, degrees) for it, g in gains_by_popularity(deep, base).items())
    assert hits == pytest.approx(np.mean([repeat.test.hits.sum() for repeat in deep.repeats]))


def test_other_splits_and_refitted_runs_are_never_ranked_alongside(found, graph):
    same, other = (train(graph, refit=False, steps=2, seed=seed) for seed in (0, 1))
    table = standings([found.depths[0], Result.of(same, "mine", same.split.test)])
    assert set(table["Model"]) == {"mine", "LightGCN at K=0"}
    with pytest.raises(InputError, match="same test edges"):
        standings([found.depths[0], Result.of(other, "mine", other.split.test)])
    with pytest.raises(InputError, match="trained on those edges"):
        Result.of(refitted(same), "mine", same.split.test)


def test_the_table_has_numbers_to_sort_by(found):
    values = cells(found.rows, found.base, (20,)).map(lambda cell: cell[0])
    assert list(values.select_dtypes(exclude="number")) == ["Model", "Tuning"]


def test_a_trainings_seconds_leave_out_the_wait_for_its_listener(graph, monkeypatch):
    clock, delays = time.perf_counter, local()
    monkeypatch.setattr(time, "perf_counter", lambda: clock() + getattr(delays, "seconds", 0))

    def listener(_, __, news):
        if isinstance(news, Training) and news.step.step == 1:
            delays.seconds = getattr(delays, "seconds", 0) + 1000

    found = compare(graph, replace(QUICK, steps=3), progress=Progress(listener))
    assert all(0 < result.repeats[0].seconds < 500 for result in found.depths.values())
