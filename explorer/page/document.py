"""Writes the HTML file: `page.html`, with its data and the app's own ES modules inside it."""

import re
import tomllib
from base64 import b64encode
from dataclasses import dataclass, field
from functools import cache
from html import escape
from pathlib import Path
from typing import Any, Self

from jinja2 import Environment
from pydantic.alias_generators import to_snake

from explorer import theme
from explorer.formats.exports import write_file
from explorer.locations import bundled
from explorer.maps.pictures import font_file
from explorer.packing import pack
from explorer.page.privacy import Privacy

_WEB = (Path(__file__).parents[1] / "ui" / "web").resolve()
_IMPORT = re.compile(r'from "(\.[^"]+)"')


@dataclass(frozen=True)
class Page:
    """A notebook shows it, and `save` writes it as one file that needs no network."""

    title: str
    html: str = field(repr=False)

    @classmethod
    def of(cls, title: str, privacy: Privacy, parts: dict[str, Any], **words: Any) -> Self:
        """`parts` are for `web/offline/main.js`, and `words` for `page.html`."""
        charts: list[dict[str, Any]] = []

        def add_chart(chart: dict[str, Any]) -> int:
            charts.append(chart | {"variables": theme.VARIABLES})
            return len(charts) - 1

        def packed() -> str:
            sheets = {_name(file): file.read_text("utf-8") for file in _WEB.rglob("*.css")}
            return b64encode(pack(parts | {"charts": charts, "sheets": sheets})).decode()

        templates = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        templates.filters["private"] = privacy.sentence
        template = templates.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
        helpers = {"add_chart": add_chart, "packed": packed, "plotly": _plotly}
        values = helpers | _looks() | words
        return cls(title, template.render(values, title=title, parts=parts, modules=_modules()))

    def save(self, path: str | Path) -> None:
        write_file(self.html.encode(), path)

    def _repr_html_(self) -> str:
        """The frame keeps the page's styles and the notebook's apart. The page sets its height."""
        return (
            f'<iframe title="{escape(self.title)}" style="width: 100%; height: 640px; border: 0" '
            f'allowfullscreen srcdoc="{escape(self.html)}"></iframe>'
        )


def _looks() -> dict[str, str]:
    """The page's style sheet, and the app's typeface and colours."""
    look = tomllib.loads((bundled(".streamlit") / "config.toml").read_text("utf-8"))["theme"]
    return {
        "style": (_WEB / "offline" / "page.css").read_text("utf-8"),
        "font": b64encode(font_file().read_bytes()).decode(),
        "light": _colour_variables(look | look["light"]),
        "dark": _colour_variables(look["dark"]),
    }


def _colour_variables(options: dict[str, Any]) -> str:
    """As Streamlit names them: `textColor` becomes `--st-text-color`."""
    return " ".join(
        f"--st-{to_snake(name).replace('_', '-')}: {value};"
        for name, value in options.items()
        if name.endswith("Color")
    )


@cache
def _modules() -> dict[str, str]:
    """An import map: each module that the page needs, as a `data:` address that holds it."""
    modules: dict[str, str] = {}

    def add(file: Path) -> str:
        name = _name(file)
        if name not in modules:
            # No address can be relative to a `data:` one, so each module is given a pretend one.
            source = file.read_text("utf-8").replace("import.meta.url", f'"file:///{name}"')
            source = _IMPORT.sub(lambda found: f'from "{add(file.parent / found[1])}"', source)
            modules[name] = "data:text/javascript;base64," + b64encode(source.encode()).decode()
        return name

    add(_WEB / "offline" / "main.js")
    return modules


def _name(file: Path) -> str:
    return file.resolve().relative_to(_WEB).as_posix()


def _plotly() -> str:
    from plotly.offline import get_plotlyjs

    return get_plotlyjs()
