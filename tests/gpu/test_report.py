"""The report of `make bench-gpu` passes a sound card, and names what is wrong with another."""

import pytest

from benchmarks import gpu
from explorer.errors import Note
from explorer.graph.generator import generate
from tests.gpu.pretend_card import pretend_card


@pytest.fixture
def report(monkeypatch, capsys):
    monkeypatch.setattr(gpu, "MODELS", ["lightgcn", "ease"])
    monkeypatch.setattr(gpu, "has_gowalla", lambda: False)
    monkeypatch.setattr(gpu, "generate", lambda *_, **__: generate(200, 100, 0.1))

    def run(**card):
        gpu.trained.cache_clear()
        with pretend_card(**card), pytest.raises(SystemExit) as ending:
            gpu.main()
        return ending.value.code, capsys.readouterr().out

    return run


def test_a_card_without_triton_passes_and_says_so(report):
    with pytest.warns(Note, match="cuSPARSE"):
        status, table = report(triton="fails")
    assert not status, table
    assert "| The Triton kernel | given up: Failed to find C compiler. |" in table
    assert "| Replaying a step as a CUDA graph | in use |" in table


def test_a_failure_is_a_row_and_the_other_checks_still_run(report):
    status, table = report(most_numbers=0)
    assert "cannot run on this computer's GPU" in status
    status, table = report(most_numbers=100)
    assert (status, table.count("**FAILED**")) == (1, 5)
    assert "lightgcn: The GPU ran out of memory" in table
