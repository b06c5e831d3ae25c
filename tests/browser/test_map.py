import re

import numpy as np
import pytest
from playwright.sync_api import expect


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
