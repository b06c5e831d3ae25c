"""Whatever Triton and CUDA graphs do on a card, the worst outcome is a slower training."""

import math
import warnings
from contextlib import closing
from dataclasses import replace

import pytest
import torch

import explorer
from explorer.errors import Note
from explorer.graph.examples import example
from explorer.recommenders.builtin.lightgcn import LightGCN
from explorer.training.recipes import settings_for
from explorer.training.steps import Stepper
from tests.gpu.pretend_card import CARD, pretend_card

GRAPH = example("recipes")
FAULTS = [
    {},
    {"triton": "fails", "capture": "fails"},
    {"triton": "is wrong"},
    {"capture": "is wrong"},
]


def stepper(device=CARD, seed=0):
    graph = replace(GRAPH)  # with nothing built for it yet
    model = LightGCN(graph, settings_for(graph, steps=12, dimensions=8, seed=seed), device)
    return closing(Stepper(model))


def losses(take_step, steps):
    return [float(take_step(step)) for step in steps]


@pytest.fixture(scope="module")
def usual_losses():
    with pretend_card(), stepper() as take_step:
        return losses(take_step, range(12))


@pytest.fixture(scope="module")
def recall_on_the_cpu():
    return explorer.train(GRAPH, device="cpu", refit=False).record.test["recall@20"]


@pytest.mark.parametrize("faults", FAULTS, ids=str)
def test_default_training_reaches_the_cpus_accuracy(faults, recall_on_the_cpu):
    with pretend_card(**faults) as card, warnings.catch_warnings(record=True) as notes:
        warnings.simplefilter("always", Note)
        record = explorer.train(replace(GRAPH), refit=False).record
        assert torch.cuda.current_stream() == "default"
    assert record.device == "cuda"
    assert record.test["recall@20"] == pytest.approx(recall_on_the_cpu, abs=0.01)
    assert sum(each.category is Note for each in notes) == len(faults)
    assert (card.triton_products > 1) == ("triton" not in faults)
    assert (sum(graph.replays for graph in card.graphs) > 1) == ("capture" not in faults)


@pytest.mark.parametrize("fault", ["fails", "is wrong"])
@pytest.mark.parametrize("path", ["triton", "capture"])
def test_a_path_that_breaks_later_changes_no_step(path, fault, usual_losses):
    with pretend_card() as card:
        with stepper() as take_step:
            assert losses(take_step, range(12)) == usual_losses
        setattr(card, path, fault)
        with pytest.warns(Note, match="does not work here") as notes, stepper() as take_step:
            assert losses(take_step, range(12)) == pytest.approx(usual_losses, rel=1e-4)
    assert len(notes) == 1


def test_a_replay_that_fails_halfway_through_a_training_changes_no_step(usual_losses):
    with pretend_card() as card, stepper() as take_step:
        found = losses(take_step, range(6))
        card.capture = "fails"
        with pytest.warns(Note, match="invalid argument"):
            assert found + losses(take_step, range(6, 12)) == usual_losses


def test_one_training_is_captured_at_a_time_and_the_next_takes_over(usual_losses):
    with pretend_card() as card, stepper() as second:
        with stepper(seed=1) as first:
            losses(first, range(3))
            found = losses(second, range(6))
            assert len(card.graphs) == 1
        assert found + losses(second, range(6, 12)) == usual_losses
    assert [graph.replays for graph in card.graphs] == [2, 6]


def test_a_diverged_training_is_not_blamed_on_a_fast_path(recwarn):
    with pretend_card():
        graph = replace(GRAPH)
        model = LightGCN(graph, settings_for(graph), CARD)
        next(model.parameters()).data[0] = torch.nan
        with closing(Stepper(model)) as take_step:
            assert math.isnan(losses(take_step, range(3))[-1])
    assert not [each for each in recwarn if each.category is Note]
