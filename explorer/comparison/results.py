"""What a sweep is asked for, and what it finds."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from explorer.errors import InputError
from explorer.explanation.layers import last_layer_weights
from explorer.graph.graph import Graph
from explorer.graph.split import HeldOut, Split
from explorer.recommenders.registry import DEFAULT_MODEL, MODELS, card
from explorer.recommenders.settings import MOST_LAYERS, Settings
from explorer.runs.library import model_title
from explorer.runs.run import Run
from explorer.training.metrics import Evaluation, evaluate
from explorer.training.recipes import changed, settings_for
from explorer.training.tuning import TRIALS

MOST_SEEDS = 20


def baselines() -> list[str]:
    return [name for name in MODELS if card(name).baseline]


def optional_models() -> list[str]:
    """Those that a sweep includes only when asked."""
    return [
        name
        for name in MODELS
        if not (card(name).baseline or DEFAULT_MODEL in (name, card(name).special_case_of))
    ]


class Candidate(NamedTuple):
    """One model at one depth. It is tuned once, and then trained with each seed."""

    model: str
    layers: int = 0
    last_layer: bool = False  # trained to rank by layer K alone

    @property
    def title(self) -> str:
        return model_title(self.model, self.layers) + ", last layer" * self.last_layer


@dataclass(frozen=True)
class Sweep:
    """LightGCN at each of `layers` and at K=0, the baselines, and any other `models`."""

    layers: tuple[int, ...] = (0, 1, 2, 3, 4)
    models: tuple[str, ...] = ()
    seeds: int = 3
    seed: int = 0  # of the split, and of the first run of each candidate
    trials: int = TRIALS
    steps: int | None = None  # in place of the recipes'
    train_last_layer: bool = False
    device: str = "auto"

    def __post_init__(self) -> None:
        if not any(self.layers) or not all(0 <= k <= MOST_LAYERS for k in self.layers):
            raise InputError(f"Compare K=0 with at least one depth from 1 to {MOST_LAYERS}.")
        if not 1 <= self.seeds <= MOST_SEEDS:
            raise InputError(f"The number of seeds is from 1 to {MOST_SEEDS}, not {self.seeds}.")
        if self.trials < 1:
            raise InputError(f"The number of trials must be at least 1, not {self.trials}.")
        if self.steps is not None and self.steps < 1:
            raise InputError(f"The number of steps must be at least 1, not {self.steps}.")
        if self.seed < 0:
            raise InputError(f"The seed must be at least 0, not {self.seed}.")
        for model in self.models:
            card(model)

    @property
    def depths(self) -> list[Candidate]:
        return [Candidate(DEFAULT_MODEL, layers) for layers in sorted({0, *self.layers})]

    def candidates(self, graph: Graph) -> list[Candidate]:
        """The quick baselines come first, so that there is soon something to show."""
        others = [
            Candidate(model, settings_for(graph, model).layers)
            for model in (*baselines(), *self.models)
            if model != DEFAULT_MODEL
        ]
        last = [each._replace(last_layer=True) for each in self.depths[1:] if self.train_last_layer]
        return list(dict.fromkeys([*others[:2], *self.depths, *others[2:], *last]))

    def settings(self, candidate: Candidate, graph: Graph) -> Settings:
        """Where tuning starts. A start smoothed over the graph would lend K=0 the graph."""
        settings = settings_for(graph, candidate.model, layers=candidate.layers, seed=self.seed)
        weights = last_layer_weights(candidate.layers) if candidate.last_layer else None
        forced = {"start": "random", "steps": self.steps, "layer_weights": weights}
        fields = type(settings).model_fields
        return changed(settings, **{k: v for k, v in forced.items() if k in fields and v})


@dataclass(frozen=True, eq=False)
class Repeat:
    """How a candidate did with one seed."""

    test: Evaluation
    last_layer: Evaluation | None  # the same weights, ranking by layer K alone
    validation: float
    seconds: float
    still_improving: bool

    @cached_property
    def summary(self) -> dict[str, float]:
        return self.test.summary()


@dataclass(frozen=True, eq=False)
class Result:
    """A tuned candidate. `run` is the first seed's; only the lists of the others are kept."""

    title: str
    run: Run
    repeats: tuple[Repeat, ...]
    tuned: str | None = None  # the setting that was searched
    tried: tuple[tuple[float, float], ...] = ()  # its values, with their validation recalls

    @classmethod
    def of(cls, run: Run, title: str, held_out: HeldOut) -> Self:
        """Score a run that was made elsewhere, on its test edges."""
        record, test = run.record, evaluate(run.model, held_out)
        validation = max((check.recall for check in record.checks), default=0.0)
        repeat = Repeat(test, None, validation, record.seconds["train"], record.still_improving)
        return cls(title, run, (repeat,))

    @cached_property
    def recalls(self) -> NDArray[np.floating]:
        """Test recall, by seed and user."""
        return np.array([repeat.test.recalls for repeat in self.repeats])

    @property
    def recall(self) -> float:
        return float(self.recalls.mean())

    def validation(self, seeds: int | None = None) -> float:
        return float(np.mean([repeat.validation for repeat in self.repeats[:seeds]]))

    @property
    def still_improving(self) -> bool:
        """With at least half of the seeds, since one check's luck can flag a single run."""
        return 2 * sum(repeat.still_improving for repeat in self.repeats) >= len(self.repeats)

    @property
    def tuned_to_edge(self) -> bool:
        """Whether the search ended while still rising: its last value was its best, and extreme."""
        if len(self.tried) < 3:
            return False
        *earlier, (value, recall) = self.tried
        values, recalls = zip(*earlier, strict=True)
        return recall > 1.01 * max(recalls) and not min(values) <= value <= max(values)


@dataclass(frozen=True, eq=False)
class Comparison:
    """All that a sweep has found so far, on one split."""

    sweep: Sweep
    split: Split
    results: dict[Candidate, Result] = field(default_factory=dict)
    skipped: dict[Candidate, str] = field(default_factory=dict)  # with the reason
    done: int = 0  # fits
    total: int = 1
    doing: str = ""
    seconds: float = 0.0

    @property
    def complete(self) -> bool:
        return self.done == self.total

    @property
    def depths(self) -> dict[int, Result]:
        """LightGCN's results by K."""
        found = (each for each in self.sweep.depths if each in self.results)
        return {each.layers: self.results[each] for each in found}


def unseen_split(run: Run) -> str | None:
    """What tells apart the edges on which runs can be scored. A refitted run has seen them all."""
    return None if run.record.refitted else run.record.split_digest


def require_one_split(results: list[Result]) -> None:
    splits = {unseen_split(result.run) for result in results}
    if len(splits) > 1 or None in splits:
        raise InputError("Runs are ranked together only on the same test edges, unseen by all.")
