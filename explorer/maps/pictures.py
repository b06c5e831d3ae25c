"""A map as a still picture, in SVG or PNG, with its names and its legend."""

import io
import re
from contextlib import suppress
from functools import cache
from html import escape
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from PIL import Image, ImageColor, ImageDraw, ImageFont

from explorer import theme
from explorer.errors import note
from explorer.maps.colours import PALETTE, PLAIN_USER, graph_colourings
from explorer.maps.mapper import Map
from explorer.maps.view import dot_sizes, meaning

WIDTH, HEIGHT = 1200, 800
_MARGIN, _LEGEND = 56, 170
_PNG_SCALE, _SMOOTHING = 2, 2  # it is drawn larger still, and shrunk, for smooth edges
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")
# The app's typeface has Latin, Greek and Cyrillic. These system fonts have other scripts.
_SYSTEM_FONTS = (
    *("DejaVuSans.ttf", "NotoSansCJK-Regular.ttc", "Arial Unicode.ttf"),
    *("tahoma.ttf", "msyh.ttc", "malgun.ttf", "Nirmala.ttc"),
)


class _Dots(NamedTuple):
    places: np.ndarray
    colour: str
    size: float
    opacity: float
    square: bool


class _Text(NamedTuple):
    words: str
    x: float  # of its left end
    y: float  # of its baseline
    size: int
    bold: bool = False
    colour: str = theme.INK


def map_svg(flat: Map, title: str) -> bytes:
    dots, texts = _drawing(flat, title)
    parts = [f'<rect width="{WIDTH}" height="{HEIGHT}" fill="{theme.PAPER}"/>']
    for places, colour, size, opacity, square in dots:
        # Each dot is the cap of a line of no length, which keeps 200,000 of them to a few MB.
        path = "".join(f"M{x:.1f} {y:.1f}h0" for x, y in places.tolist())
        parts.append(
            f'<path d="{path}" stroke="{colour}" stroke-width="{size:.1f}" '
            f'stroke-opacity="{opacity}" stroke-linecap="{"square" if square else "round"}"/>'
        )
    parts.append(
        f'<g font-family="Source Sans 3, Source Sans Pro, sans-serif" stroke="{theme.PAPER}" '
        'stroke-width="3" stroke-linejoin="round" paint-order="stroke">'
    )
    parts += (
        f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size}" font-weight="{600 if bold else 400}" '
        f'fill="{colour}">{escape(words)}</text>'
        for words, x, y, size, bold, colour in texts
    )
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}">'
    return "\n".join([head, *parts, "</g></svg>\n"]).encode()


def map_png(flat: Map, title: str) -> bytes:
    dots, texts = _drawing(flat, title)
    scale = _PNG_SCALE * _SMOOTHING
    picture = Image.new("RGB", (WIDTH * scale, HEIGHT * scale), theme.PAPER)
    pen = ImageDraw.Draw(picture, "RGBA")
    for places, colour, size, opacity, square in dots:
        fill = (*ImageColor.getrgb(colour), round(255 * opacity))
        for box in (scale * np.c_[places - size / 2, places + size / 2]).tolist():
            (pen.rectangle if square else pen.ellipse)(box, fill)
    for words, x, y, size, bold, colour in texts:
        font, at, halo = _font_for(words, size * scale, bold), (x * scale, y * scale), 1.5 * scale
        pen.text(at, words, colour, font, "ls", stroke_width=halo, stroke_fill=theme.PAPER)
    if not all(_has_letters(_font_for(text.words, 14, False), text.words) for text in texts):
        note("No installed font has all the letters of these names. An SVG keeps them as text.")
    contents = io.BytesIO()
    picture.reduce(_SMOOTHING).save(contents, "PNG")
    return contents.getvalue()


def font_file() -> Path:
    """The app's own typeface, which comes with Streamlit."""
    spec = find_spec("streamlit")
    assert spec and spec.origin
    return next(Path(spec.origin).parent.glob("static/**/SourceSans*Upright*"))


def _font_for(text: str, size: int, bold: bool) -> ImageFont.FreeTypeFont:
    """The first font that has all of the text's letters, as Pillow draws with only one."""
    fonts = _fonts(size, bold)
    return next((font for font in fonts if _has_letters(font, text)), fonts[0])


