"""The tasks of a sweep. Each runs on its own, in this process or on a worker.

What they return holds no graph, since all that the graph needs is sent once.
"""

from dataclasses import dataclass, replace
from threading import Event

import torch
from torch import Tensor

from explorer.comparison.results import Candidate
from explorer.errors import InputError
from explorer.explanation.layers import last_layer_weights
from explorer.graph.ids import Indices
from explorer.graph.split import Split
from explorer.kernels.devices import choose_device, explaining_out_of_memory
from explorer.recommenders.base import Recommender
from explorer.recommenders.registry import DEFAULT_MODEL, model_class
from explorer.recommenders.settings import Settings
from explorer.runs.make import run_of
from explorer.runs.run import Record
from explorer.training.loop import fit
from explorer.training.metrics import evaluate_unless_stopped
from explorer.training.recipes import changed


@dataclass(frozen=True)
class Trial:
    """A fit that has seen no test edge."""

    candidate: Candidate
    settings: Settings
    record: Record
    weights: dict[str, Tensor]

    @property
    def validation(self) -> float:
        return max(check.recall for check in self.record.checks)

    def model(self, split: Split, device: str | torch.device) -> Recommender:
        model = model_class(self.settings.model)(split.train, self.settings, choose_device(device))
        model.load_state_dict(self.weights)
        return model.eval()


@dataclass(frozen=True)
class Scored:
    """The test users' lists from a trial, which has shed its weights."""

    trial: Trial
    lists: Indices
    last_layer_lists: Indices | None


@dataclass(frozen=True)
class Refused:
    candidate: Candidate
    reason: str


def try_settings(
    candidate: Candidate, settings: Settings, device: str, split: Split, stop: Event
) -> Trial | Refused:
    try:
        fitted = fit(split.train, settings, validation=split.validation, device=device, stop=stop)
    except InputError as error:
        return Refused(candidate, str(error))
    weights = {name: tensor.cpu() for name, tensor in fitted.model.state_dict().items()}
    settings = fitted.model.settings  # with what it chose on the validation edges
    return Trial(candidate, settings, run_of(fitted, split.data, split).record, weights)


def score(trial: Trial, device: str, split: Split, stop: Event) -> Scored | Refused:
    def lists(of: Trial) -> Indices | None:
        with explaining_out_of_memory():
            scores = evaluate_unless_stopped(of.model(split, device), split.test, stop)
        return scores.lists.astype("int32") if scores else None

    candidate, own, last_layer = trial.candidate, lists(trial), None
    if own is None:
        return Refused(candidate, "It was cancelled.")
    if candidate.model == DEFAULT_MODEL and candidate.layers and not candidate.last_layer:
        alone = changed(trial.settings, layer_weights=last_layer_weights(candidate.layers))
        last_layer = lists(replace(trial, settings=alone))
    return Scored(replace(trial, weights={}), own, last_layer)


def fit_and_score(
    candidate: Candidate, settings: Settings, device: str, split: Split, stop: Event
) -> Scored | Refused:
    trial = try_settings(candidate, settings, device, split, stop)
    return trial if isinstance(trial, Refused) else score(trial, device, split, stop)
