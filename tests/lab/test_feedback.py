from threading import Event

import numpy as np
import pytest

from explorer.errors import InputError
from explorer.graph.examples import example, planted
from explorer.graph.generator import generate
from explorer.graph.graph import Graph
from explorer.kernels.ranking import NO_ITEM
from explorer.lab import clicks
from explorer.lab.feedback import Arm, Plan, lorenz, simulate
from explorer.lab.findings import loop_finding
from explorer.lab.policies import explored, with_quota
from explorer.lab.results import Direction
from explorer.progress import SILENT
from explorer.recommenders.ranking import rank
from explorer.training.loop import fit
from explorer.training.metrics import tail_items
from explorer.training.recipes import settings_for


@pytest.fixture(scope="module")
def truth():
    return generate(users=150, items=100, density=0.06, skew=0.9)


def fitted(graph, model="itemknn"):
    return fit(graph, settings_for(graph, model), device="cpu").model


@pytest.mark.parametrize("seed", range(5))
def test_popularity_concentrates_attention_and_exploration_lowers_the_gini(seed):
    plan = Plan(["popularity"], ["none", "fixed"], seed=seed)
    simulation = simulate(example("recipes"), plan, planted("recipes"))
    left_alone, exploring = simulation.rounds.values()
    ginis = [simulation.start_gini, *(each.gini for each in left_alone)]
    assert len(ginis) == 11 and (np.diff(ginis) > 0).all()
    assert exploring[-1].gini < left_alone[-1].gini - 0.03
    assert exploring[-1].exploration == pytest.approx(0.2, abs=0.02)
    finding = loop_finding(simulation)
    assert finding.direction == Direction.HIGHER
    assert f"to {ginis[-1]:.2f}. With fixed exploration it ended at" in finding.sentence


def test_the_sentence_follows_the_run_when_attention_spreads(truth):
    simulation = simulate(truth.graph, Plan(["popularity"], ["fixed"], explore=1), truth)
    finding = loop_finding(simulation)
    assert finding.direction == Direction.LOWER and "spread out" in finding.sentence


def test_the_sentence_never_changes_the_model_and_the_policy_at_once(truth):
    plan = Plan(["popularity", "mf"], ["none", "propensity"], rounds=1)
    simulation = simulate(truth.graph, plan, truth)
    sentence = loop_finding(simulation).sentence
    assert f"it ended at {simulation.rounds[Arm('mf', 'none')][0].gini:.2f}" in sentence
    assert "propensity" not in sentence


def test_an_arm_depends_on_the_seed_and_not_on_the_other_arms(truth):
    def rounds(policies, seed=0):
        plan = Plan(["popularity"], policies, rounds=3, seed=seed)
        return simulate(truth.graph, plan, truth).rounds[Arm("popularity", "fixed")]

    assert rounds(["fixed"]) == rounds(["none", "quota", "fixed"]) != rounds(["fixed"], seed=1)


def test_every_policy_leaves_lightgcns_clicks_less_concentrated():
    truth = planted("recipes")
    plan = Plan(policies=["none", "fixed", "propensity", "quota"], rounds=1, quota=0.9)
    last = {a.policy: r[-1] for a, r in simulate(truth.graph, plan, truth).rounds.items()}
    for policy in ("fixed", "propensity", "quota"):
        assert last[policy].gini < last["none"].gini, policy
    assert last["quota"].tail_share >= 0.9
    assert last["fixed"].satisfaction < last["none"].satisfaction


def test_adaptive_exploration_grows_from_nothing_to_twice_the_budget(truth):
    plan = Plan(["popularity"], ["adaptive"], rounds=8, explore=0.1)
    (rounds,) = simulate(truth.graph, plan, truth).rounds.values()
    assert rounds[0].exploration == 0
    assert rounds[-1].exploration == pytest.approx(0.2, abs=0.05)


