import numpy as np
import pandas as pd
import plotly.graph_objects as go

from explorer import theme
from explorer.graph.graph import Graph
from explorer.maps.curves import curves_figure
from explorer.maps.figures import map_figure
from explorer.maps.projection import embedding_map
from explorer.workspace.dataset import example_dataset
from explorer.workspace.live import preview
from explorer.workspace.plan import Plan


def test_a_map_is_a_valid_figure_with_every_item_once_and_text_as_text():
    graph = Graph.from_pairs(["007"] * 12, range(12))
    kinds = ["<b>common"] * 3 + [f"rare {number}" for number in range(9)]
    titles = ["<a href=x>%{y}", *"bcdefghijkl"]
    table = pd.DataFrame({"title": titles, "category": kinds}, index=graph.item_ids)
    graph = graph.with_item_table(table)
    flat = embedding_map(graph, np.ones((1, 3)), np.random.default_rng(0).normal(size=(12, 3)))
    figure = go.Figure(theme.styled(map_figure(flat, user=0, listed=[5])))
    items = [trace for trace in figure.data if trace.marker.symbol == "square"]
    assert sorted(index for trace in items for _, index in trace.customdata) == list(range(12))
    assert (items[0].name, items[-1].name) == ("&lt;b&gt;common", "Other")
    assert items[0].text[0] == "&lt;a href=x&gt;%&#123;y}"
    assert len({trace.marker.color for trace in items}) == len(items)
    assert [label["text"] for label in figure.layout.meta["labels"][:2]] == ["007", "f"]


def test_the_curves_draw_popularity_at_its_own_level_in_each_panel():
    recording = preview(Plan(example_dataset("noise"), "lightgcn", layers=1, seed=0))
    figure = go.Figure(theme.styled(curves_figure(recording)))
    levels = {shape.yref: shape.y0 for shape in figure.layout.shapes}
    assert levels == {"y2": recording.popularity.recall, "y3": recording.popularity.ndcg}
