"""One step of gradient descent on one BPR triple, taken by the real model and the real loss."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from explorer.explanation.layers import Vectors, average_weights, lightgcn_from
from explorer.graph.graph import Graph
from explorer.graph.nodes import node_name
from explorer.lab.marking import Question, written
from explorer.recommenders.shared.losses import bpr

LEARNING_RATE = 0.5


class Triple(NamedTuple):
    """The nodes of a user, of an item of theirs, and of an item that they lack."""

    user: int
    liked: int
    other: int


@dataclass(frozen=True)
class Step:
    triple: Triple
    before: Vectors  # every node's starting vector
    after: Vectors
    margins: tuple[float, float]  # before and after
    losses: tuple[float, float]

    @property
    def moved(self) -> list[int]:
        return np.flatnonzero((self.before != self.after).any(1)).tolist()


def take_step(graph: Graph, triple: Triple, start: Vectors, layers: int = 0) -> Step:
    """Take a step of plain gradient descent, without a penalty."""
    margin, loss, gradient = _slope(graph, triple, start, layers)
    after = start - LEARNING_RATE * gradient
    new_margin, new_loss, _ = _slope(graph, triple, after, layers)
    return Step(triple, start, after, (margin, new_margin), (loss, new_loss))


def _slope(
    graph: Graph, triple: Triple, start: Vectors, layers: int
) -> tuple[float, float, Vectors]:
    model = lightgcn_from(graph, start, average_weights(layers))
    user, liked, other = torch.cat(tuple(model()))[list(triple)]
    positive, negative = (user @ liked).view(1, 1), (user @ other).view(1, 1)
    loss = bpr(positive, negative, torch.ones(1, 1))
    gradient = torch.cat(torch.autograd.grad(loss, tuple(model.start)))
    return (positive - negative).item(), loss.item(), gradient.numpy()


def step_questions(graph: Graph, step: Step) -> list[Question]:
    """The step must be at K=0, where the final vectors are the starting ones."""
    user, liked, other = step.before[list(step.triple)]
    margin, loss, moved = step.margins[0], step.losses[0], step.after[step.triple.user]
    push, gap = expit(-margin), liked - other
    wrong_moves = {
        "That climbs the loss. Move towards the user's item.": -LEARNING_RATE * push * gap,
        "The factor is σ(−m), not σ(m).": LEARNING_RATE * (1 - push) * gap,
        "The factor σ(−m) is missing.": LEARNING_RATE * gap,
        f"The learning rate, {LEARNING_RATE}, is missing.": push * gap,
        "The unseen item pushes too: use the difference of both.": LEARNING_RATE * push * liked,
        "That is only the change. Add it to the old vector.": moved - 2 * user,
    }
    return [
        Question(
            "The margin m",
            [margin],
            {
                "The sign is reversed: the user's item comes first.": [-margin],
                "That is one score. Subtract the unseen item's.": [user @ liked],
            },
            f"m = {written(user)} · {written(liked)} − {written(user)} · {written(other)} = "
            f"{written(margin)}",
        ),
        Question(
            "The loss",
            [loss],
            {
                "The minus sign is missing: a loss is positive.": [-loss],
                "That is σ(m). Now take minus its logarithm.": [1 - push],
                "That is the loss for −m. Check the sign inside σ.": [loss + margin],
                "Use the natural logarithm, not base 10.": [loss / np.log(10)],
            },
            f"loss = −ln σ({written(margin)}) = −ln {written(1 - push)} = {written(loss)}",
        ),
        Question(
            f"New vector of {node_name(graph, step.triple.user)}",
            moved.tolist(),
            {message: (user + move).tolist() for message, move in wrong_moves.items()},
            f"σ(−m) = {written(push)}, giving {written(user)} + {LEARNING_RATE} × "
            f"{written(push)} × {written(gap)} = {written(moved)}",
        ),
    ]