def test_clicks_follow_position_and_liking():
    lists = np.tile([0, 1, 2, NO_ITEM], (40_000, 1))
    liking = np.tile([0.5, 1, 0, 0], (40_000, 1))
    rates = clicks.clicked(lists, liking, np.random.default_rng(0)).mean(0)
    assert rates == pytest.approx([0.55, 0.5, 0.1 / 3, 0], abs=0.01)
    assert clicks.satisfaction(np.array([[1.0, 0.0]])) == pytest.approx(2 / 3)


def test_tastes_are_the_planted_ones_or_a_reference_models_that_resemble_them(truth):
    users, lists = np.arange(150), np.tile(np.arange(100), (150, 1))
    assert clicks.planted_tastes(truth)(users, lists) == pytest.approx(truth.liking())
    guessed = clicks.reference_tastes(truth.graph, "cpu", SILENT)(users, lists)
    assert 0 <= guessed.min() <= guessed.max() <= 1
    assert np.corrcoef(guessed.ravel(), truth.liking().ravel())[0, 1] > 0.25


def test_planted_tastes_are_not_used_for_another_graph(truth):
    plan = Plan(["popularity"], rounds=1)
    assert clicks.PLANTED in simulate(truth.graph, plan, truth).assumptions
    assert clicks.REFERENCE in simulate(example("chain"), plan, truth).assumptions


@pytest.mark.parametrize("share", [0, 0.3, 0.75, 1])
def test_the_quota_matches_a_plain_re_ranking(truth, share):
    model, users, tail = fitted(truth.graph), np.arange(150), tail_items(truth.graph)
    got = with_quota(model, users, rank(model, users, 10).items, share)
    for ranking, found in zip(rank(model, users, 100).items, got, strict=True):
        left, wanted = [item for item in ranking if item != NO_ITEM], []
        for slot in range(1, 11):
            is_due = tail[wanted].sum() < int(share * slot)
            wanted.append(next(item for item in left if tail[item] or not is_due))
            left.remove(wanted[-1])
        assert found.tolist() == wanted


def test_no_policy_offers_a_known_item_or_one_twice_even_when_few_are_left():
    graph = Graph.from_histories({"a": "vwxyz", "b": "vwxy", "c": "vw", "d": "v"})
    model, users = fitted(graph, "popularity"), np.arange(4)
    lists = rank(model, users, 3).items
    rng = np.random.default_rng(0)
    for changed in (explored(model, users, lists, 1, rng), with_quota(model, users, lists, 1)):
        for user, row in enumerate(changed):
            offered = row[row != NO_ITEM].tolist()
            assert len(set(offered)) == len(offered) == min(3, 5 - graph.user_degrees[user])
            assert not set(offered) & set(graph.history(user))


def test_lorenz_curve_by_hand():
    assert lorenz(np.array([6, 0, 1, 3]))[::25] == pytest.approx([0, 0, 0.1, 0.4, 1])


def test_stopping_leaves_all_arms_at_the_same_round(truth):
    stop = Event()

    def report(so_far, doing, done):
        if doing == "Round 3 of 10: Popularity, fixed exploration":
            stop.set()

    plan = Plan(["popularity"], ["none", "fixed", "quota"])
    simulation = simulate(truth.graph, plan, truth, stop=stop, report=report)
    assert [len(each) for each in simulation.rounds.values()] == [2, 2, 2]
    assert not simulation.ran_out


def test_a_graph_that_fills_up_ends_the_loop_and_says_so():
    simulation = simulate(
        Graph.from_histories({"a": "xy", "b": "x"}), Plan(["popularity"], rounds=50)
    )
    assert simulation.rounds_done < 50
    assert "nothing was left to offer" in loop_finding(simulation).sentence
    with pytest.raises(InputError, match="item left"):
        simulate(Graph.from_histories({"a": "x"}), Plan())


def test_a_negative_seed_is_refused():
    with pytest.raises(InputError, match="seed must be at least 0"):
        Plan(seed=-1)
