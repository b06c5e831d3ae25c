"""The offline page, from a file and with no network, and the app when it is started on data."""

import io
import re
import socket
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import explorer
from explorer.maps.replay import Replay
from tests.browser.driver import App, free_port
from tests.maps.islands import nearest_rows
from tests.page.shop import FORMULA, MARKUP, SECRET, shop


@pytest.fixture
def offline(browser, tmp_path):
    """Opens a page. The test fails on any script error or dialog."""
    context, faults = browser.new_context(offline=True), []

    def open_page(result):
        result.save(tmp_path / "page.html")
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: faults.append(dialog.message))
        page.goto((tmp_path / "page.html").as_uri())
        return page

    yield open_page
    context.close()
    assert not faults


def lasso_all(page, surface):
    surface.get_by_role("button", name="Lasso").click()
    surface.locator(".map-stage").scroll_into_view_if_needed()
    box = surface.locator(".map-stage").bounding_box()
    left, top = box["x"] + 1, box["y"] + 1
    right, bottom = left + box["width"] - 2, top + box["height"] - 2
    page.mouse.move(right, bottom)
    page.mouse.down()
    for corner in ((left, bottom), (left, top), (right, top)):
        page.mouse.move(*corner)
    page.mouse.up()


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return io.BytesIO(download.value.path().read_bytes())


def test_a_reader_follows_the_examples_and_gets_the_lists_that_recommend_gives(offline):
    graph = shop()
    comparison = explorer.compare(graph, layers=[3], seeds=1, trials=1, steps=20)
    page = offline(explorer.show(comparison, users=[f"{SECRET}-007"]))
    expect(page.locator(".verdict")).to_have_text(explorer.verdict_of(comparison).sentence)
    expect(page.locator(".js-plotly-plot")).to_have_count(page.locator("[data-chart]").count())
    expect(page.locator(".named-lines")).to_contain_text("held-out items")

    page.get_by_role("group", name="Example").get_by_role("button").last.click()
    expect(page.locator(".reason")).to_contain_text("Because you chose")
    page.get_by_role("group", name="Layers").get_by_text("K=0").click()
    page.locator(".flows .target", has_text="#2").click()
    expect(page.locator(".reason")).to_contain_text(re.compile("#2 .* At K=0"))

    page.get_by_role("button", name="Clear").click()
    for title in ("onerror", "book 12", "13 book"):
        page.get_by_label("Add an item that you like").fill(title)
        page.keyboard.press("Enter")
    expect(page.locator("#basket .chips")).to_contain_text(MARKUP)
    for column, result in enumerate(comparison.depths.values()):
        common = graph.item_ids[result.run.model.graph.item_degrees >= 5]
        expected = explorer.recommend(result.run, history=["i0", "i12", "i13"], only=common)
        listed = page.locator(".depth-lists section").nth(column).locator(".top-row .title")
        expect(listed).to_have_text(expected["title"].tolist())
    page.wait_for_function(
        "document.querySelector('.map').map.panels[1].labels.shown.includes('You')"
    )
    page.set_viewport_size({"width": 390, "height": 844})
    page.wait_for_function("document.documentElement.scrollWidth === 390")


def test_a_runs_map_replays_finds_and_lassoes(offline):
    graph, replay = shop(), Replay()

    def keep(progress):
        replay.note(progress)
        replay.capture(progress.model, progress.step)

    run = explorer.train(graph, steps=6, refit=False, report=keep, choose=())
    replay.finish(run.model, run.record.steps)
    page = offline(explorer.map_of(run))
    surface = page.locator(".map[data-frames]")

    surface.get_by_role("slider", name="Replay").press("Home")
    expect(surface.locator("output")).to_have_text("Step 0")
    surface.get_by_role("button", name="Play", exact=True).click()
    expect(surface.locator("output")).to_have_text("Settled")

    common = np.flatnonzero(run.model.graph.item_degrees >= 5)
    lasso_all(page, surface)
    expect(surface.locator(".map-card")).to_contain_text(f"{len(common)} items, 0 users")
    table = pd.read_csv(downloaded(page, surface.get_by_text("Download the table")), dtype=str)
    assert sorted(table["id"]) == sorted(graph.item_ids[common])
    assert {MARKUP, f"'{FORMULA}"} <= set(table["title"])

    surface.get_by_role("searchbox").fill("ONERROR")
    page.keyboard.press("Enter")
    expect(surface.locator(".map-card header b")).to_have_text(MARKUP)
    nearest = nearest_rows(run.model.embeddings().items[common], 5, "cosine")
    expected = common[nearest[common.tolist().index(graph.item_index("i0"))]]
    expect(surface.locator(".map-card li button")).to_have_text(graph.titles[expected].tolist())
    picture = Image.open(downloaded(page, surface.get_by_label("Save this view as PNG")))
    assert picture.width > 2000 and len(picture.getcolors(1 << 24)) > 100


def test_the_app_starts_on_a_run_from_python_and_stops(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))
    run, port = explorer.train(shop(), layers=2, steps=5, choose=()), free_port()
    started = explorer.app(run, port=port, open_browser=False)
    try:
        tab = App(browser, SimpleNamespace(url=f"http://localhost:{port}", port=port, log=""))
        tab.open(f"?{urlsplit(started.url).query}")
        expect(tab.page.get_by_role("heading", level=1)).to_contain_text("Book")
        assert tab.address["k"] == "2" and tab.address["graph"].startswith("own-")
        tab.context.close()
    finally:
        started.stop()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))
