"""What to train."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from explorer.progress import SILENT, Progress
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.plugins import plugin_of
from explorer.recommenders.registry import model_class, model_title
from explorer.recommenders.settings import Settings
from explorer.runs.make import inputs_of, prepared, train
from explorer.runs.run import Run
from explorer.runs.scoring import Edges
from explorer.training.loop import Step
from explorer.workspace.dataset import Dataset, digest_of, without_test
from explorer.workspace.jobs import Job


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

    @property
    def has_steps(self) -> bool:
        """Whether the model is trained by gradient steps, and not solved at once."""
        return issubclass(model_class(self.model), GradientRecommender)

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
        return replace(self, settings={}).prepared()[1]

    def prepared(self) -> tuple[Edges, Settings]:
        dataset, chosen = self.dataset, {"layers": self.layers, "seed": self.seed} | self.settings
        test = dataset.test if self.published_test else None
        return prepared(dataset.graph, dataset.split, test, self.model, self.recipe, chosen)

    def train(self, progress: Progress = SILENT) -> Run:
        """Held-out edges stay out of the fit, so that pages can show hits."""
        run = train(
            self.dataset.graph,
            self.model,
            recipe=self.recipe,
            test=self.dataset.test if self.published_test else None,
            split=self.dataset.split,
            refit=False,
            device=self.device,
            progress=progress,
            layers=self.layers,
            seed=self.seed,
            **self.settings,
        )
        words = self.dataset.words
        run.record.source = list(words) if self.published_test else without_test(words)
        return run

    def train_in(self, job: Job[Any]) -> Run:
        return self.train(counting_steps(job, f"Training {self.title}"))


def plan_key(dataset: Dataset, run: Run) -> str:
    """The key of the default plan that would make this very run; empty if there is none."""
    plan = Plan(dataset, run.settings.model, run.settings.layers, run.settings.seed)
    edges, settings = plan.prepared()
    return plan.key if inputs_of(edges, settings) == run.record.inputs else ""


def counting_steps(job: Job[Any], title: str) -> Progress:
    """Report a training's steps to the job, without keeping a reference to its model."""

    def listener(doing: str, share: float | None, taken: Step | None) -> None:
        if taken and taken.total and taken.phase in ("train", "refit"):
            doing = f"{title}: step {taken.step:,} of {taken.total:,}"
        job.say(doing, share)

    return Progress(listener, job.stop)
