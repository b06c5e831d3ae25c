from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from explorer.errors import InputError
from explorer.graph.examples import example
from explorer.graph.graph import Graph
from explorer.graph.split import split_graph
from explorer.training import metrics
from explorer.training.adam import Adam
from explorer.training.loop import fit, following_steps
from explorer.training.recipes import settings_for

CLUB = example("supper-club")


@pytest.mark.parametrize(("lead", "step"), [(0.5, 2), (0.05, 3)])
def test_a_clearly_better_check_is_kept_and_halting_repeats_it(lead, step, monkeypatch):
    recalls, luck = iter([0.2, 0.3, 0.1]), np.tile([1.0, -1.0], 50)
    last_then_best = iter([0 * luck, luck + lead])
    monkeypatch.setattr(
        metrics, "evaluate", lambda *_, **__: SimpleNamespace(recall=next(recalls), ndcg=0)
    )
    monkeypatch.setattr("explorer.training.loop.trial_metric", lambda *_: next(last_then_best))
    split = split_graph(example("noise"))
    settings = settings_for(split.train, steps=3)

    kept = fit(split.train, settings, validation=split.validation, device="cpu")

    assert (kept.steps, kept.best.recall) == (step, 0.3)
    halted = fit(split.train, settings, halt_at=step, device="cpu")
    assert torch.equal(kept.model.user_vectors, halted.model.user_vectors)


def test_every_step_is_reported_until_stopped():
    stop, seen = Event(), []

    def report(progress):
        seen.append(progress.step)
        if progress.step == 3:
            stop.set()

    result = fit(CLUB, settings_for(CLUB), progress=following_steps(report, stop))
    assert (seen, result.steps, result.stopped) == ([0, 1, 2, 3], 3, True)


def test_adam_matches_torchs_with_cosine_decay():
    settings = settings_for(CLUB, steps=5)
    ours, theirs = (torch.linspace(-1, 2, 7).requires_grad_() for _ in range(2))
    adam = Adam([ours], settings)
    betas = (settings.beta1, settings.beta2)
    reference = torch.optim.Adam([theirs], settings.learning_rate, betas, settings.epsilon)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(reference, 5)
    for step in range(5):
        reference.zero_grad()
        theirs.sin().sum().backward()
        adam.set_rate(step / 5)
        adam.step(ours.sin().sum())
        reference.step()
        schedule.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize(
    ("histories", "chosen", "message"),
    [
        ({"a": "xy", "b": "xy"}, {}, "Every user has every item"),
        ({"a": ""}, {}, "no edges"),
        ({"a": "xy", "b": "z"}, {"batch_size": 10**13}, "GB of memory"),
        ({"a": "xy", "b": "z"}, {"learning_rate": 1e30}, "diverged"),
    ],
)
def test_what_cannot_be_trained_says_why(histories, chosen, message):
    graph = Graph.from_histories(histories)
    with pytest.raises(InputError, match=message):
        fit(graph, settings_for(graph, **chosen), device="cpu")
