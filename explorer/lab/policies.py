"""Ways to resist the feedback loop, and what they do to a model's lists."""

import numpy as np
import torch

from explorer.graph.ids import Indices
from explorer.kernels.ranking import NO_ITEM, score_rows, top_n
from explorer.kernels.sampling import Edges
from explorer.recommenders.base import Recommender
from explorer.training.metrics import tail_items

POLICIES = {
    "none": "No policy",
    "fixed": "Fixed exploration",
    "adaptive": "Adaptive exploration",
    "propensity": "Inverse propensity",
    "quota": "Tail quota",
}
EXPLORING = ("fixed", "adaptive")
_ADAPTIVE_GAIN = 0.25


def adapted(share: float, diversity: float, wanted: float, budget: float) -> float:
    """The next round's share of random slots. It grows while diversity is below `wanted`."""
    return float(np.clip(share + _ADAPTIVE_GAIN * (wanted - diversity), 0, min(1, 2 * budget)))


def explored(
    model: Recommender, users: Indices, lists: Indices, share: float, rng: np.random.Generator
) -> Indices:
    """With chance `share`, a slot goes to a random item that its user neither has nor is shown."""
    generator = torch.Generator().manual_seed(int(rng.integers(2**32)))
    edges = Edges(model.graph.matrix, torch.device("cpu"))
    drawn = edges.other_items(torch.as_tensor(users), lists.shape[1], generator).numpy()
    chosen = (rng.random(lists.shape) < share) & (lists != NO_ITEM)
    lists = lists.copy()
    for slot in range(lists.shape[1]):
        rows = chosen[:, slot] & (lists != drawn[:, slot, None]).all(1)
        lists[rows, slot] = drawn[rows, slot]
    return lists


def with_quota(model: Recommender, users: Indices, lists: Indices, share: float) -> Indices:
    """Swap head items for the best tail items, until each top part of a list has its share."""
    scorer, graph = model.scorer(), model.graph
    head = torch.as_tensor(~tail_items(graph), device=model.device)
    best_tail = top_n(
        lambda rows: score_rows(scorer, rows).float().masked_fill(head, -torch.inf),
        users,
        graph.matrix,
        lists.shape[1],
        graph.item_tie_order,
        model.device,
    ).items
    rows = np.arange(len(users))
    merged, tail_placed = np.full_like(lists, NO_ITEM), np.zeros(len(users), int)
    for slot in range(lists.shape[1]):
        unplaced = (lists[:, :, None] != merged[:, None, :slot]).all(2)
        best = np.where(unplaced.any(1), lists[rows, unplaced.argmax(1)], NO_ITEM)
        next_tail = best_tail[rows, tail_placed]
        is_due = (tail_placed < int(share * (slot + 1) + 1e-9)) & (next_tail != NO_ITEM)
        merged[:, slot] = np.where(is_due, next_tail, best)
        tail_placed += merged[:, slot] == next_tail
    return merged
