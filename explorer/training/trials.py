"""Short trainings that settle a recipe's open settings on validation edges."""

from dataclasses import dataclass, field
from threading import Event

import torch

from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.graph.split import Split
from explorer.recommenders.base import Recommender
from explorer.recommenders.settings import Settings, StepSettings
from explorer.training.loop import Fit, Report, fit
from explorer.training.metrics import VALIDATION_USERS, evaluate
from explorer.training.recipes import changed
from explorer.training.tuning import Search

SHORTER = 3  # times fewer steps. With fewer still, too little λ has no time to show its harm.
FEWEST_STEPS = 10


class TrialStopped(Exception):
    def __init__(self, trial: Fit) -> None:
        self.trial = trial


@dataclass
class Trials:
    """Where the trials of one choice run, and what they have to tell."""

    cut: Split
    device: torch.device
    stop: Event | None = None
    report: Report | None = None
    notes: list[str] = field(default_factory=list)

    def fit(self, graph: Graph, settings: Settings, whole: HeldOut | None = None) -> Recommender:
        """Raises TrialStopped. Given validation edges, it is a whole fit, which chooses by them."""
        trial = fit(
            graph,
            settings,
            validation=whole,
            device=self.device,
            stop=self.stop,
            report=self.report,
            phase="rehearsal" if whole else "trial",
            finish=bool(whole),
        )
        if trial.stopped:
            raise TrialStopped(trial)
        return trial.model


def can_choose_penalty(settings: Settings) -> bool:
    return (
        "penalty" in settings.choose
        and isinstance(settings, StepSettings)
        and settings.penalty > 0
        and settings.steps >= SHORTER * FEWEST_STEPS
    )


def search_penalty(trials: Trials, settings: StepSettings) -> Search:
    """The recipe's formula is a good start, but other data may want three times as much."""
    search = Search(changed(settings, steps=settings.steps // SHORTER, choose=()), "penalty")
    while not search.is_bracketed and (tried := search.propose()):
        model = trials.fit(trials.cut.train, tried)
        scores = evaluate(model, trials.cut.validation, most_users=VALIDATION_USERS)
        search.record((scores.recall + scores.ndcg) / 2)
    return search
