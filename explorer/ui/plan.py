"""What to train."""

from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any

from explorer.kernels.ranking import Watch
from explorer.recommenders.registry import card
from explorer.runs.library import model_title
from explorer.runs.make import train
from explorer.runs.run import Run
from explorer.training.loop import Report
from explorer.ui.state import current
from explorer.ui.store import Dataset


@dataclass(frozen=True)
class Plan:
    dataset: Dataset
    model: str
    layers: int
    seed: int
    recipe: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    device: str = "auto"
    published_test: bool = True  # whether to use the graph's own test part, if it has one

    @property
    def title(self) -> str:
        return model_title(self.model, self.layers)

    def same_as(self, other: "Plan") -> bool:
        """Whether both train the same model the same way."""
        return replace(self, dataset=other.dataset) == other

    def matches(self, run: Run) -> bool:
        """Whether the run has this model, K and seed."""
        used = run.settings
        return (used.model, used.layers, used.seed) == (self.model, self.layers, self.seed)

    def train(
        self, stop: Event | None = None, report: Report | None = None, scoring: Watch | None = None
    ) -> Run:
        """Held-out edges stay out of the fit, so that pages can show hits."""
        run = train(
            self.dataset.graph,
            self.model,
            recipe=self.recipe,
            test=self.dataset.test if self.published_test else None,
            split=self.dataset.split,
            refit=False,
            device=self.device,
            stop=stop,
            report=report,
            scoring=scoring,
            layers=self.layers,
            seed=self.seed,
            **self.settings,
        )
        run.record.source = list(self.dataset.words)
        return run


def standard_plan(layers: int | None = None, model: str | None = None) -> Plan:
    """The default recipe on this tab's graph, model, K and seed."""
    state = current()
    model = model or state.model
    layers = 0 if card(model).no_layers else state.layers if layers is None else layers
    return Plan(state.dataset, model, layers, state.seed)
