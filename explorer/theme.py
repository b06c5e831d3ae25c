"""The look of every figure. One colour means one thing, on light and dark backgrounds alike."""

import html
import json
from typing import Any

USER = "#3f82d8"  # drawn as circles
ITEM = "#e8862e"  # drawn as squares
TAG = "#1fa5a0"  # drawn as diamonds
SELECTED = "#8465e0"  # what the viewer chose, and the run that they are looking at
GOOD = "#2e9e6b"  # a held-out hit, a gain
BAD = "#d9485f"  # a loss, a negative share
MUTED = "#8a919e"  # baselines and context

# The live chart swaps these three for the current theme's; elsewhere they suit a light page.
INK = "#23272f"
PAPER = "#fdfdfb"
GRID = "#dfdfda"
VARIABLES = {INK: "--st-text-color", PAPER: "--st-background-color", GRID: "--st-border-color"}

# For item categories and for series of equal rank. None is the blue of users.
CATEGORIES = (ITEM, TAG, "#d55fa8", "#9aa832", "#a9714b", "#e3bb2c", "#b93a32", "#5c7a5a")

Figure = Any  # a plotly Figure, or its plain dict, which is far quicker to build

_AXIS = {
    "gridcolor": GRID,
    "linecolor": GRID,
    "zerolinecolor": GRID,
    "automargin": True,
    "title": {"standoff": 6, "font": {"size": 12}},
    "tickfont": {"size": 11, "color": MUTED},
}
TEMPLATE = {
    "layout": {
        "font": {"family": '"Source Sans", system-ui, sans-serif', "size": 13, "color": INK},
        "paper_bgcolor": "rgba(0,0,0,0)",
        "plot_bgcolor": "rgba(0,0,0,0)",
        "colorway": CATEGORIES,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "title": {"x": 0, "font": {"size": 14}, "automargin": True},
        "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom", "font": {"size": 12}},
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": PAPER, "bordercolor": GRID, "font": {"color": INK}},
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": MUTED, "activecolor": INK},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}


def plain(text: object) -> str:
    """Users' text for a plotly label or tooltip, where tags and `%{...}` would otherwise act."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def shorten(text: str, most: int = 32) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def styled(figure: Figure) -> dict[str, Any]:
    """The figure as a dict, with this theme in place of any other template."""
    spec = figure if isinstance(figure, dict) else figure.to_dict()
    return {**spec, "layout": {**spec.get("layout", {}), "template": TEMPLATE}}


def to_json(figure: Figure) -> str:
    from plotly.utils import PlotlyJSONEncoder

    return json.dumps(styled(figure), cls=PlotlyJSONEncoder, separators=(",", ":"))
