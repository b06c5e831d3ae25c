"""Easy and hard negatives: how strongly BPR would push on each item that a user lacks."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import expit

from explorer.errors import InputError
from explorer.explanation.layers import Probe
from explorer.graph.generator import Floats
from explorer.graph.ids import Indices
from explorer.kernels.ranking import score_rows

_MOST_POSITIVES = 50


class Negatives(NamedTuple):
    items: Indices  # hardest first
    pushes: Floats  # σ(s_j − s_i), averaged over the user's items i


@torch.no_grad()
def negatives_of(probe: Probe, user: int) -> Negatives:
    graph, own = probe.graph, probe.graph.history(user)
    if not 0 < len(own) < graph.n_items:
        raise InputError("Pick a user who has one item and lacks another.")
    users = torch.tensor([user], device=probe.model.device)
    scores = score_rows(probe.scorer, users)[0].cpu().double().numpy()
    lacked = np.delete(np.arange(graph.n_items), own)
    items = lacked[np.argsort(-scores[lacked], kind="stable")]
    return Negatives(items, expit(scores[items, None] - scores[own[:_MOST_POSITIVES]]).mean(1))
