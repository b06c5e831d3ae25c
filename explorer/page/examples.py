"""The page's examples: a made-up basket or a named user, with their flows at each depth."""

from collections.abc import Collection, Sequence
from itertools import islice
from typing import Any

import numpy as np

from explorer.comparison.ranks import rank_lines
from explorer.explanation.figures.flows import flows_picture
from explorer.explanation.flows import LISTED, Flows, flows_of, trace_flows
from explorer.explanation.layers import Probe
from explorer.explanation.reasons import headline
from explorer.explanation.titles import as_subject, listing, short_title
from explorer.explanation.what_if import WhatIf
from explorer.graph.graph import Graph
from explorer.graph.held_out import HeldOut
from explorer.graph.ids import Indices
from explorer.graph.nodes import user_name
from explorer.maps.mapper import Map
from explorer.page.privacy import Privacy
from explorer.recommenders.abilities import FOLLOWS_EDGES
from explorer.training.metrics import TOP

BASKETS, BASKET_SIZE = 7, 4
BEST_SELLERS = 0.04  # the share of the items that count as such


def made_up_baskets(graph: Graph, items: Indices, flat: Map | None) -> dict[str, Indices]:
    """Well-known items from each of the map's largest regions, by the region's name.

    The best sellers are passed over, since they say little about anyone's taste.
    """
    items = items[np.argsort(-graph.item_degrees[items], kind="stable")]
    items = items[int(BEST_SELLERS * len(items)) :]
    baskets: dict[str, Indices] = {}
    if flat:
        region_of = flat.regions.of[flat.rows.row_of[graph.n_users + items]]
        for number, region in enumerate(flat.regions.regions):
            if len(inside := items[region_of == number]) >= BASKET_SIZE:
                baskets.setdefault(region.name.partition(" · ")[0], inside[:BASKET_SIZE])
    if not baskets and len(items):
        baskets["Some popular items"] = items[: min(BASKET_SIZE, len(items) // 4 + 1)]
    return dict(islice(baskets.items(), BASKETS))


def basket_example(
    name: str, basket: Indices, offered: Indices, probes: Sequence[Probe], privacy: Privacy
) -> dict[str, Any]:
    """Its lists have only the `offered` items, as the reader's own do."""
    graph, depths = probes[0].graph, []
    is_offered = np.isin(np.arange(graph.n_items), offered)
    for probe in probes:
        you = WhatIf(probe, None, np.sort(basket))
        scores = np.where(is_offered, you.scores(you.user), -np.inf)
        listed = you.top(you.user, LISTED, scores)[0].tolist()
        flows = trace_flows(you.graph, you.user, listed, stored=you.base.graph)
        depths.append(_list_at_depth(flows, you, privacy))
    titles = listing([f"“{short_title(graph, item)}”" for item in basket])
    return {"name": name, "about": f"Suppose that you chose {titles}.", "depths": depths}


def user_example(
    user: int, probes: Sequence[Probe], privacy: Privacy, test: HeldOut | None, chosen: int
) -> dict[str, Any]:
    """With `test`, hits are ticked, and lines follow the held-out items' ranks across depths."""
    graph = probes[0].graph
    name = as_subject(user_name(graph, user))
    about, ranks = f"{name} has {graph.user_degrees[user]:,} items.", None
    held_out = test.targets.history(user) if test else np.empty(0, int)
    if test:
        rankings = {it.model.settings.layers: it.top(user, graph.n_items)[0] for it in probes}
        ranks = rank_lines(test.known, rankings, held_out, chosen, TOP) | {"height": 300}
        about += " A tick marks a listed item that they went on to choose."
    depths = [_list_at_depth(flows_of(it, user), it, privacy, held_out.tolist()) for it in probes]
    return {"name": name, "about": about, "depths": depths, "ranks": ranks}


def _list_at_depth(
    traced: Flows, probe: Probe, privacy: Privacy, hits: Collection[int] = ()
) -> dict[str, Any]:
    listed, flows, model = traced.paths.targets, privacy.flows(traced), probe.model
    ranks = {item: rank for rank, item in enumerate(listed, 1)}
    titles = {item: f"#{ranks[item]} {short_title(probe.graph, item)}" for item in listed}
    layers = model.settings.layers if model.can(FOLLOWS_EDGES) and not model.card.no_layers else 0
    return {
        "layers": layers,
        "flows": flows_view(flows, privacy, ranks, layers, hits=hits),
        "reasons": {
            item: (titles[item], headline(flows, probe, item)) for item in flows.paths.targets
        },
        "undrawn": listing([titles[item] for item in listed if item not in flows.paths.targets]),
    }


def flows_view(
    flows: Flows,
    privacy: Privacy,
    ranks: dict[int, int],
    layers: int,
    chosen: int | None = None,
    hits: Collection[int] = (),
) -> dict[str, Any] | None:
    """The data for `web/diagram/diagram.js`, or None if there is nothing to draw."""
    if not (flows.paths.targets and len(flows.items)):
        return None
    picture = privacy.picture(flows_picture(flows, ranks, chosen, hits), flows)
    return picture | {
        "player": True,
        "editable": False,
        "layers": layers,
        "layer": layers,
        "evidence": not layers,
        "still": "These paths are the graph's own. Point at an item to light its paths.",
        "height": 460,
    }
