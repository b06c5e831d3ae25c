import base64
import zlib

import pandas as pd
import pytest

from explorer.editor.carried import packed, unpacked
from explorer.errors import InputError
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.workspace.selection import CARRIED, Selection
from explorer.workspace.visitor import Visitor

AWKWARD = Graph.from_pairs(["007", "7", "a:b, c"], ["7", "Zoë & co", "7"], also_items=["alone"])


def test_a_graph_comes_back_whole_with_its_titles():
    titled = AWKWARD.with_item_table(pd.DataFrame({"title": ["Se7en"]}, ["7"]))
    for graph in (AWKWARD, titled, example("southern-women"), Graph.from_histories({})):
        name, back = unpacked(packed("Week 3", graph))
        assert (name, list(back.titles)) == ("Week 3", list(graph.titles))
        assert back.pairs().equals(graph.pairs()) and back.user_ids.equals(graph.user_ids)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "é",
        packed("a", AWKWARD)[:40],
        *(
            base64.urlsafe_b64encode(zlib.compress(json)).decode()
            for json in (
                b'{"name": "a", "users": ["u"], "items": ["i"], "histories": [[1]]}',
                b'{"name": "a", "users": ["u"], "items": ["i"], "histories": []}',
                b" " * 1_000_000,
            )
        ),
    ],
    ids=range(6),
)
def test_a_damaged_link_says_so(text):
    with pytest.raises(InputError, match="damaged"):
        unpacked(text)


def test_a_large_graph_is_refused():
    with pytest.raises(InputError, match="up to 200 nodes"):
        packed("Noise", example("noise"))


def test_opening_a_link_twice_keeps_one_graph():
    state = Selection(Visitor(is_owner=False))
    for _ in range(2):
        state.go({CARRIED: packed("Week 3", AWKWARD), "user": "7", "vectors": "*: 1, 0"})
    assert [graph.name for graph in state.workspace.graphs()] == ["Week 3"]
    assert (state.graph.digest, state.user_id) == (AWKWARD.digest, "7")
    assert state.link == {"vectors": "*: 1, 0"}
