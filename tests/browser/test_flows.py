"""Hops on a large graph."""

import re

import pytest
from playwright.sync_api import expect


def cards(app, column):
    return app.page.locator(f'.flows .card[data-column="{column}"]')


def shares(app, column):
    texts = cards(app, column).locator(".share").all_text_contents()
    return [float(text.strip("<%")) for text in texts if "%" in text]


def test_flows_light_open_and_move_with_a_what_if(app):
    page = app.open("?graph=recipes").page
    heading, listed = app.part("explore_heading"), cards(app, 3)
    expect(heading).to_contain_text(re.compile(r"Because .* also chose this"))
    expect(listed).to_have_count(5)

    title = listed.nth(1).locator(".name").first.inner_text()
    listed.nth(1).click()
    expect(heading).to_contain_text(f"offered {title}?")
    expect(page.locator(".player .caption")).to_contain_text(f"to {title},")

    cards(app.settle(), 2).first.click()
    expect(page.locator(".flows .member").first).to_be_visible()
    for column in (1, 2):  # an open group still adds up
        assert sum(shares(app, column)) == pytest.approx(100, abs=5)

    page.get_by_role("button", name="Layer 1", exact=True).click()
    expect(listed.locator(".box").first).to_have_class(re.compile("beyond"))
    expect(cards(app, 1).locator(".box").first).not_to_have_class(re.compile("beyond"))

    cards(app.settle(), 1).first.get_by_role("button", name="What if not?").click()
    expect(cards(app, 1).locator(".box").first).to_have_class(re.compile(r"\bout\b"))
    assert shares(app, 1)[0] == 0
    cards(app.settle(), 1).first.get_by_role("button", name="back").click()
    expect(page.locator(".flows .out")).to_have_count(0)

    with page.expect_download() as saved:
        app.settle().part("diagram").get_by_role("button", name="as SVG").click()
    assert title.split()[0] in saved.value.path().read_text()
