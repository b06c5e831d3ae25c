"""Measurements that show why a mistake changed the lists. Each gives a sample of values."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch

from explorer.graph.generator import Floats
from explorer.kernels.norms import unit_rows
from explorer.kernels.ranking import NO_ITEM, score_rows
from explorer.recommenders.base import Recommender
from explorer.training.metrics import Evaluation, sample_users

_SAMPLED_USERS = 500


@dataclass(frozen=True)
class Clue:
    title: str
    phrase: str  # names the median within a sentence
    axis: str
    help: str
    measure: Callable[[Recommender, Evaluation], Floats]
    written: str = "{:.0%}"
    span: tuple[float, float] = (0, 1)


@torch.no_grad()
def _test_ranks(model: Recommender, scored: Evaluation) -> Floats:
    held_out, scorer, beaten = scored.held_out, model.scorer(), []
    for user in sample_users(held_out, _SAMPLED_USERS, returning=True):
        scores = score_rows(scorer, torch.tensor([user], device=model.device))[0].cpu().numpy()
        unseen = np.delete(scores, held_out.known.history(user))
        beaten += [np.mean(unseen < score) for score in scores[held_out.targets.history(user)]]
    return np.array(beaten)


def _user_cosines(model: Recommender, scored: Evaluation) -> Floats:
    vectors = model.embeddings()
    assert vectors is not None
    unit = unit_rows(vectors.users[sample_users(scored.held_out, _SAMPLED_USERS)])
    return (unit @ unit.T).clamp(-1, 1).cpu().numpy()[np.triu_indices(len(unit), 1)]


def _listed_popularity(model: Recommender, scored: Evaluation) -> Floats:
    degrees = model.graph.item_degrees
    listed = degrees[scored.lists[scored.lists != NO_ITEM]]
    return np.searchsorted(np.sort(degrees), listed) / len(degrees)


TEST_RANK = Clue(
    "Test item's percentile",
    "the share of unseen items that a typical test item outscores",
    "Share of unseen items that it outscores",
    "The share of a user's unseen items that a test item outscores (the median). Chance is 50%.",
    _test_ranks,
)
USER_SIMILARITY = Clue(
    "User similarity",
    "the cosine between two typical users",
    "Cosine between two users",
    "The cosine between two users' final vectors (the median). At 1, all users look alike.",
    _user_cosines,
    "{:.2f}",
    (-1, 1),
)
LISTED_POPULARITY = Clue(
    "Listed item's popularity",
    "the popularity percentile of a typical recommended item",
    "Share of items that are less popular",
    "The share of the catalogue that has fewer edges than a recommended item (the median).",
    _listed_popularity,
)
