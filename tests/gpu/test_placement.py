"""Every feature keeps CUDA's rules about where tensors live."""

from dataclasses import replace

import pandas as pd
import pytest
import torch

import explorer
from explorer.graph.examples import example
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.registry import MODELS
from explorer.testing import suited
from tests.gpu.pretend_card import CardError, pretend_card
from tests.graph.linked import with_random_links

pytestmark = pytest.mark.filterwarnings("error:.*does not work here")

CLUB = example("supper-club")
GRAPH = CLUB.with_item_table(pd.DataFrame({"letters": CLUB.item_ids.str.len()}, CLUB.item_ids))
VARIANTS = [(name, {}) for name in MODELS] + [
    ("lightgcn", {"recipe": "paper"}),
    ("lightgcn", {"recipe": "softmax"}),
    ("lightgcn", {"loss": "pointwise", "sampler": "popularity", "inverse_propensity": True}),
    ("lightgcn", {"start": "smoothed", "dimensions": 4}),
    ("lightgcn", {"friend_weight": 0.5, "tag_weight": 2}),
    ("sgl", {"corruption": "nodes"}),
    ("sgl", {"corruption": "walk"}),
    ("pinsage", {"sampler": "pagerank", "ids": False}),
]


@pytest.mark.parametrize(("name", "chosen"), VARIANTS, ids=str)
def test_each_model_trains_serves_and_explains(name, chosen, tmp_path):
    graph = replace(with_random_links(GRAPH) if "tag_weight" in chosen else suited(GRAPH, name))
    if issubclass(MODELS[name], GradientRecommender):
        chosen = chosen | {"steps": 4}
    with pretend_card():
        run = explorer.train(graph, name, **chosen)
        assert {each.device.type for each in run.model.state_dict().values()} <= {"cuda"}
        folder = explorer.save_run(run, tmp_path / "run")
        opened = explorer.open_run(folder)
        found = [explorer.recommend(opened, **each) for each in ({}, {"history": ["Dal"]})]
        explorer.explain(opened, user="Ana", item="Laksa")
    opened = explorer.open_run(folder, "cpu")
    for lists, asked in zip(found, ({}, {"history": ["Dal"]}), strict=True):
        expected = explorer.recommend(opened, **asked)["score"].tolist()
        assert lists["score"].tolist() == pytest.approx(expected, abs=1e-3)


def test_the_map_and_similar_items():
    with pretend_card():
        run = explorer.train(replace(example("recipes")), steps=4, choose=[])
        assert len(explorer.similar(run, top=3)) == 3 * run.data.n_items
        assert explorer.map_of(run)._repr_html_()


def test_a_comparison(command):
    with pretend_card() as card:
        status, _, errors = command("compare", "noise", "--set", "steps=4", "--json")
    assert status == 0, errors
    assert card.graphs


@pytest.mark.parametrize(
    "fault",
    [
        lambda vectors: vectors + torch.ones(vectors.shape),
        lambda vectors: vectors * float(vectors.detach().numpy().max()),
        lambda vectors: vectors + torch.rand(1, device=vectors.device, generator=torch.Generator()),
    ],
    ids=["a tensor left on the CPU", "numpy on the card", "the CPU's generator"],
)
def test_a_planted_fault_is_caught(fault, own_models):
    @explorer.register
    class Careless(explorer.LightGCN):
        name = "careless"

        def forward(self, at=None):
            return super().forward(at).map(fault)

    explorer.train(CLUB, "careless", steps=2, device="cpu")
    with pretend_card(), pytest.raises(CardError):
        explorer.train(replace(CLUB), "careless", steps=2)
