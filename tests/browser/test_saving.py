"""Pictures saved for a slide, and the arithmetic as LaTeX."""

import struct
from xml.etree import ElementTree

from playwright.sync_api import expect

SVG = "{http://www.w3.org/2000/svg}"


def saved(app, key, kind):
    app.part(key).hover()
    with app.page.expect_download() as download:
        app.part(key).get_by_role("button", name=f"Save this picture as {kind}").click()
    assert download.value.suggested_filename.endswith(f".{kind.lower()}")
    return download.value.path().read_bytes()


def saved_texts(app, key):
    picture = ElementTree.fromstring(saved(app, key, "SVG"))
    assert not list(picture.iter(f"{SVG}foreignObject")) and not list(picture.iter(f"{SVG}script"))
    return {"".join(text.itertext()).strip() for text in picture.iter(f"{SVG}text")}


def test_diagrams_and_charts_save_as_shapes_and_text(app):
    app.open("?graph=supper-club&panel=why")
    assert {"Green curry", "0.1304 · 3 paths", "Hop 3"} <= saved_texts(app, "diagram")
    assert {"The score split by history", "Dal"} <= saved_texts(app, "split_history")
    picture = saved(app, "diagram", "PNG")
    assert picture.startswith(b"\x89PNG") and struct.unpack(">I", picture[16:20]) == (2400,)

    app.page.get_by_text("Graph", exact=True).last.click()
    expect(app.part("diagram").locator(".network .label").first).to_be_attached()
    texts = saved_texts(app, "diagram")
    assert {"Ana", "Scones"} <= texts and "Fit" not in texts


def test_the_arithmetic_copies_as_latex(app):
    app.context.grant_permissions(["clipboard-read"])
    app.open("?graph=chain&k=1&panel=arithmetic&start=typed")
    app.page.get_by_role("button", name="Copy LaTeX").click()
    latex = app.page.evaluate("navigator.clipboard.readText()")
    assert r"e_{\text{u1}}^{(1)} &= \frac{1}{\sqrt{2 \cdot 1}}\, e_{\text{i1}}^{(0)} + " in latex
    assert r"0.7071 \cdot 1.0000 + 0.5000 \cdot 1.0000 = 1.2071" in latex
    assert latex.endswith("= 1.1036\n\\end{align*}\n")
