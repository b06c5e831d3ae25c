"""A run's map, to look at in a notebook or to take away."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from explorer.errors import InputError
from explorer.formats.exports import TABLE_FORMATS, table_bytes, write_file
from explorer.maps.mapper import Map
from explorer.maps.pictures import map_png, map_svg
from explorer.maps.settling import settling_of
from explorer.page.story import map_page, show
from explorer.progress import Progress
from explorer.recommenders.registry import model_title
from explorer.runs.run import Run

LAYING_OUT = "Laying out the map"


@dataclass(frozen=True, eq=False, repr=False)
class RunMap:
    """A settled map. A notebook shows it as the app does."""

    run: Run
    map: Map

    @property
    def title(self) -> str:
        settings, graph = self.run.settings, self.run.data
        name = self.run.record.name or model_title(settings.model, settings.layers)
        return f"{name}: {graph.n_users:,} users and {graph.n_items:,} items"

    def table(self) -> pd.DataFrame:
        """A row for each user, then each item: `kind`, `id`, `x`, `y` and `region`."""
        graph, rows = self.map.graph, self.map.rows
        names = pd.Series([region.name for region in self.map.regions.regions], dtype="str")
        return pd.DataFrame(
            {
                "kind": np.repeat(["user", "item"], [len(rows.users), len(rows.items)]),
                "id": graph.user_ids[rows.users].append(graph.item_ids[rows.items]),
                "x": self.map.points[:, 0],
                "y": self.map.points[:, 1],
                "region": names.reindex(self.map.regions.of.astype(int)).array,
            }
        )

    def save(self, path: str | Path) -> None:
        """Write in the format that the file's suffix names: .html, .png, .svg or .parquet."""
        write_file(self.contents(map_format(path)), path)

    def contents(self, format: str) -> bytes:
        if format in TABLE_FORMATS:
            return table_bytes(self.table(), format)
        if format == "html":
            return show(self.run).html.encode()
        return {"png": map_png, "svg": map_svg}[format](self.map, self.title)

    def _repr_html_(self) -> str:
        return map_page(self.run, self.map, self.title)._repr_html_()

    def __repr__(self) -> str:
        return f"Map of {self.title}"


def map_of(run: Run, *, watch: Callable[[float], None] | None = None) -> RunMap:
    """The map of a run's users and items. It is laid out once, on the model's device.

    Args:
        run: A trained or opened run, of a model that has embeddings.
        watch: Is told the share that is done, and may raise to stop.
    """
    flat = settling_of(run.model).work(progress=Progress.watched_by(watch))
    assert flat
    return RunMap(run, flat)


def map_format(path: str | Path) -> str:
    format = Path(path).suffix.lower().lstrip(".")
    if format not in ("html", "png", "svg", *TABLE_FORMATS):
        raise InputError(f'A map is written as .html, .png, .svg or .parquet, not as "{path}".')
    return format
