"""The base class of every model."""

from inspect import get_annotations
from typing import Any, ClassVar, Literal

import numpy as np
import torch
from torch import Tensor, nn

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import Scorer
from explorer.progress import SILENT, Progress
from explorer.recommenders.abilities import NEEDS_TIMES, RATINGS, Ability
from explorer.recommenders.cards import Card
from explorer.recommenders.search import Axis, Scale
from explorer.recommenders.settings import Settings


class Recommender(nn.Module):
    """A model of one graph, whose edges are all that it may learn from.

    Write `embeddings`, or else `scorer` and `score_history`. Every other method has a default.
    Keep all that the model learns in parameters and buffers that the constructor lays out, because
    a saved run is opened by constructing the model and loading those.
    """

    name: ClassVar[str]
    card: ClassVar[Card]  # `register` completes it, and reads a built-in model's from `models/`
    settings_class: ClassVar[type[Settings]] = Settings  # or annotate `settings` with the class
    abilities: ClassVar[tuple[Ability, ...]] = ()  # in addition to those that it inherits
    tunes: ClassVar[tuple[str, ...]] = ()  # A comparison tunes the first of these that is above 0.
    metric: ClassVar[Literal["recall", "rmse"]] = "recall"  # what tuning tries to improve
    progress: Progress = SILENT  # The training loop sets this while `prepare` runs.

    def __init_subclass__(cls) -> None:
        annotated = get_annotations(cls).get("settings")
        if isinstance(annotated, type) and "settings_class" not in vars(cls):
            cls.settings_class = annotated

    def __init__(self, graph: Graph, settings: Settings, device: torch.device) -> None:
        super().__init__()
        if reason := why_unsuited(type(self), graph):
            raise InputError(reason)
        self.graph, self.settings, self.device = graph, settings, device

    def prepare(self) -> None:
        """Do the work that comes before any step. For a closed form, this is the whole fit."""

    def advance(self, share: float) -> None:
        """Report the share of a long `prepare` that is done. This raises if the user stops it."""
        self.progress(share)

    def finish(self, validation: HeldOut | None, progress: Progress) -> bool:
        """Do the work that comes after the last step, and return whether it changed the scores.

        Given `validation`, it may tune the settings named in `settings.choose`. If `progress`
        raises, the model must be usable as it stands.
        """
        return False

    def embeddings(self) -> Embeddings | None:
        """Return a copy of the final vectors, without gradients, or None if the model has none."""
        return None

    def scorer(self) -> Scorer:
        """Return the final vectors, or a function from users to their scores for every item."""
        embeddings = self.embeddings()
        assert embeddings is not None, "a model without vectors must define `scorer`"
        return embeddings

    def score_history(self, items: Tensor) -> Tensor:
        """Score every item for a new user who has these items, by default by their mean vector."""
        embeddings = self.embeddings()
        assert embeddings is not None, "a model without vectors must define `score_history`"
        return embeddings.items @ embeddings.items[items].mean(0)

    def score_newcomer(self) -> np.ndarray:
        """Score every item for a user who has no edge, by default by its popularity."""
        return self.graph.item_degrees

    def history_shares(self, user: int, item: int) -> Tensor | None:
        """Return what each of the user's items adds to this score, if it splits exactly."""
        return None

    def equation(self) -> str:
        """Return the model's equation in LaTeX, as its settings make it."""
        return self.card.equation

    def floats(self, values: np.ndarray) -> Tensor:
        """Put an array on the model's device, in the precision of its weights."""
        return torch.as_tensor(values, dtype=torch.float32, device=self.device)

    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    @classmethod
    def can(cls, ability: Ability) -> bool:
        return ability.held_by(cls)

    @classmethod
    def space(cls, settings: Any) -> dict[str, Axis]:
        """Return the settings that short trials can tune, in order, each with its axis."""
        return {name: Scale() for name in cls.tunes if getattr(settings, name, 0) > 0}

    @classmethod
    def memory_needed(cls, graph: Graph, settings: Any) -> float:
        """Estimate the bytes that fitting takes, so that too large a fit is refused at once."""
        return 100 * graph.n_edges

    @classmethod
    def why_too_large(cls, graph: Graph, device: torch.device) -> str | None:
        """Say why this device cannot fit the model. A run that was fitted elsewhere still opens."""
        return None


def why_unsuited(kind: type[Recommender], graph: Graph) -> str | None:
    """Say which kind of data the model needs and the graph lacks, if any."""
    if kind.can(NEEDS_TIMES) and graph.times is None:
        return f"{kind.card.title} needs a time column, and this graph has none."
    if kind.can(RATINGS) and (graph.ratings is None or np.isnan(graph.ratings).all()):
        return f"{kind.card.title} predicts ratings, and this graph has none."
    return None
