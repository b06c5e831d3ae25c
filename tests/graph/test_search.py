import pandas as pd
import pytest

from explorer.graph.graph import Graph
from explorer.graph.search import search_items

TITLES = {"1": "Superman", "2": "Up (2009)", "3": "Matrix, The", "4": "Amélie", "5": "2 Guns"}
GRAPH = Graph.from_histories({"a": TITLES, "b": ["1"]}).with_item_table(
    pd.DataFrame({"title": TITLES})
)


@pytest.mark.parametrize(
    ("text", "ids"),
    [("up", "21"), ("the MATRIX", "3"), ("amelie", "4"), ("2", "25"), ("(", "2"), ("x y", "")],
)
def test_titles_are_found_as_people_type_them(text, ids):
    assert "".join(GRAPH.item_ids[search_items(GRAPH, text)]) == ids