def _has_letters(font: ImageFont.FreeTypeFont, text: str) -> bool:
    box = bytes(font.getmask("\uffff"))  # what a font draws for a letter that it lacks
    return all(letter.isascii() or bytes(font.getmask(letter)) != box for letter in set(text))


@cache
def _fonts(size: int, bold: bool) -> list[ImageFont.FreeTypeFont]:
    fonts = [ImageFont.truetype(font_file(), size)]
    fonts[0].set_variation_by_axes([600 if bold else 400])
    for name in _SYSTEM_FONTS:
        with suppress(OSError):  # It is not installed.
            fonts.append(ImageFont.truetype(name, size))
    return fonts


def _drawing(flat: Map, title: str) -> tuple[list[_Dots], list[_Text]]:
    graph, rows = flat.graph, flat.rows
    colouring = next(iter(graph_colourings(graph).values()))
    legend = list(zip(colouring["names"], colouring["palette"], strict=False))
    of_region = np.full(256, 255)
    of_region[: len(flat.regions.regions)] = [region.colour for region in flat.regions.regions]
    codes = colouring.get("codes", of_region[flat.regions.of])
    room = np.array([WIDTH - _LEGEND if legend else WIDTH, HEIGHT])
    least, most = flat.points.min(0), flat.points.max(0)
    scale = ((room - 2 * _MARGIN) / np.maximum(most - least, 1e-6)).min()

    def placed(points: np.ndarray) -> np.ndarray:
        return room / 2 + (points - (least + most) / 2) * scale * [1, -1]

    places, is_item = placed(flat.points), rows.nodes >= graph.n_users
    size = 12 if rows.small else float(np.clip(240 / np.sqrt(len(rows.core)), 1.8, 6))
    colours = dict(enumerate(colouring.get("palette", PALETTE))) | {PLAIN_USER: theme.USER}
    opacity = np.full(len(places), 1.0 if rows.small else 0.3)
    opacity[rows.core] = 1.0 if rows.small else 0.85
    looks = pd.DataFrame(
        {"item": is_item, "size": dot_sizes(rows), "alpha": opacity, "code": codes}
    )
    is_trained = (rows.degrees > 0) | ~is_item | (rows.least_degree == 0)
    dots = [
        _Dots(
            places[at],
            colours.get(code, theme.MUTED),
            size * tenths / 10,
            alpha,
            item and size >= 6,
        )
        for (item, tenths, alpha, code), at in looks[is_trained].groupby(list(looks)).groups.items()
    ]
    texts = [
        _Text(_printable(title, 100), 24, 36, 20, bold=True),
        _Text(meaning(graph), 24, HEIGHT - 18, 13, colour=theme.MUTED),
    ]
    if colouring.get("others"):
        legend.append((colouring["others"], theme.MUTED))
    if legend:
        legend.append(("Users", theme.USER))
    for line, (name, colour) in enumerate(legend):
        x, y = WIDTH - _LEGEND, 80 + 22 * line
        dots.append(_Dots(np.array([[x, y - 5]]), colour, 10, 1, square=line < len(legend) - 1))
        texts.append(_Text(_printable(name, 22), x + 12, y, 14))
    if rows.small:
        names = [theme.shorten(name, 26) for name in (*graph.user_ids, *graph.titles)]
        return dots, texts + _without_overlap(names, places, room[0], gap=size, bold=False)
    regions = flat.regions.regions
    centres = placed(np.array([(region.x, region.y) for region in regions]).reshape(-1, 2))
    names = [region.name for region in regions]
    return dots, texts + _without_overlap(names, centres, room[0], gap=8, bold=True)


def _printable(text: str, most: int = 60) -> str:
    return _NOT_XML.sub(" ", theme.shorten(text, most))


def _without_overlap(
    names: list[str], places: np.ndarray, width: float, gap: float, bold: bool
) -> list[_Text]:
    """Put each name above or below its place, or leave it out if neither has room."""
    size, texts = 14, []
    taken: list[tuple[float, float, float]] = []
    for name, (x, y) in zip(map(_printable, names), places.tolist(), strict=True):
        half = 1.1 * _font_for(name, size, bold).getlength(name) / 2
        x = min(max(x, half), width - half)
        for line in (y - gap, y + gap + 0.7 * size):
            if all(abs(x - at) > half + w or abs(line - on) > 1.2 * size for at, on, w in taken):
                taken.append((x, line, half))
                texts.append(_Text(name, x - half / 1.1, line, size, bold))
                break
    return texts
