"""A second measure of a model, beside the product's, for tests of chance."""

import numpy as np
import torch

from explorer.kernels.ranking import score_rows
from explorer.training.metrics import sample_users


@torch.no_grad()
def auc(model, held_out, most_users=500):
    """How often a held-out item outscores an unseen one, averaged by user. Ties count half."""
    scorer, per_user = model.scorer(), []
    for user in sample_users(held_out, most_users, returning=True):
        scores = score_rows(scorer, torch.tensor([user], device=model.device))[0].cpu().numpy()
        targets = held_out.targets.history(user)
        others = np.sort(np.delete(scores, np.r_[targets, held_out.known.history(user)]))
        if len(targets) and len(others):
            below = sum(others.searchsorted(scores[targets], side) for side in ("left", "right"))
            per_user.append(np.mean(below) / 2 / len(others))
    return float(np.mean(per_user)) if per_user else 0.5
