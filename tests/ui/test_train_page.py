import subprocess
import sys
from types import SimpleNamespace

import torch

from explorer.ui.pages.train import status
from explorer.workspace.dataset import example_dataset
from explorer.workspace.plan import Plan

CHAIN = example_dataset("chain")


def test_a_card_that_is_passed_over_is_explained_unless_the_cpu_was_chosen(monkeypatch):
    monkeypatch.delenv("EXPLORER_DEVICE", raising=False)
    monkeypatch.setattr(status, "card_fault", lambda: "The card is too old.")
    assert status.why_not_the_gpu(Plan(CHAIN, "lightgcn", 1, 0), None) == "The card is too old."
    assert status.why_not_the_gpu(Plan(CHAIN, "lightgcn", 1, 0, device="cpu"), None) is None


def test_the_cpu_is_named_when_it_takes_over_from_a_full_card(monkeypatch):
    monkeypatch.delenv("EXPLORER_DEVICE", raising=False)
    monkeypatch.setattr(status, "choose_device", lambda _: torch.device("cuda"))
    monkeypatch.setattr(torch.cuda, "get_device_name", lambda _: "Small card")
    plan, training = Plan(CHAIN, "lightgcn", 1, 0), SimpleNamespace(device=torch.device("cpu"))
    assert (status.device(plan), status.device(plan, training)) == ("Small card", "CPU")
    assert "memory of the Small card" in status.why_not_the_gpu(plan, training)


def test_the_server_starts_before_the_engine_is_imported():
    code = "import sys, explorer.ui.launch; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
