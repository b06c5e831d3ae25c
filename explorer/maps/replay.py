"""A recording of a training: its curves, and frames from which any user's view can be rebuilt."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from explorer.errors import InputError
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.graph.split import HeldOut
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import NO_ITEM, Scorer, top_n
from explorer.maps.projection import Map, embedding_map, with_nodes
from explorer.recommenders.base import GradientRecommender, Recommender
from explorer.training.loop import Check, Progress
from explorer.training.metrics import VALIDATION_USERS, evaluate, evaluate_popularity

MOST_FRAMES = 80
FEWEST_FRAMES = 4
MOST_BYTES = 160_000_000
MOST_LOSSES = 400
DEEPEST_RANK = 1000
LARGEST_NORM = 1e18  # beyond it, scores overflow


class Listing(NamedTuple):
    items: Indices
    scores: np.ndarray
    held_out: dict[int, int | None]  # each validation item's rank from 1, if within DEEPEST_RANK


@dataclass(frozen=True, eq=False)
class Frame:
    """The model as it stood after a step. Later steps do not change it."""

    step: int
    graph: Graph
    scorer: Scorer
    device: torch.device
    vectors: Embeddings | None  # on the CPU
    map: Map | None
    size: int  # in bytes

    def listing(self, user: int, n: int, validation: HeldOut | None = None) -> Listing:
        """The user's best n items outside the training graph."""
        hidden = validation.targets.history(user).tolist() if validation else []
        depth, graph = DEEPEST_RANK if hidden else n, self.graph
        items, scores = top_n(
            self.scorer, np.array([user]), graph.matrix, depth, graph.item_tie_order, self.device
        )
        items, scores = items[items != NO_ITEM], scores[items != NO_ITEM]
        ranks = {item: rank for rank, item in enumerate(items.tolist(), 1)}
        return Listing(items[:n], scores[:n], {item: ranks.get(item) for item in hidden})

    def map_with(self, users: list[int], items: list[int]) -> Map | None:
        """The frame's map, with these nodes even if they are outside its sample."""
        if self.map is None or self.vectors is None:
            return None
        return with_nodes(self.map, *self.vectors, users, items)


class Recording:
    """One thread writes it while others read, so its lists are replaced or appended to."""

    def __init__(self) -> None:
        self.frames: list[Frame] = []
        self.losses: list[tuple[int, float]] = []  # each is a mean over a few steps
        self.checks: list[Check] = []  # those that choose the weights to keep
        self.curve: list[Check] = []  # those, and any taken in spare time
        self.validation: HeldOut | None = None
        self.popularity: Check | None = None
        self.step = self.total = 0
        self._unread: list[Tensor] = []

    def note(self, progress: Progress) -> None:
        """Take in one step. This is cheap, and leaves a GPU running."""
        if progress.step == 0 and progress.validation:
            self.validation = progress.validation
            line = evaluate_popularity(progress.model.graph, self.validation, VALIDATION_USERS)
            self.popularity = Check(0, line.recall, line.ndcg)
        self.step, self.total = progress.step, progress.total
        if progress.loss is not None:
            self._unread.append(progress.loss)
        if progress.check:
            self.checks.append(progress.check)
            self.curve.append(progress.check)
        cheap_to_read = progress.model.device.type == "cpu"
        if len(self._unread) >= (self.total / MOST_LOSSES if cheap_to_read else MOST_LOSSES):
            self._read_losses()

    def validate(self, model: Recommender) -> None:
        """Add a point to the curve at this step. It steers nothing."""
        if self.validation and not (self.curve and self.curve[-1].step == self.step):
            scores = evaluate(model, self.validation, most_users=VALIDATION_USERS)
            self.curve.append(Check(self.step, scores.recall, scores.ndcg))

    def capture(self, model: Recommender, step: int) -> None:
        """Keep a frame, unless this step has one. When there are too many, thin them out."""
        self._read_losses()
        if any(frame.step == step for frame in self.frames):
            return
        before = self.frame_before(step)
        frame = _frame(model, step, before.map if before else None)
        frames = sorted([*self.frames, frame], key=lambda each: each.step)
        if len(frames) > np.clip(MOST_BYTES // max(1, frame.size), FEWEST_FRAMES, MOST_FRAMES):
            del frames[_least_missed([each.step for each in frames], keep=step)]
        self.frames = frames

    def frame_before(self, step: int) -> Frame | None:
        return next((frame for frame in reversed(self.frames) if frame.step < step), None)

    def _read_losses(self) -> None:
        if self._unread:
            losses = [*self.losses, (self.step, torch.stack(self._unread).mean().item())]
            if len(losses) > MOST_LOSSES:
                del losses[_least_missed([step for step, _ in losses])]
            self.losses = losses
            self._unread = []


def _least_missed(steps: list[int], keep: int = -1) -> int:
    """Where a removal leaves the smallest gap. Most happens early, so early gaps count more."""
    roots = np.sqrt(steps)
    gaps = np.where(np.equal(steps[1:-1], keep), np.inf, roots[2:] - roots[:-2])
    return 1 + int(gaps.argmin())


@torch.no_grad()
def _frame(model: Recommender, step: int, previous: Map | None) -> Frame:
    scorer, device = model.scorer(), model.device
    vectors = scorer if isinstance(scorer, Embeddings) else model.embeddings()
    vectors = vectors and vectors.map(lambda half: half.float().cpu())
    held = list(vectors or ())
    if not all(half.norm() < LARGEST_NORM for half in held):
        raise InputError("Training diverged. Lower the learning rate.")
    if vectors and isinstance(scorer, Embeddings):
        scorer, device = partial(_dot_products, vectors), torch.device("cpu")
    elif isinstance(model, GradientRecommender):  # its scorer would follow the live weights
        twin = type(model)(model.graph, model.settings, device)
        twin.load_state_dict(model.state_dict())
        scorer = twin.eval().scorer()
        held += twin.state_dict().values()
    flat = embedding_map(model.graph, *vectors, previous=previous) if vectors else None
    return Frame(
        step, model.graph, scorer, device, vectors, flat, sum(part.nbytes for part in held)
    )


def _dot_products(vectors: Embeddings, users: Tensor) -> Tensor:
    """In one thread, since a second pool of them would stall the training that is being shown."""
    chosen = vectors.users[users].numpy()
    return torch.from_numpy(np.einsum("ud,id->ui", chosen, vectors.items.numpy()))
