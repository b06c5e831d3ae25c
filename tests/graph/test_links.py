import numpy as np
import pandas as pd
import pytest

from explorer.editor import carried
from explorer.editor.edits import (
    add_tag,
    delete_node,
    from_lines,
    rename_node,
    to_lines,
    toggle_edge,
)
from explorer.graph.events import Events
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.graph.plain import graph_from_plain, graph_to_plain
from explorer.graph.split import hold_out, split_graph

FRIENDS = [("Ben", "Ana"), ("Ana", "Ben"), ("Ana", "Abe"), ("Ben", "Ben")]
TAGS = [("Dal", "curry"), ("Balti", "curry"), ("Pho", "soup"), ("Dal", "curry")]


@pytest.fixture
def plain():
    events = Events(np.array([5, 3, 9, 7]), np.array([1, 2, 3, 4], np.float32))
    graph = Graph.from_pairs(["Ben", "Ana", "Ana", "Ana"], ["Pho", "Dal", "Dal", "Pho"], events)
    return graph.with_item_table(pd.DataFrame({"title": ["Lentils"]}, ["Dal"]))


@pytest.fixture
def linked(plain):
    return plain.with_links(FRIENDS, TAGS)


def rows(table):
    return table.to_numpy().tolist()


def test_links_bring_their_nodes_and_leave_the_edges_alone(plain, linked):
    assert list(linked.user_ids) == ["Abe", "Ana", "Ben"]
    assert list(linked.titles) == ["Balti", "Lentils", "Pho"]
    assert linked.edge_table().equals(plain.edge_table())
    assert linked.friend_matrix.toarray().tolist() == [[0, 1, 0], [1, 0, 1], [0, 1, 0]]
    assert rows(linked.tag_pairs()) == [["Balti", "curry"], ["Dal", "curry"], ["Pho", "soup"]]


def test_one_relation_is_replaced_and_the_other_kept(linked):
    other = linked.with_links(friends=[("Aaron", "Ben")])
    assert rows(other.friend_pairs()) == [["Aaron", "Ben"]]
    assert other.tag_pairs().equals(linked.tag_pairs())


def test_links_change_the_digest_only_where_there_are_some(plain):
    assert plain.with_links([], []).digest == plain.digest
    kinds = [
        plain.with_links([("Ana", "Ben")]),
        *(plain.with_links(tags=[("Dal", t)]) for t in "ab"),
    ]
    assert len({graph.digest for graph in [plain, *kinds]}) == 4


def test_stored_links_come_back_and_damaged_ones_are_refused(linked):
    nodes, arrays = graph_to_plain(linked)
    assert graph_from_plain(nodes, arrays).digest == linked.digest
    for name in ("friends", "tagged"):
        for damaged in (arrays[name] + 2, arrays[name][::-1], arrays[name].ravel()):
            with pytest.raises(ValueError, match="do not fit"):
                graph_from_plain(nodes, arrays | {name: damaged})


def test_links_are_never_held_out():
    graph = example("noise")
    graph = graph.with_links([(graph.user_ids[0], "new")], [("unheard", "t")])
    split = split_graph(graph)
    assert split.train.links is split.test.known.links is graph.links


def test_an_item_with_only_a_tag_can_be_found(plain, linked):
    held = Graph.from_pairs(["Abe", "Zed"], ["Balti", "Balti"])
    assert hold_out(plain, held).targets.n_edges == 0
    held_out = hold_out(linked, held)
    assert (held_out.targets.n_edges, held_out.cold_items) == (2, 0)
    assert held_out.known.friend_counts.tolist() == [1, 2, 1, 0]


def test_edits_carry_the_links(linked):
    assert toggle_edge(linked, "user:Abe", "item:Dal").links.to_bytes() == linked.links.to_bytes()
    renamed = rename_node(rename_node(linked, "user:Ana", "Zoe"), "item:Pho", "Ramen")
    assert rows(renamed.friend_pairs()) == [["Abe", "Zoe"], ["Ben", "Zoe"]]
    assert rows(renamed.tag_pairs())[-1] == ["Ramen", "soup"]
    smaller = delete_node(delete_node(linked, "user:Abe"), "item:Pho")
    assert rows(smaller.friend_pairs()) == [["Ana", "Ben"]]
    assert list(smaller.links.tag_ids) == ["curry"]


def test_links_are_made_and_unmade_by_hand(linked):
    graph = toggle_edge(toggle_edge(linked, "user:Ben", "user:Ana"), "user:Ben", "user:Abe")
    assert rows(graph.friend_pairs()) == [["Abe", "Ana"], ["Abe", "Ben"]]
    graph = toggle_edge(add_tag(linked, "item:Pho", "hot"), "tag:hot", "item:Dal")
    graph = rename_node(delete_node(graph, "tag:curry"), "tag:soup", "broth")
    assert rows(graph.tag_pairs()) == [["Dal", "hot"], ["Pho", "broth"], ["Pho", "hot"]]


def test_lines_and_links_in_an_address_hold_friends_and_tags(linked):
    odd = linked.with_links([("#1", "a~b"), ("a~b", "c: d")], [("Pho", "x, y"), ("Dal", "#z")])
    for graph in (linked, odd):
        assert from_lines(to_lines(graph), graph).digest == graph.digest
        assert carried.unpacked(carried.packed("g", graph))[1].links.to_bytes() == (
            graph.links.to_bytes()
        )
    typed = from_lines("Ana: Dal\nAna ~ Ben, Cleo\n#curry: Dal, Balti")
    assert (typed.n_users, typed.n_items, typed.n_edges) == (3, 2, 1)
    assert str(typed.links) == "2 friendships, 1 tags with 2 links"


def test_typed_links_join_those_made_meanwhile(linked):
    base, now = to_lines(linked), add_tag(linked, "item:Pho", "hot")
    both = from_lines(base + "\nAbe ~ Ben", now, base)
    assert (len(both.links.friends), both.links.n_tags) == (3, 3)
