"""The contract that every model keeps."""

from collections.abc import Hashable
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.graph.ids import Indices
from explorer.kernels import devices
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import Ranking, Scorer, top_n, top_n_of_shared_scores
from explorer.progress import SILENT, Progress
from explorer.recommenders.abilities import NEEDS_TIMES, RATINGS, SAME_FOR_ALL, Ability
from explorer.recommenders.cards import Card
from explorer.recommenders.search import Axis, Scale
from explorer.recommenders.settings import GradientSettings, Settings
from explorer.recommenders.shared.batches import Batch, Batches


class Recommender(nn.Module):
    """A model of one graph, whose edges are all that it may learn from.

    The constructor only lays out parameters and buffers: all that is learned or computed by
    `prepare` goes in those, since a saved run is reopened by constructing and loading them.
    """

    name: ClassVar[str]
    card: ClassVar[Card]
    settings_class: ClassVar[type[Settings]] = Settings
    tunes: ClassVar[tuple[str, ...]] = ()  # sizes to search; a comparison opens the first above 0
    abilities: ClassVar[tuple[Ability, ...]] = ()  # beside those that it inherits: see `can`
    progress: Progress = SILENT  # set by the training loop, while `prepare` runs

    def __init__(self, graph: Graph, settings: Settings, device: torch.device) -> None:
        super().__init__()
        if reason := self.why_unsuited(graph):
            raise InputError(reason)
        self.graph, self.settings, self.device = graph, settings, device

    @classmethod
    def can(cls, ability: Ability) -> bool:
        """Whether this class claims the ability, or inherits it with all that it rests on."""
        return ability.held_by(cls)

    @classmethod
    def why_unsuited(cls, graph: Graph) -> str | None:
        """Why this model cannot be fitted to the graph, if it has a limit that the graph passes."""
        if cls.can(NEEDS_TIMES) and graph.times is None:
            return f"{cls.card.title} needs a time column, and this graph has none."
        return None

    @classmethod
    def why_too_large(cls, graph: Graph, device: torch.device) -> str | None:
        """Why this device cannot fit the model. A run that was fitted elsewhere still opens."""
        return None

    @classmethod
    def opened_by(cls, graph: Graph) -> dict[str, Any]:
        """Settings that this graph gives a use, to be chosen in any recipe; each with a default."""
        return {}

    @classmethod
    def space(cls, settings: Settings) -> dict[str, Axis]:
        """How short trials search each setting that may be in `settings.choose`, in order."""
        return {name: Scale() for name in cls.tunes if getattr(settings, name, 0) > 0}

    @property
    def metric(self) -> Literal["recall", "rmse"]:
        """What its settings, and the step whose weights are kept, are chosen by."""
        return "rmse" if self.can(RATINGS) else "recall"

    @classmethod
    def memory_needed(cls, graph: Graph, settings: Settings) -> float:
        """Roughly how many bytes fitting takes, so that it can be refused before it starts."""
        return 100 * graph.n_edges

    def prepare(self) -> None:
        """Work done once before any step. For a model in closed form, this is the whole fit.

        If it takes long, it should call `self.advance(share)` now and then.
        """

    def advance(self, share: float) -> None:
        """Say how much of `prepare` is done. This raises if the training has been stopped."""
        self.progress(share)

    def finish(self, validation: HeldOut | None, progress: Progress) -> bool:
        """Work done once after the last step. Returns whether it changed the model's scores.

        With `validation`, it may choose those in `settings.choose`, by replacing `self.settings`.
        `progress` raises to stop it, and the model must then be usable as it stands.
        """
        return False

    def embeddings(self) -> Embeddings | None:
        """A new copy of the final vectors, without gradients; None if the model has none."""
        return None

    def scorer(self) -> Scorer:
        """What ranks items, as the model stands now."""
        embeddings = self.embeddings()
        assert embeddings is not None, "a model without vectors brings its own scorer"
        return embeddings

    def score_history(self, items: Tensor) -> Tensor:
        """Every item's score for a new user with these items: by default, by their mean vector."""
        embeddings = self.embeddings()
        assert embeddings is not None, "a model without vectors scores a history its own way"
        return embeddings.items @ embeddings.items[items].mean(0)

    def score_newcomer(self) -> np.ndarray:
        """Every item's score for a user with no edge: by default, its popularity."""
        return self.graph.item_degrees

    @property
    def known_by_friends(self) -> np.ndarray:
        """For each user: whether they have no edge, and yet `scorer` gives them their list."""
        return np.zeros(self.graph.n_users, bool)

    def history_shares(self, user: int, item: int) -> Tensor | None:
        """What each of the user's items adds to this score; None if there is no exact split."""
        return None

    def signal_shares(self, user: int, item: int) -> dict[str, tuple[float, Tensor]] | None:
        """For a sum of named signals: what each adds, in all and through each history item."""
        return None

    def feature_columns(self) -> list[str]:
        """For NEW_ITEMS: the columns of the item table that the model learned from."""
        return []

    def embed_new(self, items: pd.DataFrame) -> Tensor:
        """For NEW_ITEMS: a vector for each row of an item table, whose items have no edge."""
        raise NotImplementedError

    def predict(self, users: Indices, items: Indices) -> np.ndarray:
        """For RATINGS: the rating of each pair. -1 stands for a user or item that is not known."""
        raise NotImplementedError

    def equation(self) -> str:
        """In LaTeX, for the model as it is set."""
        return self.card.equation

    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.parameters())

    def rank(
        self, users: Indices, n: int, known: Graph | None = None, progress: Progress = SILENT
    ) -> Ranking:
        """The users' best n items, apart from those in `known`: by default, the model's graph."""
        if self.can(SAME_FOR_ALL):
            return self.rank_newcomers(users, n, known or self.graph)
        matrix = (known or self.graph).matrix
        return top_n(
            self.scorer(), users, matrix, n, self.graph.item_tie_order, self.device, progress
        )

    def rank_newcomers(self, users: Indices, n: int, known: Graph) -> Ranking:
        """The lists of users who had no edge to learn from."""
        scores, order = self.score_newcomer(), self.graph.item_tie_order
        ranking = top_n_of_shared_scores(scores, users, known.matrix, n, order)
        if (own := np.isin(users, np.flatnonzero(self.known_by_friends))).any():
            ranking.items[own], ranking.scores[own] = self.rank(users[own], n, known)
        return ranking


