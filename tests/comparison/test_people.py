import json
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import explorer
from explorer.comparison.gains import Breakdown, breakdowns, gains_by_category
from explorer.comparison.intervals import Gain
from explorer.comparison.people import luck, missed_table, tally_sentence, verdict_pair
from explorer.graph.examples import example
from explorer.graph.generator import generate

QUICK = explorer.Sweep(layers=(1, 2), seeds=2, trials=1, steps=6, device="cpu")


@pytest.fixture(scope="module")
def found():
    graph = generate(120, 80, 0.1).graph
    kinds = pd.DataFrame({"category": ["odd", "even"] * 40}, index=graph.item_ids)
    return explorer.compare(graph.with_item_table(kinds), QUICK)


def hit_pairs(found, layers, seed=0):
    """The test edges in the lists, found with sets of ids."""
    test, graph = found.depths[layers].repeats[seed].test, found.bench.test.known
    listed = {
        (graph.user_ids[user], graph.item_ids[item])
        for user, items in zip(test.users, test.lists, strict=True)
        for item in items
    }
    return listed & set(found.bench.test.targets.pairs().itertuples(index=False, name=None))


def hits(found, layers, seed=0):
    return Counter(user for user, _ in hit_pairs(found, layers, seed))


def test_the_table_and_the_tally_count_each_users_hits(found):
    table, best = found.users().set_index("user"), found.best_depth
    for layers in (0, 1, 2):
        assert Counter(table[f"hits_k{layers}"].to_dict()) == hits(found, layers)
    deep, base = hits(found, best), hits(found, 0)
    better, worse = len(deep - base), len(base - deep)
    assert better and worse
    assert explorer.verdict_of(found).users == (better, worse, len(table) - better - worse)
    total = sum(len(hit_pairs(found, best, s)) - len(hit_pairs(found, 0, s)) for s in (0, 1))
    assert table["mean_gain"].sum() == pytest.approx(total / 2)


def test_luck_is_two_seeds_of_the_less_steady_depth(found):
    changes = {}
    for layers in (0, found.best_depth):
        first, second = hits(found, layers), hits(found, layers, seed=1)
        changes[found.depths[layers]] = len(second - first), len(first - second)
    row, tally = luck(*verdict_pair(found), 20)
    assert tally[:2] == changes[row] and sum(tally[:2]) == max(map(sum, changes.values()))
    alone = (replace(each, repeats=each.repeats[:1]) for each in verdict_pair(found))
    assert "no telling how much of that is luck" in tally_sentence(*alone, 20)


def test_missed_items_are_those_that_no_depth_lists(found):
    held = set(found.bench.test.targets.pairs().itertuples(index=False, name=None))
    missed = held.difference(*(hit_pairs(found, layers) for layers in found.depths))
    table = missed_table(found)
    assert dict(table[["item", "missed"]].to_numpy()) == Counter(item for _, item in missed)
    assert set(zip(table["user"], table["item"], strict=True)) <= missed
    assert table["missed"].is_monotonic_decreasing


def test_a_category_has_the_share_of_its_test_edges_that_were_found(found):
    odd = set(found.bench.test.known.item_ids[::2])
    held = found.bench.test.targets.pairs()["item"].isin(odd).sum()
    listed = [item in odd for seed in (0, 1) for _, item in hit_pairs(found, 2, seed)]
    gains = gains_by_category(found.depths[2], found.depths[0])
    assert gains["odd"].mean == pytest.approx(sum(listed) / 2 / held)


def test_a_conclusion_names_only_clear_differences():
    unclear, rise = Gain(0.2, 0.3, -0.1, 0.7), Gain(0.2, 0.05, 0.01, 0.09)
    assert Breakdown("", "{}", {"a": unclear}).sentence == "No group shows a clear difference."
    assert Breakdown("", "users with {} items", {"1–4": unclear, "5–9": rise}).sentence == (
        "Recall clearly rises in 1 of 2 groups: users with 5–9 items, from 0.200 to 0.250."
    )


def test_a_group_of_under_five_users_is_not_shown(found):
    four = replace(found.depths[0], covered=np.arange(len(found.bench.users)) < 4)
    assert breakdowns(found.depths[2], found.depths[0]) and not breakdowns(found.depths[2], four)


def test_the_command_python_and_the_report_agree(command):
    words = "--layers", "1-2", "--seeds", 2, "--trials", 1, "--steps", 6, "--users", "users.csv"
    facts = json.loads(command("compare", "noise", *words, "--json")[1])
    found = explorer.compare(example("noise"), QUICK)
    assert facts["users"] == explorer.verdict_of(found).users._asdict()
    pd.testing.assert_frame_equal(pd.read_csv("users.csv"), found.users(), check_dtype=False)
    report = explorer.show(found).html
    assert "<b>{better}</b> users get more".format(**facts["users"]) in report
    assert "<b>{worse}</b> get fewer".format(**facts["users"]) in report
    assert "{title} helps {better} and hurts {worse}".format(**facts["users_by_luck"]) in report
