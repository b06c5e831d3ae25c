"""The map, as every page shows it. Its colour and layout are part of the selection."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import torch
from scipy import sparse

from explorer.explanation.hops import FIRST_NEW_ITEMS
from explorer.explanation.layers import Probe
from explorer.explanation.spreading import spreading
from explorer.explanation.what_if import WhatIf
from explorer.graph.derived import per_graph
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.graph.links import normalised
from explorer.graph.nodes import user_name
from explorer.kernels.propagation import Embeddings
from explorer.kernels.ranking import Scorer
from explorer.maps.colours import Colouring, by_gain, by_recall, by_scores, graph_colourings
from explorer.maps.mapper import NEAREST, Map
from explorer.maps.neighbours import nearest
from explorer.maps.nodes import drawn
from explorer.maps.settling import Series
from explorer.maps.view import LAYOUTS, frame_data, graph_data, meaning
from explorer.packing import pack
from explorer.recommenders.base import Recommender
from explorer.ui.state import current
from explorer.ui.widgets.components import Event, mount

MOST_MARKED = 300  # of a user's items
MOST_TAGGED = 12
LAYOUT_SECONDS = 0.45  # of work on a settling map, between two pictures of it

Value = TypeVar("Value")


@dataclass(frozen=True)
class Panel:
    """One map, and the model behind it."""

    map: Map | None  # None until there is one
    vectors: Embeddings | None  # on the CPU, once there is a map
    scorer: Callable[[], tuple[Scorer, torch.device]]
    title: str = ""
    note: str = ""
    listed: Sequence[int] = ()  # the user's top items
    changed: WhatIf | None = None  # the model with You or a what-if, which gets a dot of its own

    @classmethod
    def of_probe(cls, probe: Probe, **words: Any) -> "Panel":
        """For `settled_maps`, which fills in the map. The probe may have You or a what-if."""
        base, changed = probe.base, probe if isinstance(probe, WhatIf) else None
        # Only a linear model is sure to score by the very vectors that are mapped.
        vectors = base.scorer if base.linear and isinstance(base.scorer, Embeddings) else None
        return cls(
            None, vectors, lambda: (base.scorer, base.model.device), changed=changed, **words
        )


def show_maps(
    graph: Graph,
    panels: Sequence[Panel],
    *,
    key: str,
    item: int | None,
    layers: int,
    held_out: HeldOut | None = None,
    hidden: Collection[int] | None = None,
    gains: np.ndarray | None = None,
    shrink: bool = False,
    on_select: Callable[[], None] | None = None,
    on_why: Callable[[], None] | None = None,
    height: int,
    **looks: Any,
) -> Callable[[Sequence[Panel]], dict[str, Any]]:
    """Draw maps of one graph, with the selected user's history, lists and `held_out` items.

    It returns what a feed needs: a function that gives the data of other panels.

    Args:
        item: The selected item.
        layers: The K of the model, beyond which a hop is said to pass nothing.
        hidden: The items to mark as held out, if not just the user's of `held_out`.
        gains: The hits that each user gains from depth, to colour by. NaN is an untested user.
        shrink: Whether to show how far the vectors have collapsed, as too many layers make them.
        on_select: Runs after a click has changed the selection.
        on_why: Opens "Why this item?", for the item that has just been selected.
        looks: For `web/map/view.js`: `arrange` ("side" for several maps), the panel `at`
            whose list hops lead to, `compact`, whether the maps are `live`, and the `share` of
            their layout that is done.
    """
    state, rows = current(), drawn(graph)
    user = state.user if state.user is not None and state.user < graph.n_users else None
    changed = panels[0].changed
    # The subject is the selected user, or else the changed user in the what-if's own graph.
    own_graph, subject = (changed.graph, changed.user) if changed else (graph, user)
    user = changed.stored_user if changed else user
    offered = {} if subject is None else {"hops": "Hops", "scores": "User's scores"}
    offered |= {"served": "How well served"} if held_out else {}
    offered |= {} if gains is None else {"gain": "Who gains"}
    colour = state.choice("colour", [*graph_colourings(graph), *offered])
    layout = state.choice("layout", LAYOUTS)
    kept = partial(_kept, state.memo.setdefault("map_kept", {}).setdefault(key, {}))

    def item_rows(items: Collection[int]) -> list[int]:
        return rows.rows(graph.n_users + int(each) for each in list(items)[:MOST_MARKED])

    def colouring(panel: Panel) -> Colouring:
        if colour == "served" and held_out:
            return by_recall(graph, *panel.scorer(), held_out)
        scorer, device = panel.scorer()
        scorer = panel.changed.scorer if panel.changed else scorer
        return by_scores(graph, scorer, device, subject or 0)

    def near(vectors: Embeddings) -> list[tuple[int, float]]:
        table = vectors.items.numpy()
        found = zip(*nearest(table, table[item], NEAREST, leave_out=item), strict=True)
        return [(row, float(cosine)) for each, cosine in found for row in item_rows([each])]

    if hidden is None:
        hidden = held_out.targets.history(user) if held_out and user is not None else ()

    def one_map(number: int, panel: Panel) -> dict[str, Any]:
        data: dict[str, Any] = {"title": panel.title, "note": panel.note}
        if not (panel.map and (vectors := panel.vectors)):
            return data
        data |= frame_data(panel.map, layout, shrink=shrink)
        data |= {"listed": item_rows(panel.listed), "heldOut": item_rows(hidden)}
        if panel.changed and len(panel.changed.items):
            data["subject"] = _changed_place(panel.map, vectors, panel.changed, layout)
        if colour in ("scores", "served"):
            given = colour, (user, panel.changed) if colour == "scores" else None
            data["colouring"] = kept(f"colours {number}", vectors, given, partial(colouring, panel))
        elif colour == "gain" and gains is not None:
            data["colouring"] = by_gain(graph, gains)
        if item is not None:
            data["nearest"] = kept(f"nearest {number}", vectors, item, partial(near, vectors))
        return data

    def all_maps(panels: Sequence[Panel]) -> dict[str, Any]:
        hops, lone = None, panels[0].map if len(panels) == 1 else None
        if colour == "hops" and subject is not None:
            # Beside another depth, only the hops that this one passes tell the two apart.
            shown = max(1, layers) if len(panels) > 1 else max(FIRST_NEW_ITEMS, layers)
            asked = subject, shown, tuple(panels[looks.get("at", 0)].listed)
            stored = graph if changed else None
            hops = kept("hops", own_graph, asked, partial(spreading, own_graph, *asked, stored))
            hops = hops | {"layers": layers}
        return {
            "maps": [one_map(*each) for each in enumerate(panels)],
            "hops": hops,
            "meaning": meaning(graph, layout, float(lone.plane.variance) if lone else None),
        }

    def hear(event: Event) -> None:
        kind, row = event["type"], event.get("row")
        if kind in ("colour", "layout"):
            current().choose(kind, event["value"])
        elif kind == "more" or event["graph"] != graph.digest:
            return
        else:
            _select(graph, row)
            if after := on_why if kind == "act" else on_select:
                after()

    history = [] if subject is None else own_graph.history(subject).tolist()
    stored_history = history if user is None else graph.history(user).tolist()
    view = all_maps(panels) | {
        "colour": colour,
        "colours": offered,
        "layout": layout,
        "layouts": LAYOUTS,
        "user": next(iter(rows.rows([] if user is None else [user])), None),
        "item": next(iter(item_rows([] if item is None else [item])), None),
        "subjectName": "" if subject is None else _name(own_graph, subject, changed),
        "history": item_rows(history),
        "takenOut": item_rows(np.setdiff1d(stored_history, history)),
        "putIn": item_rows(np.setdiff1d(history, stored_history)),
        "friends": [] if user is None else rows.rows(_friends(graph, user)),
        "tagged": [] if item is None else item_rows(_sharing_tags(graph, item)),
        "tagKind": graph.links.tag_kind,
        "action": on_why and "Why this item?",
        "description": "Map of users and items. Find leads to each by name.",
        "height": height,
    }
    mount(
        "map/component.js", view | looks, key=key, on_event=hear, fixed=_fixed(graph), height=height
    )
    return all_maps


def settled_maps(
    models: Sequence[Recommender],
    panels: Sequence[Panel],
    *,
    key: str,
    first: int = 0,
    start: Map | None = None,
    **how: Any,
) -> None:
    """`show_maps` for models that no longer change. The maps settle on screen.

    The `first` begins from `start`, or else from the map that was here before.
    """
    slots = current().memo.setdefault("map_series", {})
    series: Series | None = slots.get(key)
    if series is None or series.models != list(models):
        start = start or (series.maps[series.first] if series else None)
        vectors = [panel.vectors for panel in panels]
        series = slots[key] = Series(list(models), first, start, vectors, series)

    series.work(LAYOUT_SECONDS)
    filled = [
        replace(panel, map=each.map or panel.map, vectors=each.vectors) if each else panel
        for panel, each in zip(panels, series.settlings, strict=True)
    ]
    show_maps(models[first].graph, filled, key=key, share=series.share, **how)


def _changed_place(flat: Map, vectors: Embeddings, changed: WhatIf, layout: str) -> list[float]:
    """A stored user's dot moves from where it is, by as much as the what-if moves their vector."""
    assert changed.vectors is not None
    items, user = vectors.items.numpy(), changed.stored_user
    place = flat.place_of(changed.vectors[changed.user], items, layout)
    if user is not None and (rows := flat.rows.rows([user])):
        points = flat.pca if layout == "pca" else flat.points
        place = place + points[rows[0]] - flat.place_of(vectors.users[user].numpy(), items, layout)
    return place.tolist()


