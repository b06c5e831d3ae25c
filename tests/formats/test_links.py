import gzip

import networkx
import pandas as pd
import pytest

from explorer.datasets.load import File, load
from explorer.errors import InputError

PLAYS = "user,item\nAna,e1\nAna,e2\nBen,e2\nCleo,e3\n"
NUMBERED = "user,item\n1,10\n1,20\n2,20\n3,30\n"
FRIENDS = [["Ana", "Ben"], ["Ben", "Dev"]]
TAGS = [["e1", "News"], ["e2", "Jazz"], ["e2", "News"], ["e9", "Jazz"]]


def rows(table):
    return table.to_numpy().tolist()


@pytest.mark.parametrize(
    "file",
    [
        "Ana,Ben\nDev,Ben\n",
        "Dev,Ben\nBen,Ana\nAna,Ben\n",
        "user,friend\nAna,Ben\nBen,Dev\n",
        "follower;followee\r\nAna;Ben\r\n\r\nDev;Ben\r\n",
        "source\ttarget\nAna\tBen\nBen\tDev\n",
        "id,since,user_a,user_b\n1,2020-01-01,Ana,Ben\n2,2020-02-01,Ben,Dev\n",
        ",from,to\n0,Ana,Ben\n1,Ben,Dev\n",
        "Ana Ben 1\nBen Dev 1\nAna Cleo -1\n",
        "Ben: Ana, Dev\nAna: Ben\n",
        '[{"user": "Ana", "friend": "Ben"}, {"user": "Ben", "friend": "Dev"}]\n',
        File("follows.csv.gz", gzip.compress(b"userID,friendID\nAna,Ben\nBen,Dev\n")),
        pd.DataFrame(FRIENDS),
        networkx.Graph(FRIENDS),
    ],
)
def test_friendships_as_people_save_them(file):
    graph = load(PLAYS, user_links=file).graph
    assert rows(graph.friend_pairs()) == FRIENDS
    assert (graph.n_items, graph.n_edges, graph.user_degrees[-1]) == (3, 4, 0)


@pytest.mark.parametrize(
    "file",
    [
        "e1,News\ne2,Jazz\ne2,News\ne9,Jazz\n",
        "episode,series\ne1,News\ne2,Jazz\ne2,News\ne9,Jazz\n",
        "tag,item\nNews,e1\nJazz,e2\nNews,e2\nJazz,e9\n",
        "id,title,genres\ne1,One,News\ne2,Two,Jazz|News\ne3,Three,\ne9,Nine,Jazz\n",
        "userId,movieId,tag,timestamp\n7,e1,News,1\n7,e2,Jazz,2\n8,e2,News,3\n8,e9,Jazz,4\n",
    ],
)
def test_tags_as_people_save_them(file):
    assert rows(load(PLAYS, item_links=file).graph.tag_pairs()) == TAGS


def test_every_row_of_links_is_accounted_for():
    loaded = load(NUMBERED, user_links="user,friend\n1,2\n2,1\n3,3\n,2\n\n1.0,4\n")
    links = loaded.readings["user_links"]
    assert rows(loaded.graph.friend_pairs()) == [["1", "2"], ["1", "4"]]
    assert (links.account.rows_read, links.account.rows_merged) == (5, 1)
    assert "1 user of the pasted text had links but no edge." in links.notes
    assert links.account.rows_dropped == {"no user": 1, "a user linked to themselves": 1}
    assert "5 rows read = 2 friendships + 1 merged repeats + 2 dropped" in str(loaded)


def test_links_do_not_bring_back_what_a_minimum_degree_took_out():
    plays = "user,item\nAna,e1\nAna,e2\nBen,e1\nBen,e2\nCleo,e3\n"
    links = {"user_links": "Ana,Ben\nAna,Cleo\n", "item_links": "e1,News\ne3,News\n"}
    filtered = load(plays, min_degree=2, **links).graph
    assert (filtered.n_users, filtered.n_items, len(filtered.links.friends)) == (2, 2, 1)
    assert load(load(plays, **links).graph, min_degree=2).graph.digest == filtered.digest


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ({"user_links": "e1,News\ne2,Jazz\n"}, "is one of the graph's users"),
        ({"user_links": PLAYS + "Ana,e1\n" * 60}, "looks like interactions"),
        ({"item_links": "Ana,Ben\nBen,Cleo\n"}, "is one of the graph's items"),
        ({"item_links": pd.DataFrame({"item": ["e1"]})}, "needs two columns"),
        ({"user_links": "user,friend\n"}, "no rows"),
        ({"tags_from": "genre"}, "Add one with --items"),
    ],
)
def test_the_wrong_file_is_refused(links, message):
    with pytest.raises(InputError, match=message):
        load(PLAYS, **links)


ITEMS = "id,title,genres,host\ne1,One,News,Al\ne2,Two,Jazz|News,\ne9,Nine,Jazz,Al\n"


@pytest.mark.parametrize("column", ["category", "Genres"])
def test_genres_become_tags(column):
    assert rows(load(PLAYS, ITEMS, tags_from=column).graph.tag_pairs()) == TAGS[:3]


def test_an_item_that_only_tags_name_has_its_title():
    graph = load(PLAYS, ITEMS, item_links="e1,News\ne9,News\n", tags_from="host").graph
    assert list(graph.titles) == ["One", "Two", "e3", "Nine"]
    assert list(graph.links.tag_ids) == ["Al", "News"]
    assert graph.tag_counts.tolist() == [2, 0, 0, 2]
