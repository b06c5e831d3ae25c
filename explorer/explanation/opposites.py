"""Two users whom BPR drives apart, however they are linked, as it has no other negatives."""

import numpy as np

from explorer.explanation.layers import Probe, unit_length

_MOST_CELLS = 2500  # only in a tiny graph does a user lack so little
_CLEARLY_OPPOSED = -0.5


def opposites_note(probe: Probe) -> str | None:
    """On the pair, if there is one, in which each has exactly the items that the other lacks."""
    graph = probe.graph
    if probe.vectors is None or graph.n_users * graph.n_items > _MOST_CELLS:
        return None
    edges, unit = graph.matrix.toarray() > 0, unit_length(probe.vectors[: graph.n_users])
    cosines = unit @ unit.T
    for one, other in np.argwhere((edges[:, None] != edges).all(2) & (cosines < _CLEARLY_OPPOSED)):
        cosine = f"{cosines[one, other]:.3f}".replace("-", "−")
        return (
            f"{graph.user_ids[one]} and {graph.user_ids[other]} end at a cosine of {cosine}: their "
            "only possible negatives are each other's items, so training drives them apart."
        )
    return None
