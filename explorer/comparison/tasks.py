"""The tasks of a sweep. Each runs on its own, in this process or on a worker.

What they return holds no graph, since all that the graph needs is sent once.
"""

from contextlib import suppress
from dataclasses import dataclass, replace
from threading import Event

import torch
from torch import Tensor

from explorer.comparison.bench import Bench
from explorer.comparison.request import Candidate
from explorer.errors import InputError, explaining_out_of_memory
from explorer.explanation.layers import last_layer_weights
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.split import Split
from explorer.kernels.devices import choose_device
from explorer.recommenders.base import Recommender
from explorer.recommenders.registry import DEFAULT_MODEL, model_class
from explorer.recommenders.settings import Settings
from explorer.recommenders.shared.choosing import FEWEST_USERS, judged_users
from explorer.runs.make import run_of
from explorer.runs.run import Record
from explorer.training.executor import Task
from explorer.training.link_trials import choose_links, with_links_chosen
from explorer.training.loop import fit
from explorer.training.recipes import changed
from explorer.training.trials import Trials, TrialStopped


@dataclass(frozen=True)
class Trial:
    """A fit that has seen no test edge."""

    candidate: Candidate
    settings: Settings
    record: Record
    weights: dict[str, Tensor]
    validation: float

    def __getstate__(self) -> dict[str, object]:
        """Weights leave their card only to leave the process, perhaps for one without a card."""
        return vars(self) | {"weights": {name: each.cpu() for name, each in self.weights.items()}}

    def model(self, graph: Graph, device: str | torch.device) -> Recommender:
        model = model_class(self.settings.model)(graph, self.settings, choose_device(device))
        model.load_state_dict(self.weights)
        return model.eval()


@dataclass(frozen=True)
class Scored:
    """The test users' lists from a trial. It has shed its weights, unless they are new and kept."""

    trial: Trial
    lists: Indices
    last_layer_lists: Indices | None
    rung_lists: dict[str, Indices]


@dataclass(frozen=True)
class Refused:
    candidate: Candidate
    reason: str


def attempt(
    candidate: Candidate, task: Task, bench: Bench, stop: Event
) -> Trial | Scored | Refused:
    """A model that cannot be fitted or scored costs the others nothing."""
    try:
        return task(bench, stop)
    except InputError as error:
        return Refused(candidate, str(error))


def try_settings(
    candidate: Candidate, settings: Settings, device: str, bench: Bench, stop: Event
) -> Trial:
    split = bench.split
    settings = with_links_chosen(settings, _links_for(settings, split, device, stop))
    fitted = fit(split.train, settings, validation=split.validation, device=device, stop=stop)
    recalls = [check.recall for check in fitted.checks]
    # Before a test file, as in `train`, a model runs to its last step: that is the one to judge.
    validation = max(recalls[-1:] if bench.later else recalls, default=0)
    record = run_of(fitted, split.data, split).record
    settings = fitted.model.settings  # with what it chose on the validation edges
    return Trial(candidate, settings, record, fitted.model.state_dict(), validation)


def _links_for(settings: Settings, split: Split, device: str, stop: Event) -> dict[str, object]:
    """Nothing, and so the usual weights, if there are too few users to choose by."""
    if not settings.choose or len(judged_users(split.validation)) < FEWEST_USERS:
        return {}
    with suppress(TrialStopped):
        return choose_links(Trials(split, choose_device(device), stop), settings)
    return {}


def score(trial: Trial, device: str, bench: Bench, stop: Event) -> Scored:
    def lists(settings: Settings) -> Indices:
        with explaining_out_of_memory():
            return bench.lists(replace(trial, settings=settings).model(bench.before, device), stop)

    candidate, own, last_layer = trial.candidate, lists(trial.settings), None
    if candidate.model == DEFAULT_MODEL and candidate.layers and not candidate.last_layer:
        weights = last_layer_weights(candidate.layers)
        last_layer = lists(changed(trial.settings, layer_weights=weights))
    rungs = {
        title: own if settings == trial.settings else lists(settings)
        for title, settings in trial.settings.rungs(bench.before.times is not None).items()
    }
    return Scored(replace(trial, weights={}), own, last_layer, rungs)


def fit_and_score(
    candidate: Candidate, settings: Settings, device: str, bench: Bench, stop: Event
) -> Scored:
    return score(try_settings(candidate, settings, device, bench, stop), device, bench, stop)


def refit_and_score(tuned: Trial, keep: bool, device: str, bench: Bench, stop: Event) -> Scored:
    """Fit a trial again, to all that came before the test. `keep` returns the weights too."""
    steps = None if bench.later else tuned.record.steps
    fitted = fit(bench.before, tuned.settings, halt_at=steps, device=device, stop=stop)
    record = run_of(fitted, bench.before, None).record
    record.split_digest, record.still_improving = bench.digest, tuned.record.still_improving
    trial = replace(tuned, record=record, weights=fitted.model.state_dict())
    scored = score(trial, device, bench, stop)
    return replace(scored, trial=trial) if keep else scored
