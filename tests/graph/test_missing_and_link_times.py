import numpy as np
import pandas as pd
import pytest

from explorer.datasets.portrait import portray
from explorer.graph.events import DAY, NO_TIME, Events
from explorer.graph.graph import Graph
from explorer.graph.split import split_graph, why_not_split
from explorer.recommenders.builtin.trending import lift
from explorer.recommenders.shared.sequences import transitions
from explorer.runs.make import train
from explorer.runs.repeats import Repeats
from explorer.runs.storage import open_run, save_run
from explorer.workspace.dataset import Dataset
from explorer.workspace.workspace import Workspace

KINDS = ["auto", "date", "time", "random", "1970-03-25"]


def shop(rows=slice(None)):
    """3,000 rows with repeats, over 100 days. Every fifth has no time."""
    random = np.random.default_rng(0)
    users, items, days = (random.integers(0, most, 3000) for most in (60, 80, 100))
    times = np.where(np.arange(3000) % 5 == 0, NO_TIME, days * DAY)
    events = Events(times[rows], random.integers(1, 6, 3000)[rows].astype("f"), dated=True)
    ids = {"also_users": range(60), "also_items": range(80)}
    return Graph.from_pairs(users[rows], items[rows], events, **ids)


def linked():
    days = pd.to_datetime([1, 99, None, 99, 2], unit="D")
    friends = pd.DataFrame({"user": [0, 2, 4, 6, 7], "friend": [1, 3, 5, 7, 6], "time": days})
    days = pd.to_datetime([1, 200, None], unit="D")
    tags = pd.DataFrame({"item": [0, 1, 2], "tag": ["old", "new", "undated"], "time": days})
    return shop().with_links(friends, tags)


def test_an_edge_is_as_old_as_its_first_known_time():
    graph = Graph.from_pairs(list("aaab"), list("xxxx"), np.array([7, NO_TIME, 5, NO_TIME]))
    assert graph.edge_table().to_csv(index=False, header=False).split() == ["a,x,5,7,3", "b,x,,,1"]
    assert graph.time_span == (5, 5)
    assert graph.before(6).counts.tolist() == [1]


@pytest.mark.parametrize("kind", KINDS)
def test_a_split_is_that_of_the_file_without_its_untimed_rows(kind):
    split, clean = split_graph(shop(), kind), split_graph(shop(np.arange(3000) % 5 > 0), kind)
    for part in ("train", "before_test"):
        assert getattr(split, part).digest == getattr(clean, part).digest
    for part in ("validation", "test"):
        ours, theirs = getattr(split, part), getattr(clean, part)
        assert (ours.targets.digest, ours.known.digest) == (
            theirs.targets.digest,
            theirs.known.digest,
        )
        assert ours.rated.ratings.tolist() == theirs.rated.ratings.tolist()
    assert split.shares == clean.shares
    assert split.notes[-1].startswith("600 rows had no time")
    assert portray(shop(), kind).split.train == clean.train.n_edges


def test_too_few_times_are_named_as_the_reason_for_no_score():
    assert "Only 80 of the" in why_not_split(
        shop((np.arange(3000) % 5 == 0) | (np.arange(3000) < 100))
    )


def test_untimed_rows_make_no_trend_and_no_sequence():
    graph, clean = shop(), shop(np.arange(3000) % 5 > 0)
    assert lift(graph, 0.1).tolist() == lift(clean, 0.1).tolist()
    assert (transitions(graph, 2) != transitions(clean, 2)).nnz == 0
    repeats = Repeats.of(graph)
    assert repeats.threshold == Repeats.of(clean).threshold
    assert repeats.weights.data.min() == pytest.approx(0.25, abs=0.01)  # two half-lives


@pytest.mark.parametrize("model", ["trending", "filter", "blend", "pinsage"])
def test_the_score_ignores_untimed_rows_and_the_refit_has_them(model):
    settings = {"steps": 2} if model in ("blend", "pinsage") else {}
    settings |= {"choose": []} if model in ("blend", "filter") else {}
    run = train(shop(), model, split="date", **settings)
    clean = train(shop(np.arange(3000) % 5 > 0), model, split="date", refit=False, **settings)
    assert run.record.test == clean.record.test
    assert run.model.graph.counts.sum() == 3000


@pytest.mark.parametrize("kind", KINDS)
def test_links_are_cut_with_the_split(kind):
    split = split_graph(linked(), kind)
    later = kind == "random"
    for graph in (split.train, split.before_test):
        assert graph.friend_pairs()["user"].tolist() == (["0", "2", "6"] if later else ["0", "6"])
        assert graph.tag_pairs()["tag"].tolist() == (["old", "new"] if later else ["old"])
    assert len(split.data.links.friends) == 4
    assert "600 rows and 2 links" in split.notes[-1]


def test_links_without_times_are_known_throughout():
    graph = linked().with_links([("2", "3")])
    graph = graph.with_more_tags(pd.DataFrame({"item": ["1"], "tag": ["genre"]}))
    split = split_graph(graph, "date")
    train = split.train
    assert split.notes[-1].startswith("The friendships have no times")
    assert len(train.links.friends) == 1
    assert train.tag_pairs()["tag"].tolist() == ["old", "genre"]


def test_a_model_trains_where_all_links_come_after_the_cut():
    late = {"time": pd.to_datetime([500, 500], unit="D")}
    friends = pd.DataFrame({"user": [0, 1], "friend": [1, 2], **late})
    graph = shop().with_links(friends, pd.DataFrame({"item": [0, 1], "tag": "new", **late}))
    run = train(graph, steps=3, split="date")
    assert not run.split.before_test.links
    assert np.isfinite(run.record.test["recall@20"])
    assert len(run.model.graph.links.friends) == 2


def test_both_survive_saving(tmp_path):
    graph = linked()
    assert graph.digest != graph.with_links(graph.friend_pairs()).digest
    run = train(graph, "popularity", split="date", refit=False)
    opened = open_run(save_run(run, tmp_path / "run"))
    assert opened.data.digest == graph.digest
    assert opened.split.before_test.digest == run.split.before_test.digest
    kept = Workspace(tmp_path / "w.sqlite").add_graph(Dataset("shop", graph, "upload"))
    assert Workspace(tmp_path / "w.sqlite").dataset(kept.id).graph.digest == graph.digest


def test_links_join_components():
    graph = Graph.from_histories({"a": "x", "b": "y", "c": "z", "d": "w"})
    assert portray(graph).components == 4
    joined = portray(graph.with_links([("a", "b")], [("y", "t"), ("z", "t")]))
    assert (joined.components, joined.largest_component_share) == (2, 0.75)
