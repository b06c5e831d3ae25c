"""The synthetic recipes example: cooks who each favour a cuisine, a spice and a sweetness."""

import tomllib
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from explorer.graph.generator import Planted, mostly_one_taste, with_drawn_edges, zipf_shares
from explorer.graph.graph import Graph
from explorer.locations import bundled

# Sparse and skewed enough that most dishes have few cooks to learn from, so that layers help.
EDGES = 12_000
FEWEST_DISHES_EACH = 3
POPULARITY_SKEW = 0.8
FAVOURITE_CUISINE_SHARE = 0.6


def plant_recipes() -> Planted:
    words = tomllib.loads((bundled("data") / "recipes.toml").read_text(encoding="utf-8"))
    rng = np.random.default_rng(0)
    cuisines = pd.Index(list(words["cuisines"]))
    cooks = map(" ".join, product(words["first_names"].split(), words["last_names"].split()))
    dishes = _menu(words["cuisines"], rng)
    nodes = Graph.from_pairs([], [], also_users=cooks, also_items=dishes["title"])
    nodes = nodes.with_item_table(dishes.set_axis(dishes["title"]))
    assert nodes.item_table is not None

    favourites = rng.integers(len(cuisines), size=nodes.n_users)
    user_tastes = [
        mostly_one_taste(favourites, len(cuisines), FAVOURITE_CUISINE_SHARE, rng),
        rng.beta(0.8, 1.1, nodes.n_users),
        rng.beta(0.6, 1.0, nodes.n_users),
    ]
    item_tastes = [
        np.eye(len(cuisines))[cuisines.get_indexer(nodes.categories)],
        nodes.item_table[["spice", "sweetness"]].to_numpy(),
    ]
    truth = Planted(
        nodes,
        (*cuisines, "Spice", "Sweetness"),
        np.column_stack(user_tastes),
        np.column_stack(item_tastes),
        zipf_shares(nodes.n_items, POPULARITY_SKEW, rng),
        levels=2,
    )
    return with_drawn_edges(truth, EDGES, rng, FEWEST_DISHES_EACH)


def _menu(cuisines: dict[str, Any], rng: np.random.Generator) -> pd.DataFrame:
    dishes = []
    for cuisine, words in cuisines.items():
        for (main, usual_spice), filling in product(words["mains"].items(), words["fillings"]):
            spice, sweetness = np.clip(rng.normal(usual_spice, 0.1), 0, 1), rng.beta(1.2, 4)
            style = "fiery" if spice > 0.9 else "sweet" if sweetness > 0.5 else ""
            dishes.append((f"{style} {filling} {main}", cuisine, spice, sweetness))
        for sweet, flavour in product(words["sweets"], words["flavours"]):
            dishes.append((f"{flavour} {sweet}", cuisine, rng.beta(1, 12), rng.uniform(0.75, 1)))
    menu = pd.DataFrame(dishes, columns=["title", "category", "spice", "sweetness"]).round(2)
    return menu.assign(title=menu["title"].str.strip().str.capitalize())
