"""Recent best sellers, for everyone: the list that a shop already has.

    ŷ_ui = Σ_{edges e of i} exp(−s_e / w)

s_e is the share of all edges that are newer than e.
"""

import numpy as np
import torch
from pydantic import Field

from explorer.graph.graph import Graph
from explorer.recommenders.abilities import NEEDS_TIMES
from explorer.recommenders.builtin.popularity import Popularity
from explorer.recommenders.cards import read_card
from explorer.recommenders.settings import Settings
from explorer.recommenders.shared.trend import recent_sales


class TrendingSettings(Settings):
    window: float = Field(gt=0, description="w: the share of the edges that counts as recent")


class Trending(Popularity):
    name = "trending"
    card = read_card("trending.toml")
    tunes = ("window",)
    abilities = (NEEDS_TIMES,)
    settings_class = TrendingSettings
    settings: TrendingSettings

    def __init__(self, graph: Graph, settings: TrendingSettings, device: torch.device) -> None:
        super().__init__(graph, settings, device)
        self._sales = recent_sales(graph, settings.window)

    def score_newcomer(self) -> np.ndarray:
        return self._sales
