"""The pictures fit their room, and work by keyboard."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_explore import button, middle, node

SPILLING = """parts => parts
  .filter((it) => it.scrollWidth > it.clientWidth + 1 || it.scrollHeight > it.clientHeight + 1)
  .map((it) => it.textContent)"""


def test_flows_fit_a_phone_and_a_group_opens_by_keyboard(visit):
    page = visit(size=(390, 844)).open("?graph=recipes").page
    expect(page.get_by_role("heading", name="Why is")).to_be_visible()  # once it is trained
    group = page.locator(".flows [aria-expanded]").first
    group.press("Enter")
    expect(group).to_have_attribute("aria-expanded", "true")
    expect(group).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator(".flows .member").first).to_be_focused()
    group.press("Enter")
    assert not page.locator(".flows .box").evaluate_all(SPILLING)
    assert page.locator(".flows").evaluate("it => it.scrollWidth <= it.clientWidth")


def test_the_matrices_fit_beside_the_arithmetic(app):
    page = app.open("?view=matrix&panel=arithmetic").page
    expect(page.locator("[data-matrix]")).to_have_count(2)
    assert not page.locator(".matrices, .matrices .top").evaluate_all(SPILLING)


def test_tidy_lays_a_graph_out_afresh(app):
    app.open("?graph=chain&view=graph&panel=edit")
    u2 = node(app, "user:u2")
    x, y = middle(u2)
    for _ in range(3):
        u2.press("ArrowDown")
    app.settle()
    assert middle(u2)[1] > y + 30
    moved = u2.get_attribute("style")
    button(app, "Tidy: lay the graph out afresh").click()
    expect(u2).not_to_have_attribute("style", moved)
    app.settle()
    assert middle(u2) == pytest.approx((x, y), abs=2)
