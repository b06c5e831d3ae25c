"""The live chart: a figure that updates in place, and so keeps its zoom."""

from collections.abc import Callable
from typing import Any

from explorer import theme
from explorer.ui.widgets.components import library_url, mount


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
    rerun. `description` is for screen readers.
    """
    data = {
        "figure": theme.to_json(figure),
        "variables": theme.VARIABLES,
        "height": height,
        "description": description,
        "clickable": on_click is not None,
        "library": library_url("plotly", "package_data/plotly.min.js"),
    }
    on_event = on_click and (lambda event: on_click(event["on"]))
    mount("chart.js", data, key=key, on_event=on_event, height=height)