class GradientRecommender(Recommender):
    """A model that the training loop fits, by lowering `loss`."""

    settings_class: ClassVar[type[Settings]] = GradientSettings
    settings: GradientSettings
    tunes: ClassVar[tuple[str, ...]] = ("penalty", "learning_rate")

    def __init__(self, graph: Graph, settings: GradientSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        # Weights are drawn on the CPU, so that every device starts from the same ones.
        self.start_generator = torch.Generator().manual_seed(settings.seed)

    @classmethod
    def memory_needed(cls, graph: Graph, settings: Settings) -> float:
        assert isinstance(settings, GradientSettings)
        table = 4 * (graph.n_users + graph.n_items) * settings.dimensions
        pairs = (settings.batch_size or graph.n_users) * (settings.positives + settings.negatives)
        if getattr(settings, "loss", None) == "softmax":
            pairs = settings.negatives * 512
        return super().memory_needed(graph, settings) + 12 * table + 24 * pairs

    def loss(self, progress: float) -> Tensor:
        """The loss on a fresh batch. `progress` runs from 0 to 1 over the training."""
        raise NotImplementedError

    def random_weights(self, *shape: int, scale: float) -> nn.Parameter:
        drawn = torch.randn(shape, generator=self.start_generator) * scale
        return nn.Parameter(drawn.to(self.device))

    @cached_property
    def generator(self) -> torch.Generator:
        """For every random draw during training."""
        return devices.seeded_generator(self.settings.seed + 2**32, self.device)

    @cached_property
    def batches(self) -> Batches:
        return Batches(self.graph, self.settings, self.device, self.generator)

    def enter_stage(self, progress: float) -> Hashable:
        """Prepare whatever changes with `progress`, and name the stage of training that it is in.

        It may be called more than once for a step. A CAPTURED step is recorded again when the
        stage changes, and never while it is None.
        """
        self.batches.follow_curriculum(progress, self.rank)
        return self.batches.stage

    def draw_batch(self, progress: float) -> Batch:
        self.enter_stage(progress)
        return self.batches.draw()
