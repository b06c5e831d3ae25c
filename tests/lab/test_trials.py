import pickle
from threading import Event

import numpy as np
import pytest

from explorer.errors import InputError, Stopped
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.graph.split import hold_out
from explorer.lab.mistakes import MISTAKES, as_noise
from explorer.lab.results import Direction
from explorer.lab.trials import _chances, run_trial
from explorer.progress import Progress
from explorer.runs.make import train
from explorer.training.loop import fit
from explorer.training.metrics import Evaluation
from explorer.training.recipes import changed as with_changes


@pytest.fixture(scope="module")
def graph():
    return example("recipes")


def results(trial):
    return [side.scores for side in trial.sides]


@pytest.mark.parametrize("seed", range(3))
def test_a_leak_lifts_recall_on_noise_while_the_sound_run_stays_at_chance(seed):
    trial = run_trial(example("noise"), MISTAKES["leak"], seed=seed)
    sound, leaked = results(trial)
    assert sound.chance == pytest.approx(20 / 191, abs=0.005)
    assert sound.recall == pytest.approx(sound.chance, abs=0.07)
    assert leaked.recall > 5 * sound.chance
    finding = trial.finding
    assert finding.direction == Direction.HIGHER and "invalid" in finding.sentence
    assert ["invalid" in each.label for each in MISTAKES["leak"].trainings()] == [False, True]


def test_a_split_by_time_is_scored_as_train_scores_it_and_draws_one_fit():
    noise = example("noise")
    times = np.random.default_rng(0).permutation(noise.n_edges) + 10**9
    timed = Graph.from_pairs(noise.user_ids[noise.users], noise.item_ids[noise.items], times)
    sound, leaked = run_trial(timed, MISTAKES["leak"], split="time").sides
    run = train(timed, split="time", refit=False, choose=())
    assert sound.scores.recall == pytest.approx(run.record.test["recall@20"])
    assert leaked.scores.recall > 3 * sound.scores.recall
    steps = [step for step, _ in sound.losses]
    assert steps == sorted(set(steps))


def test_no_model_leaves_a_trial():
    reported = []
    progress = Progress(lambda *told: reported.append(told))
    trial = run_trial(example("noise"), MISTAKES["leak"], progress=progress)
    shares = [share for _, share, _ in reported]
    assert 0.5 in shares and max(shares) == 1
    everything = pickle.dumps((trial, reported))
    assert b"explorer.recommenders" not in everything and b"torch" not in everything


def test_on_noise_the_loss_falls_and_recall_does_not_rise(graph):
    trial = run_trial(graph, MISTAKES["noise"])
    (real, noise), losses = results(trial), trial.sides[1].losses
    assert losses[-1][1] < 0.9 * losses[0][1]
    assert noise.recall == pytest.approx(noise.chance, abs=0.02) and real.recall > 2 * real.chance
    assert noise.clue == pytest.approx(0.5, abs=0.1)
    shuffled = as_noise(graph, 0)
    assert (shuffled.user_degrees == graph.user_degrees).all()
    assert shuffled.item_degrees.std() < graph.item_degrees.std() / 2


def test_the_last_of_many_layers_makes_users_alike(graph):
    trial = run_trial(graph, MISTAKES["deep"])
    sound, deep = results(trial)
    assert deep.clue > sound.clue + 0.2
    assert f"{sound.clue:.2f} to {deep.clue:.2f}" in trial.finding.sentence


def test_popular_negatives_lead_to_less_popular_lists(graph):
    uniform, popular = results(run_trial(graph, MISTAKES["sampler"]))
    assert popular.clue < uniform.clue


@pytest.mark.parametrize(
    ("name", "changed"),
    [
        ("pointwise", {"loss"}),
        ("unnormalised", {"degree_exponent"}),
        ("sampler", {"sampler"}),
    ],
)
def test_a_mistake_changes_only_what_it_names(graph, name, changed):
    sound = MISTAKES[name].sound.settings_on(graph, 0)
    for training in MISTAKES[name].broken.values():
        differing = {key for key, _ in set(training.settings_on(graph, 0)) - set(sound)}
        assert differing and differing <= changed


def test_without_the_parts_that_are_put_back_the_model_is_the_sound_one(graph):
    def vectors(settings, **changes):
        model = fit(graph, with_changes(settings, steps=3, **changes), device="cpu").model
        return model.embeddings().items.numpy()

    sound = vectors(MISTAKES["ngcf"].sound.settings_on(graph, 0))
    both = MISTAKES["ngcf"].broken["both"].settings_on(graph, 0)
    np.testing.assert_allclose(vectors(both, transforms=False, activation=False), sound, atol=1e-2)
    assert np.abs(vectors(both) - sound).max() > 0.1


def test_chance_counts_the_items_left_and_the_cold_ones():
    train = Graph.from_histories({"a": map(str, range(10)), "b": map(str, range(10, 90))})
    held = Graph.from_histories({"a": ["50", "never seen"], "b": ["0"]})
    test = Evaluation(hold_out(train, held), np.arange(2), lists=None)
    np.testing.assert_allclose(_chances(test), [20 / 80 / 2, 1])


def test_a_stopped_trial_has_no_finding_and_a_tiny_graph_is_refused(graph):
    stop = Event()
    stop.set()
    with pytest.raises(Stopped):
        run_trial(graph, MISTAKES["leak"], progress=Progress(stop=stop))
    with pytest.raises(InputError, match="under 500 edges"):
        run_trial(example("chain"), MISTAKES["leak"])
