"""The whiteboard pictures' numbers, and the homework."""

import re

import numpy as np
import pytest
import torch

import explorer
from explorer.explanation.layers import Probe, average_weights, lightgcn_from, random_start
from explorer.explanation.wiring import towers
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.lab import homework, plain
from explorer.lab.bpr_step import LEARNING_RATE, Triple, take_step
from explorer.lab.equations import gap_to_tuned
from explorer.lab.negatives import negatives_of
from explorer.lab.partitions import infer
from explorer.recommenders.shared.losses import squared_norms

CLUB, CHAIN = example("supper-club"), example("chain")


def dense(graph):
    return torch.tensor(graph.matrix.toarray(), dtype=torch.float32)


@pytest.mark.parametrize("layers", [0, 1, 3])
def test_the_plain_lightgcn_has_the_tuned_ones_embeddings_loss_and_gradient(layers):
    lonely = Graph.from_pairs(["a", "b"], ["x", "x"], also_users=["c"], also_items=["y"])
    assert max(gap_to_tuned(graph, layers, 0) for graph in (CLUB, lonely)) < 1e-5
    start, triple = random_start(CLUB, 1), Triple(0, 8 + CLUB.history(0)[0], 17)
    tuned = take_step(CLUB, triple, start, layers)
    E0, nodes = torch.tensor(start).float().requires_grad_(), torch.tensor(triple)[:, None]
    A_tilde = plain.normalised(plain.adjacency(dense(CLUB)))
    loss = plain.bpr(plain.embeddings(plain.layers(A_tilde, E0, layers)), *nodes)
    loss.backward()
    assert loss.item() == pytest.approx(tuned.losses[0], rel=1e-4)
    assert E0.grad.numpy() == pytest.approx((start - tuned.after) / LEARNING_RATE, abs=1e-5)
    penalty = squared_norms(E0[list(triple)], torch.full([3], 0.01))
    assert plain.penalty(E0, *nodes, 0.01).item() == pytest.approx(penalty.item())


def test_the_plain_training_loop_ranks_as_the_tuned_one_does():
    torch.manual_seed(0)
    final = plain.train(dense(CLUB))
    scores = final[0] @ final[CLUB.n_users :].T - 1e9 * dense(CLUB)[0]
    assert CLUB.titles[scores.topk(2).indices.tolist()].tolist() == ["Green curry", "Laksa"]


def test_a_negatives_push_is_the_slope_of_bpr():
    start = np.array([[1.0], [0], [0], [2], [2], [1], [3]])
    found = negatives_of(Probe(lightgcn_from(CHAIN, start, average_weights(0))), 0)
    assert found.items.tolist() == [3, 2]
    assert found.pushes == pytest.approx([0.7311, 0.2689], abs=1e-4)


def test_the_towers_end_in_ncfs_own_score():
    model = explorer.train(CLUB, "ncf", steps=5).model
    flow = towers(model, 2, 3)
    drawn = float(flow.columns[-1].boxes[0].title.replace("−", "-"))
    assert drawn == pytest.approx(Probe(model).score(2, 3), abs=1e-3)
    keys = {box.key for column in flow.columns for box in column.boxes if box}
    assert {end for wire in flow.wires for end in wire[:2]} == keys


def test_partitions_pool_each_item_once_a_layer_and_change_nothing():
    pairs = Graph.from_histories({"a": "wx", "b": "yz"})  # each item's one neighbour is its twin
    found = infer(pairs, layers=2, partitions=2, seed=0)
    assert (found.poolings, found.poolings_by_tree) == (8, 12) and found.gap < 1e-5
    assert not any(crossing for *_, crossing in found.flow.wires)
    assert any(crossing for *_, crossing in infer(CLUB, 2, 3, 0).flow.wires)


def test_homework_variants_differ_repeat_and_have_a_right_key():
    sheets = [homework.variant(number, seed=3) for number in range(1, 13)]
    pages = [homework.questions_html(sheet) for sheet in sheets]
    assert len({sheet.graph.digest for sheet in sheets}) == 12
    assert homework.questions_html(homework.variant(2, seed=3)) == pages[1]
    for sheet, page in zip(sheets, pages, strict=True):
        graph, (wording, (question,)) = sheet.graph, sheet.tasks[1]
        node = [*graph.user_ids, *graph.titles].index(re.search(r"of (\w+)\.", wording)[1])
        layer = plain.normalised(plain.adjacency(dense(graph))).numpy() @ sheet.start
        assert question.answer == pytest.approx(layer[node], abs=1e-5)
        assert question.working in homework.answers_html(sheet) and question.working not in page


def test_homework_on_a_given_graph_keeps_its_names_as_text():
    graph = Graph.from_histories({"<b>": ["<i>", "x"], "c": ["x", "y"]})
    first, second = (homework.variant(number, 0, graph) for number in (1, 2))
    assert first.graph is graph and (first.start != second.start).any()
    assert not re.search("<[bi]>", homework.questions_html(first) + homework.answers_html(first))
    assert "up to 10 users" in homework.why_not_printable(example("noise"))
