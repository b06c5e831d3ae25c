from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from torch._subclasses.fake_tensor import FakeTensorMode

from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.kernels import devices, strategy
from explorer.kernels.propagation import Embeddings
from explorer.maps import anchors, layout, nodes
from explorer.maps.forces import Mesh, exact_push, pull
from explorer.maps.mapper import Mapper
from explorer.maps.view import UNIT, frame_data, meaning
from tests.maps.islands import CPU, islands, long_tail, nearest_rows, overlap


def random_vectors(graph, width=6):
    generator = torch.Generator().manual_seed(0)
    sizes = graph.n_users, graph.n_items
    return Embeddings(*(torch.randn(size, width, generator=generator) for size in sizes))


def test_the_forces_are_the_slope_of_tsnes_divergence():
    generator = torch.Generator().manual_seed(0)
    points = (3 * torch.randn(2, 300, generator=generator)).requires_grad_()
    neighbours = (torch.arange(300) + torch.tensor([[1], [7]])) % 300
    weights = torch.tensor([[0.3], [0.2]]).expand(2, 300)
    near = 1 / (1 + (points[:, :, None] - points[:, None]).square().sum(0))
    ties = near[torch.arange(300), neighbours]
    (150 * (near.sum() - 300).log() - 2 * (weights * ties.log()).sum()).backward()
    points, slope = points.detach(), points.grad
    assert 4 * pull(points, neighbours, weights, 0) + 2 * exact_push(points) == pytest.approx(
        -slope, abs=1e-4
    )
    error = Mesh(points, 128)(points) - exact_push(points)
    assert error.norm() < 0.05 * exact_push(points).norm()


def test_a_settled_map_keeps_nearly_as_many_neighbours_as_tsne_and_users_among_their_items():
    graph, vectors = islands()
    users, items = np.split(Mapper(graph, CPU).settle(vectors).points, [graph.n_users])
    exact = nearest_rows(vectors.items, metric="cosine")
    peer = TSNE(metric="cosine", max_iter=400, random_state=0).fit_transform(vectors.items.numpy())
    assert overlap(exact, nearest_rows(items)) > 0.85 * overlap(exact, nearest_rows(peer))
    beside = np.linalg.norm(users[:, None] - items, axis=2).argmin(1)
    assert (beside % 6 == np.arange(graph.n_users) % 6).all()


def test_rare_items_lie_beside_their_own_group_and_do_not_shape_the_map():
    graph, vectors = long_tail()
    flat = Mapper(graph, CPU).settle(vectors)
    assert flat.rows.core_items.tolist() == list(range(240))
    core, rare, _ = np.split(flat.points[120:], [240, 840])
    beside = np.linalg.norm(rare[:, None] - core, axis=2).argmin(1)
    assert (beside % 6 == np.arange(600) % 6).all()
    vectors.items[240:] = vectors.items[0]
    again = Mapper(graph, CPU).settle(vectors).points[120:360]
    assert again / np.abs(again).max() == pytest.approx(core / np.abs(core).max(), abs=1e-5)


@pytest.mark.parametrize(
    ("degrees", "least"),
    [
        ([9] * 100 + [1] * 400, 5),
        ([3] * 200 + [1] * 100, 3),
        ([90] * 9 + [1, 0] * 99, 1),
        ([0] * 9, 0),
    ],
)
def test_sparse_data_lays_out_rarer_items(degrees, least):
    users = [user for degree in degrees for user in range(degree)]
    items = np.repeat(np.arange(len(degrees)), degrees)
    graph = Graph.from_pairs(users, items, also_users=range(90), also_items=range(len(degrees)))
    assert nodes.drawn(graph).least_degree == least


def test_a_new_vector_is_placed_where_a_user_with_that_vector_is():
    graph, vectors = islands()
    flat = Mapper(graph, CPU).settle(vectors)
    for layout_name, points, slack in (("neighbours", flat.points, 0.25), ("pca", flat.pca, 1e-4)):
        found = [
            flat.place_of(u, vectors.items.numpy(), layout_name) for u in vectors.users.numpy()
        ]
        assert np.abs(found - points[:120]).max() < slack


def test_users_find_their_items_without_scoring_them_all(monkeypatch):
    monkeypatch.setattr(anchors, "_MOST_EXACT_PAIRS", {False: 0, True: 0})
    graph, vectors = islands()
    moving = layout.Layout(graph, CPU)
    for _ in range(12):
        moving.follow(vectors, 0.5)
    cosines = vectors.users @ torch.nn.functional.normalize(vectors.items).T
    assert overlap(cosines.topk(6).indices, moving.anchors.nearest) > 0.8


def test_noise_has_no_regions_and_islands_form_without_a_jump_when_the_vectors_turn():
    graph, vectors = islands(items=900)
    mapper, noise = Mapper(graph, CPU), random_vectors(graph, 12)
    assert not mapper.follow(noise, 0).regions.regions
    for step in range(1, 21):
        last = mapper.follow(vectors, step / 20)
    assert len(last.regions.regions) >= 6
    turned = mapper.follow(vectors.map(lambda half: -half.flip(1)), 1)
    assert np.abs(turned.points - last.points).mean() < 0.03
    assert np.abs(turned.pca - last.pca).mean() < 0.01


