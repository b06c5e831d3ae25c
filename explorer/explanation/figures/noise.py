"""SimGCL's noisy passes, as dots around each node on the map."""

from typing import Any

import numpy as np

from explorer import theme
from explorer.explanation.internals import Noise
from explorer.maps.figures import map_figure


def noise_figure(noise: Noise, user: int, item: int) -> dict[str, Any]:
    flat = noise.flat
    figure = map_figure(flat, user=user, item=item, legend=False)
    spread = np.sqrt(np.square(flat.points).sum(1).mean()) or 1.0  # the unit of the map's axes
    dots = (flat.points + noise.shifts) / spread
    names = [*flat.graph.user_ids[flat.users], *flat.graph.titles[flat.items]]
    texts = [f"{theme.plain(theme.shorten(name))}, with noise" for name in names] * len(dots)
    x, y = np.round(dots, 3).reshape(-1, 2).T.tolist()
    trace = {
        "name": "With noise",
        "x": x,
        "y": y,
        "text": texts,
        "customdata": [["noise", number] for number in range(len(x))],
        "marker": {"symbol": "circle", "color": theme.SELECTED, "size": 3.5, "opacity": 0.6},
    }
    return figure | {"data": [trace, *figure["data"]]}
