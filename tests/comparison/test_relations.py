from explorer.comparison.advice import advice_of
from explorer.comparison.gains import relations_of
from explorer.comparison.request import Sweep
from explorer.comparison.sweep import compare
from explorer.comparison.verdict import matches
from explorer.graph.examples import example


def test_each_relation_meets_the_same_depth_without_links():
    found = compare(example("podcasts"), layers=(3,), seeds=1, trials=2, set={"dimensions": 16})
    plain = found.depths[3].run.settings
    assert (plain.friend_weight, plain.tag_weight, plain.newcomers) == (0, 0, "popularity")
    friends, tags, both = relations_of(found)
    assert (friends.name, tags.name, both.name) == ("friends", "tags", "friends and tags")
    assert friends.result.run.settings.tag_weight == tags.result.run.settings.friend_weight == 0
    assert tags.sentence.startswith("Tags help, by")
    assert tags.groups["users with no edge"].difference == 0
    assert both.groups["users with no edge"].difference > 0
    assert "tags" in advice_of(found).ladder[2].title


def test_a_further_model_meets_the_lightgcn_that_has_the_same_links():
    found = compare(
        example("podcasts"), layers=3, seeds=1, trials=1, steps=2, models=["ngcf", "blend"]
    )
    assert [(result.title, base.title) for result, base in matches(found)] == [
        ("NGCF at K=3", "LightGCN at K=3"),
        ("Blend at K=3 with friends and tags", "LightGCN at K=3 with friends and tags"),
    ]


def test_a_graph_without_links_has_no_such_rows():
    assert not any(each.links for each in Sweep().candidates(example("noise")))
