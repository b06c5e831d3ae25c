"""Outside lists, fixed tests, cut-offs and ablations."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from scipy import stats

import explorer
from explorer.comparison.gains import breakdowns
from explorer.comparison.intervals import holm, paired_gain
from explorer.comparison.request import Candidate, Sweep
from explorer.comparison.results import Result
from explorer.comparison.standings import measures
from explorer.comparison.verdict import method
from explorer.errors import InputError, Note
from explorer.graph.graph import Graph
from explorer.training import metrics

QUICK = Sweep(layers=(1,), seeds=2, trials=1, steps=4, device="cpu")
DAY = "2024-03-15"
pytestmark = pytest.mark.filterwarnings("ignore::explorer.errors.Note")


@pytest.fixture(scope="module")
def rows():
    """Orders with repeats. Some users and items first appear in the test."""
    rng = np.random.default_rng(0)
    users, days = rng.integers(60, size=2500), rng.integers(90, size=2500)
    items = (users % 3 * 30 + rng.zipf(1.3, 2500)) % 100
    late = (days >= 74) & (rng.random(2500) < 0.2)
    users, items = (
        np.where(late & (users < 30), users + 60, users),
        np.where(late, items + 100, items),
    )
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
    return pd.DataFrame({"user": users, "item": items, "date": dates})


@pytest.fixture(scope="module")
def halves(rows):
    return [explorer.load(rows[(rows["date"] >= DAY) == later]).graph for later in (False, True)]


@pytest.fixture(scope="module")
def shop_lists():
    rng = np.random.default_rng(1)
    lists = [(user, item) for user in range(5, 90) for item in rng.permutation(130)[:60]]
    table = pd.DataFrame(lists, columns=["user", "item"])
    return table.assign(score=rng.permutation(len(table)))


@pytest.mark.parametrize("allow_repeats", [False, True])
def test_metrics_agree_with_trec_eval(halves, shop_lists, allow_repeats):
    before, after = ({*each.pairs().itertuples(index=False, name=None)} for each in halves)
    had = set() if allow_repeats else before
    wanted, offered = {}, {}
    for user, item in after - had:
        wanted.setdefault(user, {})[item] = 1
    for user, item, score in shop_lists.sort_values("score", ascending=False).to_numpy():
        if (str(user), str(item)) not in had:
            offered.setdefault(str(user), []).append((str(item), float(score)))
    ours = explorer.evaluate(shop_lists, *halves, at=[3, 30], allow_repeats=allow_repeats)
    assert (ours["users"], ours["missing_users"]) == (len(wanted), len(wanted.keys() - offered))
    for n in (3, 30):
        names = {"recall": f"recall_{n}", "ndcg": f"ndcg_cut_{n}", "map": f"map_cut_{n}"}
        names |= {"precision": f"P_{n}", "mrr": "recip_rank"}
        judge = pytrec_eval.RelevanceEvaluator(wanted, set(names.values()))
        theirs = judge.evaluate({user: dict(items[:n]) for user, items in offered.items()})
        for key, name in names.items():
            mean = sum(each[name] for each in theirs.values()) / len(wanted)
            assert ours[f"{key}@{n}"] == pytest.approx(mean) and mean > 0


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_our_own_lists_get_our_own_figures(command, halves, suffix):
    before, after = halves
    run = explorer.train(before, test=after, steps=5)
    users = [word for user in after.user_ids for word in ("--user", user)]
    command("recommend", explorer.save_run(run, "run"), *users, "--top", 20, "--out", f"a.{suffix}")
    assert explorer.evaluate(f"a.{suffix}", before, after) == run.record.test | {"missing_users": 0}


@pytest.mark.parametrize("allow_repeats", [False, True])
def test_a_day_and_a_test_file_are_one_bench(rows, halves, shop_lists, allow_repeats):
    asked = {"lists": shop_lists, "at": [5, 30], "allow_repeats": allow_repeats}
    by_day = explorer.compare(explorer.load(rows).graph, QUICK, split=DAY, **asked)
    by_file = explorer.compare(halves[0], QUICK, test=halves[1], **asked)
    alone = explorer.evaluate(shop_lists, *halves, at=[5, 30], allow_repeats=allow_repeats)
    for found in (by_day, by_file):
        assert found.complete and found.base is found.outside[0]
        assert measures(found.base, (5, 30))["ndcg@30"] == pytest.approx(alone["ndcg@30"])
        assert len(explorer.verdict_of(found).on_lists) == 1
        assert "in place of Outside lists" in explorer.show(found, halves[0].user_ids[0]).html
        assert len(breakdowns(found.depths[1], found.base, 5)) == 2
    # Popularity has nothing to tune, so it agrees only if both fitted it to all before the test.
    popular = (found.results[Candidate("popularity")].recall for found in (by_day, by_file))
    assert next(popular) == pytest.approx(next(popular))

    result = by_file.depths[1]
    lists = explorer.recommend(result.run, halves[1].user_ids, 30, allow_repeats=allow_repeats)
    served = explorer.evaluate(lists, *halves, at=[5, 30], allow_repeats=allow_repeats)
    assert served == result.repeats[0].summary_at([5, 30]) | {"missing_users": 0}
    if allow_repeats:
        assert by_day.buy_it_again.recall == pytest.approx(by_file.buy_it_again.recall)
    else:
        again = explorer.train(halves[0], test=halves[1], **result.run.settings.model_dump())
        assert again.record.test == result.run.record.test


@pytest.mark.parametrize("split", ["date", "time", "random", DAY])
def test_a_result_is_what_train_gives_for_its_settings(rows, split):
    graph = explorer.load(rows).graph
    found = explorer.compare(graph, QUICK, split=split, seeds=1, steps=20)
    for result in found.results.values():
        settings = result.run.settings.model_dump()
        alone = explorer.train(graph, split=split, refit=False, device="cpu", **settings)
        assert alone.record.test == result.run.record.test
        assert Result.of(alone, "", alone.split.test).recall == result.recall
    assert f"{found.split.shares['test']:.0%} for the test" in method(found)


def test_a_very_large_test_is_sampled_as_in_train(halves, shop_lists, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_SCORES", 0)
    monkeypatch.setattr(metrics, "SAMPLED_TEST_USERS", 25)
    before, after = halves
    found = explorer.compare(before, QUICK, test=after, lists=shop_lists)
    assert {row.recalls.shape[1] for row in found.rows} == {25}
    assert "a fixed sample of 25 of" in found.latex()
    alone = explorer.train(before, "popularity", test=after)
    assert alone.record.test == found.results[Candidate("popularity")].run.record.test
    everyone = explorer.compare(before, QUICK, test=after, score_all=True)
    assert everyone.depths[1].recalls.shape[1] == len(found.bench.test.users)


def test_users_without_a_list_give_the_models_no_lead(halves):
    before, after = halves
    lists = explorer.recommend(explorer.train(before, "popularity"), before.user_ids[:40], 20)
    old_items = after.keep_edges(after.item_ids.isin(before.item_ids)[after.items])
    found = explorer.compare(before, QUICK, test=old_items, lists=lists, models=["popularity"])
    (outside,), same = found.outside, found.results[Candidate("popularity")]
    assert outside.missing_users and outside.recall < same.recall
    assert found.table().set_index("title").loc["Popularity", "gain"] == 0
    assert "no clear difference" in explorer.verdict_of(found).on_lists[-1]
    assert {it.difference for of in breakdowns(same, outside) for it in of.gains.values()} == {0}


def test_any_title_is_plain_latex(halves, shop_lists):
    title = "*R&D_50% #1 {β} ~x^2 $ \\ <é> [a] 中"
    found = explorer.compare(halves[0], QUICK, test=halves[1], lists={title: shop_lists})
    assert found.latex().isascii()
    assert (
        r"{*}R\&D\_50\% \#1 \{$\beta$\} \textasciitilde{}x\textasciicircum{}2 \$ \textbackslash{} "
        r"$<$\'{e}$>$ {[}a{]} (U+4E2D) & $"
    ) in found.latex()


def test_what_is_amiss_with_lists_is_counted():
    before = Graph.from_histories({"1.0": "a", "2.0": "b", "3.0": "c"})
    after = Graph.from_histories({"1.0": "bc", "2.0": "a", "3.0": "a"})
    lists = pd.DataFrame({"user": [1, 1, 1, 1, 2], "item": list("azbba"), "rank": [1, 2, 3, 4, 1]})
    with pytest.warns(Note) as notes:
        found = explorer.evaluate(lists, before, after, 3)
    assert (found["recall@3"], found["mrr@3"], found["missing_users"]) == (0.5, 0.5, 1)
    told = " ".join(str(each.message) for each in notes)
    assert all(words in told for words in ("1 of 3 test", '"z"', "already had", "shorter lists"))
    for wrong, cause in [
        (lists.assign(user="x"), "none of the test users"),
        (lists.assign(item="x"), "none of the data's items"),
        (lists.assign(rank="top"), 'rank "top" is not a number'),
        (lists.drop(columns="rank"), "rank or score"),
    ]:
        with pytest.raises(InputError, match=cause):
            explorer.evaluate(wrong, before, after)


def test_p_values_are_the_paired_t_tests_and_holms():
    first, second = np.random.default_rng(0).random((2, 1, 40))
    assert paired_gain(first, second).p == pytest.approx(
        stats.ttest_rel(first[0], second[0]).pvalue
    )
    assert holm([0.04, 0.01, 0.03, 0.005, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.6])


def test_an_ablation_has_a_row_for_each_value(halves):
    values = ["degree_exponent=0.5", "degree_exponent=0", "penalty=0.01"]
    sweep = replace(QUICK, set=values, recipe="paper", trials=3, against="lightgcn:1")
    found = explorer.compare(halves[0], sweep)
    usual, variant = found.depths[1], found.results[Candidate("lightgcn", 1, variant=values[1])]
    assert found.base is usual and len(variant.repeats) == 2
    assert variant.run.settings == usual.run.settings.model_copy(update={"degree_exponent": 0})
    assert (usual.tuned, usual.run.settings.penalty, usual.run.record.recipe) == (
        None,
        0.01,
        "paper",
    )
    assert found.results[Candidate("ease")].run.settings.penalty != 0.01
    row = found.table().set_index("title").loc[variant.title]
    assert row["gain"] == pytest.approx(variant.recall - usual.recall)
    assert row["recall@20_sd"] == pytest.approx(variant.recalls.mean(1).std(ddof=1))
    assert r"LightGCN at K=1, degree\_exponent=0 & $" in found.latex()


def test_the_command(command, rows, shop_lists):
    rows.to_csv("orders.csv", index=False)
    shop_lists.to_csv("current.csv", index=False)
    words = ["compare", "orders.csv", "--layers", 1, "--seeds", 1, "--trials", 1, "--steps", 2]
    words += ["--lists", "current.csv"]
    status, _, errors = command(*words)
    assert (status, "must not have seen the test" in errors) == (2, True)
    words += ["--split", DAY, "--at", 10]
    assert 'No row is "gcn"' in command(*words, "--against", "gcn")[2]
    assert 'no setting "rate"' in command(*words, "--set", "rate=1")[2]
    assert "current.csv by" in command(*words, "--model", "ease", "--table", "t.tex")[1]
    assert r"\begin{tabular}" in Path("t.tex").read_text("utf-8")
    found = json.loads(command(*words, "--against", "ease", "--table", "t.csv", "--json")[1])
    table = pd.read_csv("t.csv").set_index("title")
    (outside,) = (row for row in found["results"] if row["model"] is None)
    assert (outside["title"], outside["against"]) == ("current.csv", "EASE")
    assert table.loc["current.csv", "map@10"] == pytest.approx(outside["map@10"])
