from itertools import pairwise

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.explanation.hops import UNREACHED, power_block, reach, reach_towards
from explorer.explanation.neighbourhood import neighbourhood
from explorer.explanation.positions import ROOM, layout
from explorer.graph.examples import example
from explorer.graph.generator import generate
from explorer.graph.graph import Graph
from explorer.graph.nodes import adjacency, find_node, node_count, node_key, node_name

graphs = st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5)), min_size=1, max_size=16).map(
    lambda pairs: Graph.from_pairs(*zip(*pairs, strict=True), also_users=[9], also_items=[9])
)


def as_network(graph):
    network = networkx.empty_graph(node_count(graph))
    network.add_edges_from(zip(graph.users, graph.items + graph.n_users, strict=True))
    return network


def every_walk(network, source, hops):
    walks = [(source,)]
    for _ in range(hops):
        walks = [(*walk, onward) for walk in walks for onward in network[walk[-1]]]
    return walks


def weight_of(network, walk):
    return np.prod([(network.degree[a] * network.degree[b]) ** -0.5 for a, b in pairwise(walk)])


def test_chain_edge_weights():
    graph = example("chain")
    ends = [("u1", "i1"), ("u3", "i4"), ("u1", "i2"), ("u2", "i2"), ("u2", "i3"), ("u3", "i3")]
    nodes = [(find_node(graph, f"user:{u}"), find_node(graph, f"item:{i}")) for u, i in ends]
    assert [round(adjacency(graph)[pair], 4) for pair in nodes] == [0.7071] * 2 + [0.5] * 4


@pytest.mark.parametrize(
    ("name", "key", "hop", "weight", "paths"),
    [
        ("taste-broker", "item:i3", 3, 0.125, 2),
        ("taste-broker", "user:u3", 4, 0.125, 4),
        ("supper-club", "item:Green curry", 3, 0.1304, 3),
        ("supper-club", "item:Laksa", 3, 0.1042, 2),
        ("supper-club", "item:Pancakes", 3, 0.0351, 1),
    ],
)
def test_worked_examples(name, key, hop, weight, paths):
    walks, node = reach(example(name), 0, 4), find_node(example(name), key)
    assert walks.distances[node] == hop
    assert walks.weights[hop, node] == pytest.approx(weight, abs=5e-5)
    assert walks.walks[hop, node] == paths


@given(graphs, st.integers(0, 4))
def test_sums_and_strongest_walks_match_a_full_listing(graph, hops):
    network, walks = as_network(graph), reach(graph, 0, hops)
    listing = every_walk(network, 0, hops)
    distances = networkx.single_source_shortest_path_length(network, 0, hops)
    row = power_block(graph, np.arange(node_count(graph)), hops)[hops, 0]
    for node in network:
        weights = sorted((weight_of(network, w) for w in listing if w[-1] == node), reverse=True)
        assert walks.walks[hops, node] == len(weights)
        assert walks.weights[hops, node] == pytest.approx(sum(weights)) == row[node]
        assert walks.distances[node] == distances.get(node, UNREACHED)
        if distances.get(node) != hops:
            continue
        strongest = walks.strongest_paths(node, 3)
        assert [walk.weight for walk in strongest] == pytest.approx(weights[:3])
        assert len({walk.nodes for walk in strongest} & set(listing)) == len(strongest)


def test_astronomically_many_equal_walks_are_counted_not_listed():
    complete = Graph.from_histories({f"u{u}": map(str, range(300)) for u in range(300)})
    walks = reach(complete, 0, 8)
    assert walks.walks[8, 1] == pytest.approx(300.0**7)
    assert len(walks.strongest_paths(1, 5)) == 5


def test_reach_goes_on_until_it_meets_a_far_target():
    graph = example("chain")
    far = find_node(graph, "item:i4")
    assert reach(graph, 0, 3).strongest_paths(far, 1) == []
    (path,) = reach_towards(graph, 0, far).strongest_paths(far, 9)
    assert [node_name(graph, node) for node in path.nodes] == ["u1", "i2", "u2", "i3", "u3", "i4"]


def test_a_small_neighbourhood_is_drawn_whole():
    drawn = neighbourhood(reach(example("supper-club"), 0, 3), [], 9)
    assert [len(column) for column in drawn.columns] == [1, 2, 2, 3]
    assert drawn.paths_drawn == drawn.paths_in_all == [1, 2, 3, 6]


def test_a_large_neighbourhood_keeps_the_strongest_paths_and_counts_the_rest():
    graph = generate(300, 200, 0.05).graph
    walks, network = reach(graph, 0, 3), as_network(graph)
    wanted = int(walks.first_reached(3)[-1])
    drawn = neighbourhood(walks, [wanted], 6)
    assert max(map(len, drawn.columns)) == 6
    assert set(walks.strongest_paths(wanted, 1)[0].nodes) <= set(drawn.nodes)
    paths = [walk for walk in every_walk(network, 0, 3) if walks.distances[walk[-1]] == 3]
    assert drawn.paths_in_all[3] == len(paths)
    assert drawn.paths_drawn[3] == sum(set(path) <= set(drawn.nodes) for path in paths)


@given(graphs)
def test_a_new_node_moves_no_other_and_crowds_none(graph):
    nodes = list(range(node_count(graph)))
    before = layout(graph, nodes[1:], {})
    after = layout(graph, nodes, before)
    assert after.items() >= before.items()
    gaps = (np.array(list(before.values())) - after[node_key(graph, 0)]) / ROOM
    assert np.linalg.norm(gaps, axis=1).min() > 0.5
