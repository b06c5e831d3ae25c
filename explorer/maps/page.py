"""The map's component as one HTML file that needs no network."""

import json
import re
from base64 import b64encode
from functools import cache
from html import escape
from pathlib import Path
from typing import Any

from explorer.maps.mapper import Map
from explorer.maps.view import frame_data, graph_data, meaning
from explorer.packing import pack

_WEB = Path(__file__).parents[1] / "ui" / "web"
_ENTRY = _WEB / "map" / "standalone.js"
_IMPORT = re.compile(r'from "(\.[^"]+)"')
_POLICY = (
    "default-src 'none'; script-src 'unsafe-inline' data:; style-src 'unsafe-inline'; "
    "img-src data: blob:"
)


def map_page(
    maps: list[tuple[str, Map]],
    title: str = "",
    *,
    side_by_side: bool = False,
    users: bool = True,
    theme: str = "light dark",
) -> str:
    """Maps of one graph, each with its title: side by side, or as the frames of a replay."""
    last = maps[-1][1]
    first_item = len(last.rows.users)
    panels: list[dict[str, Any]] = []
    for name, flat in maps:
        panel = frame_data(flat, users=users) | {"title": name}
        if flat.nearest is not None:
            panel["nearestOfAll"] = flat.nearest - (0 if users else first_item)
        panels.append(panel)
    fixed = graph_data(last.graph, users)
    if not last.rows.small:  # whoever shares the file or a notebook would not see these go with it
        fixed["names"][: fixed["users"]] = ["A user"] * fixed["users"]
    data = {
        "fixed": fixed,
        "maps": panels,
        "arrange": "side" if side_by_side else "replay",
        "at": len(maps) - 1,
        "meaning": meaning(last.graph),
        "description": title or "Map of the embeddings",
        "alone": True,
    }
    return f"""<!doctype html>
<html lang="en" class="map-page" style="color-scheme: {theme}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(title or "Map")}</title>
<style>{(_WEB / "map" / "map.css").read_text("utf-8")}</style>
<script type="importmap">{_import_map()}</script>
<body>
{f"<h1>{escape(title)}</h1>" if title else ""}
<script type="text/plain" id="data">{b64encode(pack(data)).decode()}</script>
<script type="module">import "{_ENTRY.relative_to(_WEB).as_posix()}";</script>
</html>
"""


def framed(page: str, height: int) -> str:
    """A page as a part of another, such as a notebook."""
    style = f"width: 100%; height: {height}px; border: 0"
    return f'<iframe title="Map" style="{style}" allowfullscreen srcdoc="{escape(page)}"></iframe>'


@cache
def _import_map() -> str:
    """Each module that the page needs, as an address that holds it."""
    modules: dict[str, str] = {}

    def add(file: Path) -> str:
        name = file.resolve().relative_to(_WEB.resolve()).as_posix()
        if name not in modules:
            # No address is relative to a `data:` one, and this page loads no style sheet.
            source = file.read_text("utf-8").replace("import.meta.url", '"file:///"')
            source = _IMPORT.sub(lambda found: f'from "{add(file.parent / found[1])}"', source)
            modules[name] = "data:text/javascript;base64," + b64encode(source.encode()).decode()
        return name

    add(_ENTRY)
    return json.dumps({"imports": modules})
