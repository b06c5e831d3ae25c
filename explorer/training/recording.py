"""What is kept of a training as it runs: its curves, and the model as it stood at some steps."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.graph.ids import Indices
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import NO_ITEM, Scorer, top_n
from explorer.recommenders.abilities import RATINGS
from explorer.recommenders.base import Recommender
from explorer.recommenders.gradient import GradientRecommender
from explorer.training.loop import Step
from explorer.training.metrics import VALIDATION_USERS, Check, evaluate_popularity
from explorer.training.rating_errors import bias_errors

MOST_LOSSES = 400
DEEPEST_RANK = 1000
LARGEST_NORM = 1e18  # beyond it, scores overflow


class Listing(NamedTuple):
    items: Indices
    scores: np.ndarray
    held_out: dict[int, int | None]  # each hidden item's rank from 1, if within DEEPEST_RANK


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The model as it stood after a step. Later steps do not change it."""

    step: int
    graph: Graph
    scorer: Scorer
    device: torch.device
    vectors: Embeddings | None  # on the CPU
    size: int  # in bytes

    @classmethod
    @torch.no_grad()
    def take(cls, model: Recommender, step: int) -> tuple[Self, Embeddings | None]:
        """Return the snapshot, and also the final vectors on the model's own device."""
        scorer, device = model.scorer(), model.device
        final = scorer if isinstance(scorer, Embeddings) else model.embeddings()
        vectors = final and final.map(lambda half: half.float().cpu())
        held = list(vectors or ())
        if not all(half.norm() < LARGEST_NORM for half in held):
            raise InputError("Training diverged. Lower the learning rate.")
        if vectors and isinstance(scorer, Embeddings):
            scorer, device = partial(_dot_products, vectors), torch.device("cpu")
        elif isinstance(model, GradientRecommender):  # Its scorer would read the live weights.
            twin = type(model)(model.graph, model.settings, device)
            twin.load_state_dict(model.state_dict())
            scorer = twin.eval().scorer()
            held += twin.state_dict().values()
        size = sum(part.nbytes for part in held)
        return cls(step, model.graph, scorer, device, vectors, size), final

    def listing(self, user: int, n: int, hidden: Collection[int] = ()) -> Listing:
        """The user's best n items outside the training graph, and the ranks of `hidden` ones."""
        depth, graph = DEEPEST_RANK if hidden else n, self.graph
        items, scores = top_n(
            self.scorer, np.array([user]), graph.matrix, depth, graph.item_tie_order, self.device
        )
        items, scores = items[items != NO_ITEM], scores[items != NO_ITEM]
        ranks = {item: rank for rank, item in enumerate(items.tolist(), 1)}
        return Listing(items[:n], scores[:n], {item: ranks.get(item) for item in hidden})


class Recording:
    """A training's curves. Other threads read them, so a list is only appended to or replaced."""

    def __init__(self) -> None:
        self.losses: list[tuple[int, float]] = []  # each is a mean over a few steps
        self.checks: list[Check] = []  # those that choose the weights to keep
        self.curve: list[Check] = []  # those checks, and any that were taken only for the chart
        self.validation: HeldOut | None = None
        self.baseline: Check | None = None  # popularity's lists, and the biases' ratings
        self.step = self.total = 0
        self._unread: list[Tensor] = []

    def note(self, taken: Step) -> None:
        """Take in one step. This is cheap, and leaves a GPU running."""
        if taken.step == 0:
            self.validate_on(taken.validation, taken.model)
        self.step, self.total = taken.step, taken.total
        if taken.loss is not None:
            self._unread.append(taken.loss)
        if taken.check:
            self.checks.append(taken.check)
            self.curve.append(taken.check)
        cheap_to_read = taken.model.device.type == "cpu"
        if len(self._unread) >= (self.total / MOST_LOSSES if cheap_to_read else MOST_LOSSES):
            self._read_losses()

    def validate_on(self, validation: HeldOut | None, model: Recommender) -> None:
        if validation:
            line = evaluate_popularity(validation.known, validation, VALIDATION_USERS)
            has_ratings = validation.rated and model.can(RATINGS)
            errors = bias_errors(validation.known, validation) if has_ratings else {}
            self.validation, self.baseline = validation, Check(0, line.recall, line.ndcg, **errors)

    def validate(self, model: Recommender) -> None:
        """Add a point to the validation curve. It has no effect on the training."""
        if self.validation and not (self.curve and self.curve[-1].step == self.step):
            self.curve.append(Check.of(model, self.validation, self.step))

    def _read_losses(self) -> None:
        if self._unread:
            losses = [*self.losses, (self.step, torch.stack(self._unread).mean().item())]
            if len(losses) > MOST_LOSSES:
                del losses[least_missed([step for step, _ in losses])]
            self.losses = losses
            self._unread = []


def least_missed(steps: list[int]) -> int:
    """Return the place whose removal leaves the smallest gap. Early gaps count for more."""
    roots = np.sqrt(steps)
    return 1 + int((roots[2:] - roots[:-2]).argmin())


def _dot_products(vectors: Embeddings, users: Tensor) -> Tensor:
    """Score one user with NumPy, because a second pool of torch threads would stall training."""
    if len(users) > 1:
        return vectors.users[users] @ vectors.items.T
    chosen = vectors.users[users].numpy()
    return torch.from_numpy(np.einsum("ud,id->ui", chosen, vectors.items.numpy()))
