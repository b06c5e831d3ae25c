"""PinSage's inference by partition, run for real on a small graph and drawn round by round."""

from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
import torch
from torch import Tensor

from explorer.explanation.wiring import Box, Column, Flow
from explorer.graph.graph import Graph
from explorer.recommenders.builtin.pinsage import PinSage
from explorer.recommenders.builtin.pinsage_layers import Convolution
from explorer.runs.make import train
from explorer.theme import shorten

_NAMES_LISTED = 3


@dataclass(frozen=True)
class Inference:
    flow: Flow
    poolings: int  # if each item is pooled once in each layer
    poolings_by_tree: int  # if each item worked out its own neighbourhood
    gap: float  # the largest difference from the vectors of one process


def infer(graph: Graph, layers: int, partitions: int, seed: int) -> Inference:
    """The weights stay untrained, as the schedule does not depend on them."""
    model = train(graph, PinSage.name, layers=layers, seed=seed, steps=0, device="cpu").model
    assert isinstance(model, PinSage)
    blocks = np.array_split(np.arange(graph.n_items), min(partitions, graph.n_items))
    gap = float((_by_partition(model, blocks) - model.embeddings().items).abs().max())
    rounds = [f"Layer {k + 1}: {half}" for k in range(layers) for half in ("project", "pool")]
    pools = np.zeros((graph.n_items, graph.n_items), int)
    items, places = np.nonzero(model.visits.numpy())
    pools[items, model.neighbours.numpy()[items, places]] = 1
    by_tree = np.zeros(graph.n_items, int)
    for _ in range(layers):
        by_tree = 1 + by_tree + pools @ by_tree
    flow = _flow(graph, [*rounds, "Head"], blocks, pools)
    return Inference(flow, layers * graph.n_items, int(by_tree.sum()), gap)


@torch.no_grad()
def _by_partition(model: PinSage, blocks: list[np.ndarray]) -> Tensor:
    rows, neighbours, visits = model.inputs(), model.neighbours, model.visits
    for layer in model.convolutions:
        assert isinstance(layer, Convolution)
        sent = torch.cat([layer.project(rows[own]) for own in blocks])
        pooled = [layer.pool(rows[own], sent, neighbours[own], visits[own]) for own in blocks]
        rows = torch.cat(pooled)
    return torch.cat([model.head(rows[own]) for own in blocks])


def _flow(graph: Graph, rounds: list[str], blocks: list[np.ndarray], pools: np.ndarray) -> Flow:
    def task(label: str, number: int, block: np.ndarray) -> Box:
        key = f"{label} {number}"
        if label == "Features":
            names = [shorten(title, 16) for title in graph.titles[block[:_NAMES_LISTED]]]
            if len(block) > len(names):
                names.append(f"and {len(block) - len(names)} more")
            return Box(key, f"Partition {number + 1}", ", ".join(names))
        if label.endswith("pool"):
            foreign = np.delete(pools[block].any(0), block).sum()
            return Box(key, "Join, and pool", f"reads {foreign} from other partitions", strong=True)
        return Box(key, "Map", f"{len(block)} items, once each")

    labels = ["Features", *rounds]
    columns = [
        Column(label, [task(label, number, block) for number, block in enumerate(blocks)])
        for label in labels
    ]
    wires = [
        (f"{before} {sender}", f"{label} {reader}", sender != reader)
        for before, label in pairwise(labels)
        for sender, reader in product(range(len(blocks)), repeat=2)
        if sender == reader
        or (label.endswith("pool") and pools[np.ix_(blocks[reader], blocks[sender])].any())
    ]
    return Flow(columns, wires)