def _name(graph: Graph, user: int, changed: WhatIf | None) -> str:
    if changed is None:
        return user_name(graph, user)
    return "You" if changed.stored_user is None else f"What if: {user_name(graph, user)}"


def _friends(graph: Graph, user: int) -> list[int]:
    return graph.friend_matrix[[user]].indices[:MOST_MARKED].tolist() if graph.links else []


def _sharing_tags(graph: Graph, item: int) -> list[int]:
    """The items that this one is most strongly joined to through tags."""
    if not graph.links.n_tags:
        return []
    tags = _normalised_tags(graph)
    weights = tags @ tags[[item]].toarray()[0]
    weights[item] = 0
    return np.argsort(-weights, kind="stable")[
        : min(MOST_TAGGED, np.count_nonzero(weights))
    ].tolist()


def _select(graph: Graph, row: int | None) -> None:
    state, nodes = current(), drawn(graph).nodes
    if row is None or not 0 <= row < len(nodes):
        state.select_item(None)
    elif nodes[row] < graph.n_users:
        state.select_user(int(nodes[row]))
    else:
        state.select_item(int(nodes[row]) - graph.n_users)


def _kept(
    kept: dict[str, Any], slot: str, of: object, given: object, make: Callable[[], Value]
) -> Value:
    """Cache one value in each slot, for as long as `of` is the same object and `given` is equal."""
    if slot not in kept or kept[slot][0] is not of or kept[slot][1] != given:
        kept[slot] = of, given, make()
    return kept[slot][2]


@per_graph
def _fixed(graph: Graph) -> bytes:
    return pack(graph_data(graph))


@per_graph
def _normalised_tags(graph: Graph) -> sparse.csr_array:
    return normalised(graph.tag_matrix)
