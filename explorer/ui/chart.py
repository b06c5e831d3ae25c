"""The live chart: a plotly figure that updates in place, and so keeps its zoom."""

from collections.abc import Callable
from typing import Any

from explorer.figures import theme
from explorer.ui.components import library_url, mount

_THEME_VARIABLES = {
    theme.INK: "--st-text-color",
    theme.PAPER: "--st-background-color",
    theme.GRID: "--st-border-color",
}


def plotly_url() -> str:
    return library_url("plotly", "package_data/plotly.min.js")


def chart(
    figure: theme.Figure,
    *,
    key: str,
    height: int = 300,
    on_click: Callable[[Any], None] | None = None,
    description: str = "Chart",
) -> None:
    """Draw a figure in the current theme. Zoom lasts until its `layout.uirevision` changes.

    `on_click` receives a clicked point's `customdata`, or `[x, y]` if it has none, before the
    rerun. `description` is for screen readers. `layout.meta["labels"]` may list names to write
    beside points, as `{x, y, text, strong}`, most important first: those that fit are drawn.
    """
    data = {
        "figure": theme.to_json(figure),
        "library": plotly_url(),
        "variables": _THEME_VARIABLES,
        "height": height,
        "description": description,
    }
    mount("chart", ["labels.js", "chart.js"], data, key=key, on_click=on_click, height=height)
