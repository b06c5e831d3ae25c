"""The items that the page carries: their map, and the matrices that score a reader's basket."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from explorer.explanation.layers import Probe
from explorer.graph.graph import Graph
from explorer.graph.ids import Indices
from explorer.kernels.norms import unit_rows
from explorer.maps.mapper import NEAREST, Map
from explorer.maps.neighbours import all_nearest
from explorer.maps.nodes import drawn
from explorer.maps.replay import frames_of
from explorer.maps.view import MEANING, frame_data, graph_data
from explorer.page.privacy import Privacy

MOST_ITEMS = 20_000
MOST_MATRIX_BYTES = 11_000_000
MOST_REPLAYED = 500_000  # points, in all of a replay's frames together


def kept_items(probes: Sequence[Probe], privacy: Privacy) -> Indices:
    """The best-known items that fit in the file. A rare item's vector would describe its users."""
    graph = probes[0].graph
    widths = sum(probe.vectors.shape[1] for probe in probes if probe.vectors is not None)
    most = min(MOST_ITEMS, MOST_MATRIX_BYTES // max(1, 4 * widths))  # two matrices of int16
    items = drawn(graph).items
    items = items[graph.item_degrees[items] >= privacy.fewest]
    return np.sort(items[np.argsort(-graph.item_degrees[items], kind="stable")[:most]])


def map_rows(graph: Graph, items: Indices, privacy: Privacy) -> Indices:
    """Users are left off unless they are named, since a user's dot lies among their items."""
    users = drawn(graph).users if privacy.shows_everyone else np.sort(privacy.named)
    return np.array(drawn(graph).rows([*users, *(graph.n_users + items)]))


def map_view(
    maps: Sequence[tuple[str, Probe, Map]], items: Indices, rows: Indices
) -> dict[str, Any]:
    """The data for `web/map/view.js`: titled maps side by side, or one after its training's."""
    frames = []
    for title, probe, flat in maps:
        assert probe.vectors is not None
        unit = unit_rows(torch.from_numpy(probe.vectors[probe.graph.n_users + items]))
        nearest = all_nearest(unit, min(NEAREST, len(items) - 1)).numpy() + len(rows) - len(items)
        frames.append(frame_data(flat, rows=rows) | {"title": title, "nearestOfAll": nearest})
    replay = frames_of(probe.model) if len(maps) == 1 else []
    earlier = [
        frame_data(frame.map, rows=rows) | {"title": f"Step {frame.step:,}"}
        for frame in replay[:: 1 + len(replay) * len(rows) // MOST_REPLAYED]
        if frame.map
    ]
    if earlier:
        frames = [*earlier, frames[0] | {"title": "Settled"}]
    return {
        "fixed": graph_data(flat.graph, rows) | {"graph": "page"},
        "maps": frames,
        "arrange": "side" if len(maps) > 1 else "replay",
        "at": len(frames) - 1,
        "meaning": MEANING,
        "description": "Map of the embeddings",
        "offline": True,
    }


@torch.no_grad()
def basket_scorer(probe: Probe, items: Indices) -> dict[str, Any] | None:
    """Two matrices, such that `receives @ sends[basket].sum(0)` ranks the items for a basket.

    It returns None for a model that scores a new user in some other way.
    """
    if probe.vectors is None:
        return None
    sends = receives = probe.vectors[probe.graph.n_users + items].astype(float)
    if probe.linear and any(probe.linear.layer_weights[1:]):
        weights = probe.fold_in.edge_weights(None, items)
        sends = weights[:, None] * probe.linear.sent().cpu().numpy()[items]
    sample = torch.as_tensor(items[:3], dtype=torch.int64, device=probe.model.device)
    expected = probe.model.score_history(sample).cpu().numpy()[items]
    if not np.allclose(_scaled(receives @ sends[:3].sum(0)), _scaled(expected), atol=1e-4):
        return None
    # One matrix less the other would give sums of users' vectors. The singular vectors of their
    # product give the same scores, and hold nothing but those scores.
    (left, inner_left), (right, inner_right) = np.linalg.qr(sends), np.linalg.qr(receives)
    u, singular, vt = np.linalg.svd(inner_left @ inner_right.T)
    return {
        "layers": probe.model.settings.layers,
        "sends": _int16(left @ u * np.sqrt(singular)),
        "receives": _int16(right @ vt.T * np.sqrt(singular)),
        "lengths": _int16(np.linalg.norm(receives, axis=1)),
    }


def _scaled(values: np.ndarray) -> np.ndarray:
    return values / (np.abs(values).max() or 1)


def _int16(values: np.ndarray) -> np.ndarray:
    """Only the order of the scores is shown, so each array can have a scale of its own."""
    return (_scaled(values) * np.iinfo(np.int16).max).round().astype(np.int16)
