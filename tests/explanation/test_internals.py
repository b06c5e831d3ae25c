"""The numbers in the models' pictures, on the supper club, worked out another way."""

from itertools import pairwise

import numpy as np
import pytest
import torch

from explorer.explanation import internals
from explorer.explanation.layers import Probe
from explorer.graph.nodes import adjacency, find_node
from tests.recommenders.formulas import CLUB, untrained

ANA, BEN, DEV = (find_node(CLUB, f"user:{name}") for name in ("Ana", "Ben", "Dev"))
DAL, MASALA = (find_node(CLUB, f"item:{name}") for name in ("Dal", "Chana masala"))
CURRY = CLUB.item_index("Green curry")


def test_neighbours_and_votes_carry_their_cosines():
    users = untrained("userknn")
    nearest = internals.largest(users.neighbours[ANA], users.similarities[ANA])
    assert nearest == pytest.approx({BEN: 2 / 8**0.5, DEV: 1 / 6**0.5})
    model = untrained("itemknn")
    masala, dal = 2 / 3, 1 / 6**0.5
    assert Probe(model).history_shares(ANA, CURRY) == pytest.approx([masala, dal], 1e-5)
    assert Probe(model).score(ANA, CURRY) == pytest.approx(masala + dal, 1e-5)


@torch.no_grad()
def test_ngcfs_terms_are_those_of_its_equation():
    model = untrained("ngcf")
    own, sent = torch.cat(model.start)[[ANA, DAL]] * torch.tensor([[1], [0.5]])
    first, second = model.of_sums[0].weight, model.of_products[0].weight
    terms = internals.ngcf_terms(model, ANA, 1, 8)
    expected = [float(term.norm()) for term in (own @ first, sent @ first, (sent * own) @ second)]
    assert [terms.own, terms.messages[DAL], terms.products[DAL]] == pytest.approx(expected, 1e-5)


def test_without_corruption_or_noise_the_views_agree():
    whole = internals.corruption(untrained("sgl", drop=0.0), DAL, 0)
    assert whole.with_itself == pytest.approx(1) and not np.any(whole.dropped)
    cut = internals.corruption(untrained("sgl", drop=0.5), DAL, 0)
    assert cut.with_itself < 0.999 and (cut.dropped[0] != cut.dropped[1]).any()
    assert abs(internals.noise_on_map(untrained("simgcl", noise=0.0), ANA, 0).shifts).max() < 1e-3
    noise = internals.noise_on_map(untrained("simgcl"), ANA, 0)
    assert np.linalg.norm(noise.shifts, axis=2).mean() > 0.01 * noise.magnified


def test_pinsages_walks_start_at_the_item_and_keep_to_edges():
    counts, walks = internals.visits(untrained("pinsage"), DAL - CLUB.n_users, 20)
    assert max(counts, key=counts.get) == MASALA
    assert len(walks) == 20 and {walk[0] for walk in walks} == {DAL}
    assert all(adjacency(CLUB)[a, b] for walk in walks for a, b in pairwise(walk))
