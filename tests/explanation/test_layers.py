from itertools import combinations

import numpy as np
import pytest

from explorer.editor import edits
from explorer.editor.ripple import ripple
from explorer.editor.typed import typed_start, typed_weights
from explorer.errors import InputError
from explorer.explanation import smoothing
from explorer.explanation.figures import arithmetic
from explorer.explanation.figures.smoothing import filter_figure
from explorer.explanation.layers import (
    Probe,
    average_weights,
    last_layer_weights,
    lightgcn_from,
    random_start,
)
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.graph.nodes import find_node, node_name

CHAIN, SUPPER = example("chain"), example("supper-club")


def dense(graph):
    r = graph.matrix.toarray().astype(float)
    a = np.block([[np.zeros((len(r),) * 2), r], [r.T, np.zeros((len(r.T),) * 2)]])
    scale = np.maximum(a.sum(axis=0), 1) ** -0.5
    return scale[:, None] * a * scale


def probe_of(graph, weights, start=None):
    return Probe(lightgcn_from(graph, random_start(graph, 0) if start is None else start, weights))


def test_a_list_does_not_depend_on_what_was_asked_for_before():
    probe = probe_of(SUPPER, average_weights(2))
    for user, n in [(0, 2), (0, 5), (0, 3), (1, 3), (1, 99), (1, 100), (0, 1)]:
        scores = probe.vectors[SUPPER.n_users :] @ probe.vectors[user]
        best = [item for item in np.argsort(-scores) if item not in SUPPER.history(user)][:n]
        items, given = probe.top(user, n)
        assert items.tolist() == best and given == pytest.approx(scores[best], abs=1e-6)


def test_chain_from_typed_vectors():
    probe = probe_of(CHAIN, average_weights(3), typed_start(CHAIN, "*: 1, 0"))
    assert probe.layers_at([0])[:, 0, 0] == pytest.approx([1, 1.2071, 1, 1.1553], abs=5e-5)
    assert probe.mixed(average_weights(1)).vectors[0] == pytest.approx([1.1036, 0], abs=5e-5)


@pytest.mark.parametrize("weights", [(1.0,), last_layer_weights(2), (0.5, -1.0, 0.0, 2.0), (0, 0)])
def test_any_layer_weights_follow_the_dense_formula(weights):
    mix = sum(alpha * np.linalg.matrix_power(dense(SUPPER), k) for k, alpha in enumerate(weights))
    assert probe_of(SUPPER, weights).vectors == pytest.approx(
        mix @ random_start(SUPPER, 0), abs=1e-5
    )


@pytest.mark.parametrize("key", ["user:Ben", "item:Pancakes"])
def test_an_update_adds_up_with_its_remainder(key, monkeypatch):
    monkeypatch.setattr(arithmetic, "MOST_SENDERS", 2)
    node = find_node(SUPPER, key)
    view = arithmetic.arithmetic(probe_of(SUPPER, average_weights(3)), node, lambda _: {})
    weights, sent = ([each[part] for each in view["senders"]] for part in ("weight", "vectors"))
    assert weights == pytest.approx(np.sort(dense(SUPPER)[node])[:-3:-1])
    assert view["others"] == np.count_nonzero(dense(SUPPER)[node]) - 2
    received = np.tensordot(weights, sent, axes=1) + view["rest"]
    assert received == pytest.approx(np.array(view["vectors"][1:]), abs=1e-5)


def test_typed_vectors_and_weights():
    start = typed_start(CHAIN, "u2: [1/4, −2]\n\n*: 1 0\nitem:i4: 3, 4")
    assert start.tolist() == [[1, 0], [0.25, -2], *[[1, 0]] * 4, [3, 4]]
    assert typed_weights("1/2, 0.5 0", 2) == (0.5, 0.5, 0)


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "same length"),
        ("u1: 1\nu2: 1, 2", "same length"),
        ("u1 1", "needs a name"),
        ("u1: 0,5 1,5", "decimal commas\\? Then write 0.5 1.5"),
        ("u1: 0,5, 1,5", "decimal commas"),
        *[(f"u1: {word}", "not a number") for word in ("x", "1/0", "nan", "inf", "1e30")],
    ],
)
def test_bad_typed_vectors_are_refused(text, reason):
    with pytest.raises(InputError, match=reason):
        typed_start(CHAIN, text)


@pytest.mark.parametrize("start", [None, typed_start(CHAIN, "*: 1, 0")])
def test_an_edit_ripples_one_hop_for_each_layer(start):
    edited = edits.toggle_edge(CHAIN, "user:u1", "item:i3")
    change = ripple(probe_of(CHAIN, average_weights(2), start), edited)
    still = [[node_name(edited, node) for node in change.unmoved(depth)] for depth in (1, 2)]
    assert (len(change.moved(0)), still) == (0, [["i4"], []])


def test_vectors_follow_their_ids_through_an_edit():
    before = probe_of(CHAIN, average_weights(3))
    change = ripple(before, edits.add_node(CHAIN, "user", "a first"))
    assert not change.moves.any()
    assert change.after.vectors[1:] == pytest.approx(before.vectors)


def test_smoothing_matches_pairwise_cosines():
    graph = edits.add_node(example("taste-broker"), "user", "without edges")
    curves = smoothing.smoothing(probe_of(graph, (1.0,)).linear)
    layers = [np.linalg.matrix_power(dense(graph), k) @ random_start(graph, 0) for k in range(9)]
    for measured, vectors in ((curves.last_layer, layers[8]), (curves.average, sum(layers))):
        users = [row / np.linalg.norm(row) for row in vectors[:3]]
        expected = np.mean([a @ b for a, b in combinations(users, 2)])
        assert measured[8] == pytest.approx(expected, abs=1e-5)
    assert curves.average[8] < 0.95 < 0.99 < curves.last_layer[8]


def test_users_grow_alike_within_each_piece_of_a_graph():
    graph = edits.from_lines("a: x, y\nb: y\nc: z, w\nd: w\ne: v\nf:")
    curves = smoothing.smoothing(probe_of(graph, (1.0,)).linear)
    a, b, c, d = (row / np.linalg.norm(row) for row in random_start(graph, 0)[:4])
    assert curves.pieces == 3
    assert curves.last_layer[0] == pytest.approx((a @ b + c @ d) / 2, abs=1e-5)
    assert curves.last_layer[-1] == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize(
    "graph", [SUPPER, generate(30, 8, 0.2).graph, edits.from_lines("a: x\nb:")]
)
def test_spectrum_and_filter_match_the_dense_matrix(graph):
    found = smoothing.spectrum(graph)
    assert found == pytest.approx(np.linalg.eigvalsh(dense(graph)), abs=1e-6)
    mix = np.eye(len(found)) / 2 + dense(graph) @ dense(graph) / 4
    gains = np.array(filter_figure(found, (0.5, 0, 0.25))["data"][2]["y"])
    assert np.abs(np.linalg.eigvalsh(mix)[:, None] - gains).min(1).max() < 1e-3


def test_a_large_graph_gives_its_outermost_eigenvalues(monkeypatch):
    graph = generate(120, 90, 0.1).graph
    monkeypatch.setattr(smoothing, "MOST_FOR_ALL_EIGENVALUES", 50)
    found = smoothing.spectrum(graph)
    assert len(found) == 32
    assert found[-4:] == pytest.approx(np.linalg.eigvalsh(dense(graph))[-4:], abs=1e-3)
