"""Training stays on its device, and a GPU gives the CPU's results.

Without a GPU, fake tensors on another device catch one left on the CPU, and a hidden read. That
device is `meta`: a build of PyTorch without CUDA cannot index even a fake CUDA tensor.
"""

from dataclasses import replace

import pandas as pd
import pytest
import torch
from torch._subclasses.fake_tensor import DataDependentOutputException, FakeTensorMode

from explorer.datasets.examples import example
from explorer.kernels import devices
from explorer.kernels.ranking import score_rows
from explorer.recommenders.base import GradientRecommender
from explorer.recommenders.registry import MODELS
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.storage import open_run, save_run
from explorer.testing import suited
from explorer.training import adam
from explorer.training.recipes import settings_for
from explorer.training.steps import Stepper
from tests.graph.linked import with_random_links

CLUB = example("supper-club")
GRAPH = CLUB.with_item_table(pd.DataFrame({"letters": CLUB.item_ids.str.len()}, CLUB.item_ids))
VARIANTS = [(name, {}) for name in MODELS] + [
    ("lightgcn", {"recipe": "paper", "steps": 10}),
    ("lightgcn", {"recipe": "softmax"}),
    ("lightgcn", {"loss": "pointwise", "sampler": "popularity", "inverse_propensity": True}),
    ("lightgcn", {"start": "smoothed", "dimensions": 4}),
    ("lightgcn", {"friend_weight": 0.5, "tag_weight": 2}),
    ("sgl", {"corruption": "nodes"}),
    ("sgl", {"corruption": "walk"}),
    ("pinsage", {"sampler": "pagerank", "ids": False}),
]
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")


@pytest.fixture
def elsewhere(monkeypatch):
    monkeypatch.setattr(devices, "seeded_generator", lambda *_: None)

    def all_in_one_place(*lists, lr, **_):
        assert {tensor.device for tensors in lists for tensor in tensors} == {lr.device}

    monkeypatch.setattr(adam, "adam", all_in_one_place)  # which has no form for fake tensors
    with FakeTensorMode(allow_non_fake_inputs=True):
        yield torch.device("meta")


def test_fake_tensors_catch_both_faults(elsewhere):
    there = torch.ones(2, device=elsewhere)
    with pytest.raises(RuntimeError, match=r"(?i)device"):
        there + torch.ones(2)
    with pytest.raises((DataDependentOutputException, RuntimeError)):
        there.sum().item()


@pytest.mark.parametrize(("name", "chosen"), VARIANTS, ids=str)
def test_no_tensor_is_left_on_the_cpu(name, chosen, elsewhere):
    graph = replace(
        with_random_links(GRAPH) if "tag_weight" in chosen else suited(GRAPH, name)
    )  # what is kept for a graph would hold another test's fake tensors
    model = MODELS[name](graph, settings_for(GRAPH, name, layers=2, **chosen), elsewhere)
    model.prepare()
    counts = name in ("popularity", "trending")
    found = [model.score_history(torch.arange(2, device=elsewhere))] if counts else []
    if isinstance(model, GradientRecommender):
        found.append(Stepper(model)(model.settings.steps // 2))
        found.append(score_rows(model.scorer(), torch.arange(3, device=elsewhere)))
    assert {tensor.device for tensor in (*found, *model.state_dict().values())} == {elsewhere}


@pytest.mark.gpu
@needs_cuda
@pytest.mark.parametrize("name", MODELS)
def test_a_gpu_scores_the_same_weights_as_the_cpu(name, tmp_path):
    folder = save_run(train(suited(GRAPH, name), name, device="cpu"), tmp_path / "run")
    runs = [open_run(folder, device) for device in ("cpu", "cuda")]
    for asked in ({}, {"history": ["Dal", "Laksa"]}):
        ours, theirs = (recommend(run, top=3, **asked)["score"] for run in runs)
        assert theirs.tolist() == pytest.approx(ours.tolist(), abs=1e-3)


@pytest.mark.gpu
@needs_cuda
@pytest.mark.parametrize("name", MODELS)
def test_a_gpu_trains_to_the_cpus_accuracy(name):
    """The two devices draw different samples, so their weights differ."""
    runs = [
        train(suited(example("recipes"), name), name, device=each, refit=False)
        for each in ("cpu", "cuda")
    ]
    ours, theirs = (run.record.test["recall@20"] for run in runs)
    assert runs[1].record.device == "cuda"
    assert theirs == pytest.approx(ours, abs=0.03)
