import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import explorer
from explorer.maps.replay import Replay
from tests.maps.islands import KINDS, islands, nearest_rows

MARKUP = "</script><img src=x onerror=alert(1)>"
FORMULA = "=1+1"


def lasso_all(page, surface):
    box = surface.locator(".map-stage").first.bounding_box()
    surface.get_by_role("button", name="Lasso").click()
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


def test_the_offline_file_replays_finds_and_lassoes_with_no_network(browser, tmp_path):
    titles = {0: MARKUP, 1: FORMULA}
    graph = islands(category=lambda n: KINDS[n % 6], title=lambda n: titles.get(n, f"Book {n}"))[0]
    replay = Replay()

    def keep(progress):
        replay.note(progress)
        replay.capture(progress.model, progress.step)

    run = explorer.train(graph, steps=6, refit=False, report=keep, choose=())
    replay.finish(run.model, run.record.steps)
    explorer.map_of(run).save(tmp_path / "map.html")
    page, faults = browser.new_context(offline=True).new_page(), []
    page.on("pageerror", lambda error: faults.append(error.message))
    page.on("dialog", lambda dialog: faults.append(dialog.message))
    page.goto((tmp_path / "map.html").as_uri())
    surface = page.locator(".map[data-frames]")

    surface.get_by_role("slider", name="Replay").press("Home")
    expect(surface.locator("output")).to_have_text("Step 0")
    surface.get_by_role("button", name="Play", exact=True).click()
    expect(surface.locator("output")).to_have_text("Settled")

    trained = np.flatnonzero(run.model.graph.item_degrees)
    lasso_all(page, surface)
    expect(surface.locator(".map-card")).to_contain_text(f"{len(trained)} items, 120 users")
    surface.get_by_label("Close").click()
    surface.get_by_role("button", name="No training edge").click()
    lasso_all(page, surface)
    expect(surface.locator(".map-card")).to_contain_text("480 items, 120 users")
    table = pd.read_csv(downloaded(page, surface.get_by_text("Download the table")), dtype=str)
    assert sorted(table["id"]) == sorted([*["A user"] * graph.n_users, *graph.item_ids])
    assert {MARKUP, f"'{FORMULA}"} <= set(table["title"])

    surface.get_by_role("searchbox").fill("ONERROR")
    page.keyboard.press("Enter")
    expect(surface.locator(".map-card header b")).to_have_text(MARKUP)
    expected = trained[nearest_rows(run.model.embeddings().items[trained], 5, "cosine")[0]]
    expect(surface.locator(".map-card li button")).to_have_text(graph.titles[expected].tolist())
    picture = Image.open(downloaded(page, surface.get_by_label("Save this view as PNG")))
    assert picture.width > 2000 and len(picture.getcolors(1 << 24)) > 100
    page.context.close()
    assert not faults


def test_a_signal_is_played_and_an_item_leads_to_why(app):
    surface = app.open("?graph=supper-club&view=map").map("whole_map")
    surface.get_by_role("button", name="Play hops").click()
    expect(surface.get_by_role("status")).to_contain_text("Hop ")
    # Ana has two dishes, which Ben and Dev share, who bring three more.
    hops = surface.locator(".map-legend").get_by_text("Hop ")
    expect(hops).to_have_text(["Hop 1: 2 items", "Hop 2: 2 users", "Hop 3: 3 items"])
    surface.get_by_label("Layout").select_option("pca")
    expect(surface).to_contain_text("of the variance")
    expect(app.page).to_have_url(re.compile("colour=hops.*layout=pca"))

    surface.get_by_role("searchbox").fill("laksa")
    app.page.keyboard.press("Enter")
    expect(surface.locator(".map-card li")).to_have_count(5)
    surface.get_by_role("button", name="Why this item?").click()
    expect(app.page).to_have_url(re.compile("item=Laksa.*panel=why"))


def test_your_dot_lies_by_your_items_and_moves_with_them(app):
    for dish, other in (("Laksa", "Brownies"), ("Brownies", "Laksa")):
        surface = app.open(f"?graph=supper-club&view=map&you={dish}").map("whole_map")
        names, you = surface.evaluate(
            "({ map }) => [map.data.fixed.names, map.data.maps[0].subject]"
        )
        distances = np.hypot(*(np.reshape(app.map_places("whole_map"), (-1, 2)) - you).T)
        assert distances[names.index(dish)] < distances[names.index(other)]
        assert "You" in surface.evaluate("({ map }) => map.panels[0].labels.shown")


def test_the_last_layer_alone_collapses(app):
    widths = []
    for layers in (0, 8):
        app.open(f"?graph=taste-broker&view=map&mix=last&start=random&k={layers}")
        widths.append(np.ptp(app.map_places("whole_map")[::2]))
    assert widths[1] == pytest.approx(0, abs=0.1 * widths[0])
