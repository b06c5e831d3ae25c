"""Which device is taken, and what happens when a card is too old or too small."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import explorer
from explorer.errors import InputError, Note, explaining_out_of_memory
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.kernels import devices
from explorer.kernels.devices import choose_device
from explorer.kernels.strategy import strategy
from explorer.workspace.jobs import explained
from tests.gpu.pretend_card import CARD, pretend_card

CLUB = example("supper-club")


@pytest.fixture(autouse=True)
def no_default(monkeypatch):
    monkeypatch.delenv("EXPLORER_DEVICE", raising=False)


def test_auto_takes_a_card_that_works():
    with pretend_card():
        assert [choose_device(name).type for name in ("auto", "cpu")] == ["cuda", "cpu"]


def test_the_environment_sets_the_default_and_a_named_device_overrides_it(monkeypatch):
    with pretend_card():
        monkeypatch.setenv("EXPLORER_DEVICE", "cpu")
        assert explorer.train(replace(CLUB), steps=2).record.device == "cpu"
        assert choose_device("cuda") == CARD
        monkeypatch.setenv("EXPLORER_DEVICE", "gpu")
        with pytest.raises(InputError, match='"gpu" in EXPLORER_DEVICE'):
            choose_device()


def test_a_card_without_kernels_is_passed_over_with_one_note():
    expected = explorer.train(CLUB, device="cpu").model.state_dict()
    with pretend_card(runs_kernels=False):
        with pytest.warns(Note, match=r"no kernel image.*The CPU is used") as notes:
            found = explorer.train(replace(CLUB)).model.state_dict()
        with pytest.raises(InputError, match="no kernel image"):
            choose_device("cuda")
    assert len(notes) == 1
    torch.testing.assert_close(found, expected, atol=0, rtol=0)


def test_the_app_refuses_at_once_a_card_that_it_cannot_use(command, monkeypatch):
    monkeypatch.setenv("EXPLORER_DEVICE", "auto")  # so that the command's change is undone
    with pretend_card(runs_kernels=False):
        status, _, errors = command("app", "--no-browser", "--device", "cuda")
    assert (status, "no kernel image" in errors) == (2, True)


@pytest.mark.parametrize(("build", "words"), [(None, "built without CUDA"), ("13.0", "cannot use")])
def test_a_driver_that_torch_does_not_see_is_pointed_out(monkeypatch, build, words):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", build)
    monkeypatch.setattr("shutil.which", lambda program: program)
    assert words in devices.card_fault.__wrapped__()


def test_ranking_blocks_shrink_with_the_card():
    sizes = []
    for gigabytes in (4, 80):
        with pretend_card(gigabytes=gigabytes):
            sizes.append(4 * strategy(CARD).scores_at_once)
    assert sizes == [128 << 20, 1 << 30]


@pytest.mark.parametrize(
    ("model", "card"), [("ease", {"gigabytes": 0.01}), ("lightgcn", {"most_numbers": 5000})]
)
def test_what_is_too_large_for_the_card_runs_on_the_cpu_unless_the_card_was_named(
    model, card, tmp_path
):
    graph = example("recipes")
    brief = {"steps": 30} if model == "lightgcn" else {}
    expected = explorer.train(graph, model, device="cpu", **brief)
    with pretend_card(**card):
        with pytest.warns(Note, match="does not fit in the memory of the Pretend card"):
            run = explorer.train(replace(graph), model, **brief)
        with pytest.raises(InputError, match=r"(Lower|Raise) the"):
            explorer.train(replace(graph), model, device="cuda")
    assert (run.record.device, run.record.test) == ("cpu", expected.record.test)
    with pretend_card(most_numbers=5000), pytest.warns(Note, match="does not fit"):
        opened = explorer.open_run(explorer.save_run(run, tmp_path / "run"))
        assert opened.model.device.type == "cpu"


@pytest.mark.parametrize("call", ["recommend", "similar", "map_of"])
def test_running_out_after_training_says_what_to_lower(call):
    with pretend_card() as card:
        run = explorer.train(replace(CLUB), steps=2)
        card.most_numbers = 0
        with pytest.raises(InputError, match=r"GPU ran out.*Lower"):
            getattr(explorer, call)(run)


def test_each_way_of_running_out_is_explained():
    for words in ("CUDA error: out of memory", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED"):
        assert explained(RuntimeError(words)).startswith("The GPU ran out")
    with pytest.raises(InputError, match=r"computer ran out.*Lower"), explaining_out_of_memory():
        torch.empty(2**60, dtype=torch.int8)
    with pytest.raises(RuntimeError, match="size"), explaining_out_of_memory():
        torch.ones(2) + torch.ones(3)


def test_a_search_for_neighbours_checks_the_hosts_memory_on_a_card_too(monkeypatch):
    monkeypatch.setattr("explorer.graph.limits.free_memory", lambda: 1000)
    items = np.arange(50)
    with pretend_card(), pytest.raises(InputError, match="Lower the number of neighbours"):
        explorer.train(Graph.from_pairs(items % 5, items), "itemknn")