def test_a_live_map_beside_another_has_its_islands_in_the_same_places_and_colours():
    graph, vectors = islands()
    other = islands(seed=1)[1].map(lambda half: half.flip(1))
    lead, follower = Mapper(graph, CPU), Mapper(graph, CPU)
    for step in range(1, 21):
        right = lead.follow(vectors, step / 20)
        left = follower.follow(other, step / 20, beside=right)
    centres = [flat.points[120:].reshape(-1, 6, 2).mean(0) for flat in (left, right)]
    assert np.abs(centres[0] - centres[1]).max() < 0.1
    colours = [
        [flat.regions.regions[n].colour for n in flat.regions.of[120:]] for flat in (left, right)
    ]
    assert np.mean(np.equal(*colours)) > 0.9


def test_pca_is_scikit_learns():
    graph = example("supper-club")
    vectors, pca = random_vectors(graph), PCA(2)
    expected = pdist(pca.fit_transform(torch.cat(tuple(vectors)).numpy()))
    flat = Mapper(graph, CPU).settle(vectors)
    assert pdist(flat.pca) / pdist(flat.pca).max() == pytest.approx(
        expected / expected.max(), abs=1e-4
    )
    assert float(flat.plane.variance) == pytest.approx(
        pca.explained_variance_ratio_.sum(), abs=1e-5
    )


def test_a_map_starts_from_an_earlier_one_by_id_when_an_edit_renumbers_the_nodes():
    graph, vectors = islands()
    first = Mapper(graph, CPU).settle(vectors)
    backwards = replace(graph, item_ids=graph.item_ids[::-1]).with_edges(
        graph.users, graph.n_items - 1 - graph.items
    )
    second = Mapper(backwards, CPU, first).settle(
        Embeddings(-vectors.users, -vectors.items.flip(0))
    )
    items = slice(graph.n_users, None)
    assert np.abs(second.points[items][::-1] - first.points[items]).mean() < 0.08


def test_vectors_that_collapse_are_drawn_as_small_as_they_are():
    graph, vectors = islands()
    alike = vectors.map(lambda half: 1 + 0.1 * half)
    directions = torch.nn.functional.normalize(alike.items).numpy()
    frame = frame_data(Mapper(graph, CPU).settle(alike), shrink=True)
    assert frame["size"] == pytest.approx(np.sqrt(directions.var(0).sum()), rel=1e-3)
    assert frame["size"] < 0.05


def test_islands_that_collapse_apart_from_each_other_are_drawn_as_dots():
    graph, vectors = islands()
    widths = []
    for noise in (4, 0.05):
        centres = vectors.map(lambda half: torch.eye(6, 12)[torch.arange(len(half)) % 6])
        blurred = Embeddings(*(c + noise * (v - c) for c, v in zip(centres, vectors, strict=True)))
        frame = frame_data(Mapper(graph, CPU).settle(blurred), shrink=True)
        assert frame["size"] > 0.9
        widths.append((frame["points"][120::6] / UNIT).std(0).max())
    assert widths[1] < 0.03 < 0.1 < widths[0]


def test_beyond_the_most_nodes_a_stated_sample_holds_the_most_popular_items(monkeypatch):
    monkeypatch.setattr(nodes, "MOST_NODES", 200)
    graph, vectors = islands(users=150)
    flat = Mapper(graph, CPU).settle(vectors)
    assert len(flat.points) == 200 and "200 of 630 nodes" in meaning(graph)
    assert graph.item_degrees.argmax() in flat.rows.items
    groups = np.r_[flat.rows.users, flat.rows.items] % 6
    assert (groups[nearest_rows(flat.points, 1)[:, 0]] == groups).mean() > 0.97


@pytest.mark.parametrize("width", [1, 3])
@pytest.mark.parametrize("value", [0.0, 1.0])
@pytest.mark.parametrize(("users", "items"), [(1, 1), (3, 2), (70, 1), (70, 3), (1, 800)])
def test_tiny_graphs_and_equal_vectors_have_finite_maps(users, items, value, width):
    graph = Graph.from_pairs([0], [0], also_users=range(users), also_items=range(items))
    vectors = Embeddings(*(torch.full((size, width), value) for size in (users, items)))
    mapper = Mapper(graph, CPU)
    for flat in (mapper.follow(vectors, 0.5), mapper.settle(vectors)):
        assert flat.points.shape == flat.pca.shape == (users + items, 2)
        assert np.isfinite([flat.points, flat.pca]).all()


@pytest.mark.parametrize("items", [12, 1100])
def test_the_layout_stays_on_its_device_and_reads_nothing_back(items, monkeypatch):
    """As in test_placement.py: fake tensors on another device catch both faults."""
    monkeypatch.setattr(strategy, "_strategy", lambda _: strategy.GPU)
    monkeypatch.setattr(devices, "seeded_generator", lambda *_: None)
    for name, value in {"STRIDE": 1, "_STRIDES_TO_GATHER": 0, "_STRIDES_TO_SETTLE": 1}.items():
        monkeypatch.setattr(layout, name, value)
    monkeypatch.setattr(anchors, "_MOST_EXACT_PAIRS", {False: 200, True: 10**9})
    graph, elsewhere = islands(12, items)[0], torch.device("meta")
    with FakeTensorMode(allow_non_fake_inputs=True):
        vectors = Embeddings(*(torch.ones(size, 8, device=elsewhere) for size in (12, items)))
        moving = layout.Layout(graph, elsewhere)
        moving.follow(vectors, 0)
        assert list(moving.settling(vectors))[-1] > layout.SEARCHING
        moving.follow(vectors, 0.5)
        assert moving.places().device == elsewhere
