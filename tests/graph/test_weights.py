import numpy as np
import pytest
import torch

from explorer.datasets.load import load
from explorer.errors import InputError
from explorer.explanation.layers import Probe, joined
from explorer.explanation.scores import explain
from explorer.graph.nodes import adjacency
from explorer.runs.make import train

GRAPH = load(
    "user,item,time,rating\na,x,1,1\na,x,5,2\na,x,6,2\na,y,2,4\na,z,2,\nb,y,3,3\nb,w,4,3\n"
).graph  # a: x, y, z; b: w, y


def test_weights_worked_by_hand():
    assert GRAPH.weighted("count").weights.tolist() == [2, 1, 1, 1, 1]
    assert GRAPH.weighted("rating").weights.tolist() == [0.5, 1, 0.75, 0.75, 0.75]
    assert GRAPH.recency(1) == pytest.approx([1, 2**-1.5, 2**-1.5, 1, 2**-1.5])
    by_count = GRAPH.weighted("count")
    assert by_count.normalised[0, GRAPH.item_index("x")] == pytest.approx(2 / np.sqrt(4 * 2))
    assert by_count.matrix.max() == 1


def test_a_missing_column_is_named():
    with pytest.raises(InputError, match="needs a rating column"):
        train(load("chain").graph, edge_weights="rating")


@pytest.mark.parametrize("scheme", ["count", "rating", "recency"])
def test_the_model_and_its_views_use_the_same_weights(scheme):
    run = train(GRAPH, edge_weights=scheme, steps=3, device="cpu")
    weights = GRAPH.matrix_of(GRAPH.weighted(scheme).weights).toarray()
    block = weights / np.sqrt(np.outer(weights.sum(1), weights.sum(0)))
    probe = Probe(run.model)
    np.testing.assert_allclose(adjacency(probe.graph).toarray()[:2, 2:], block, rtol=1e-5)
    start, first = map(joined, run.model.layers()[:2])
    np.testing.assert_allclose(first[:2], block @ start[2:], atol=1e-6)
    why = explain(run, "a", "w")
    assert sum(why.by_history.values()) + why.own == pytest.approx(why.score, abs=1e-5)


def test_sgl_drops_edges_from_the_weighted_graph():
    model = train(GRAPH, "sgl", edge_weights="count", steps=1, device="cpu").model
    whole = model.renormalised(torch.ones(GRAPH.n_edges, dtype=torch.bool))
    torch.testing.assert_close(whole.step(model.start), model.adjacency.step(model.start))
