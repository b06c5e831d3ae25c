"""What to train."""

from dataclasses import dataclass, field
from functools import cached_property
from threading import Event
from typing import Any

from explorer.graph.split import split_graph
from explorer.kernels.ranking import Watch
from explorer.recommenders.plugins import plugin_of
from explorer.recommenders.settings import Settings
from explorer.runs.library import model_title
from explorer.runs.make import train
from explorer.runs.run import Run
from explorer.training.loop import Progress, Report
from explorer.training.recipes import settings_for
from explorer.workspace.dataset import Dataset, digest_of, without_test
from explorer.workspace.jobs import Job

SCORING = "Scoring the test edges"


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

    @cached_property
    def key(self) -> str:
        """Equal only for plans that train the same model the same way on the same data."""
        chosen = self.recipe, sorted(self.settings.items()), self.device, self.published_test
        plugin = plugin_of(self.model)
        return digest_of(
            self.dataset.key, self.model, plugin and plugin.digest, self.layers, self.seed, chosen
        )

    def usual(self) -> Settings:
        """The recipe's settings. Some follow the size of the graph, less what is held out."""
        dataset = self.dataset
        published = dataset.test and self.published_test
        split = None if published else split_graph(dataset.graph, dataset.split, self.seed)
        fitted_on = split.train if split else dataset.graph
        return settings_for(fitted_on, self.model, self.recipe, layers=self.layers, seed=self.seed)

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
        words = self.dataset.words
        run.record.source = list(words) if self.published_test else without_test(words)
        return run

    def train_in(self, job: Job[Any]) -> Run:
        return self.train(job.stop, saying_steps(job, f"Training {self.title}"), saying_scores(job))


def saying_steps(job: Job[Any], doing: str) -> Report:
    def report(progress: Progress) -> None:
        if total := progress.total:
            steps = f"{doing}: step {progress.step:,} of {total:,}"
            job.say(
                steps if progress.phase in ("train", "refit") else progress.doing,
                progress.step / total,
            )

    return report


def saying_scores(job: Job[Any]) -> Watch:
    return lambda share: job.say(SCORING, share)
