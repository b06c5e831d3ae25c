"""Computations drawn as columns of boxes and the wires between them, with their real numbers."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from explorer.explanation.titles import signed
from explorer.recommenders.builtin.ncf import NCF

_NUMBERS_IN_A_STRIP = 32


@dataclass(frozen=True)
class Box:
    key: str
    title: str = ""
    note: str = ""
    values: list[float] | None = None  # a vector, drawn as a strip
    node: dict[str, Any] | None = None  # drawn in place of the title
    strong: bool = False


@dataclass(frozen=True)
class Column:
    title: str
    boxes: list[Box | None]  # None leaves a gap


@dataclass(frozen=True)
class Flow:
    columns: list[Column]
    wires: list[tuple[str, str, bool]] = field(default_factory=list)  # from, to, and if stressed


@torch.no_grad()
def towers(model: NCF, user: int, item: int) -> Flow:
    """NCF's score for one pair: a dot product above, and a network below."""
    widths = [model.settings.dimensions, model.settings.tower_width]
    p, p_tower = model.user_vectors[[user]].split(widths, 1)
    q, q_tower = model.item_vectors[[item]].split(widths, 1)
    hidden = [(model.from_user(p_tower) + model.from_item(q_tower)).relu()]
    for layer in model.tower:
        hidden.append(layer(hidden[-1]).relu())
    above, below = float(model.of_products(p * q)), float(model.of_tower(hidden[-1]))

    def vector(key: str, title: str, values: Tensor, note: str = "") -> Box:
        size = f"{values.numel()} numbers"
        return Box(key, title, note or size, values[0, :_NUMBERS_IN_A_STRIP].tolist())

    def node(kind: str, name: str) -> Box:
        return Box(kind, node={"kind": kind, "name": name})

    layers = [vector(f"layer {n}", f"ReLU layer {n}", h) for n, h in enumerate(hidden, 1)]
    products = [vector("products", "p ⊙ q", p * q), *[None] * len(layers[1:])]
    ends = node("user", model.graph.user_ids[user]), node("item", model.graph.titles[item])
    terms = Box("above", signed(above, 3), "dot product"), Box("below", signed(below, 3), "network")
    own = {"p": p, "q": q, "p′": p_tower, "q′": q_tower}
    columns = [
        Column("The pair", list(ends)),
        Column("Their vectors", [vector(name, name, values) for name, values in own.items()]),
        *(Column("", [top, layer]) for top, layer in zip(products, layers, strict=True)),
        Column("Weighted by h", [*terms]),
        Column("Score", [Box("score", signed(above + below, 3), strong=True)]),
    ]
    dot = [("user", "p"), ("item", "q"), ("p", "products"), ("q", "products")]
    dot += pairwise(["products", "above", "score"])
    network = [("user", "p′"), ("item", "q′"), ("p′", "layer 1"), ("q′", "layer 1")]
    network += pairwise([*(layer.key for layer in layers), "below", "score"])
    return Flow(columns, [(*wire, False) for wire in dot] + [(*wire, True) for wire in network])
