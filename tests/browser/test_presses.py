"""No click is lost, a press uses what was just typed, and what is stale is dimmed."""

import re

import pandas as pd
from playwright.sync_api import expect


def downloaded(app, key):
    with app.page.expect_download() as download:
        app.press(key)
    return pd.read_csv(download.value.path(), dtype=str)


def test_a_download_uses_what_was_just_typed(app):
    app.open("train?graph=supper-club&pace=Full+speed").press("play")
    app.press("train_export")
    app.part("export_top").locator("input").fill("2")
    lists = downloaded(app, "export_recommendations")
    assert lists.groupby("user").size().max() == 2

    banned = lists["item"].value_counts().index[:2]
    app.press("export_filters")
    app.part("export_exclude").locator("textarea").fill("\n".join(banned))
    assert not downloaded(app, "export_recommendations")["item"].isin(banned).any()

    app.page.keyboard.press("Escape")
    expect(app.part("export_top")).to_have_count(0)
    app.settle().press("train_export")
    expect(app.part("export_top").locator("input")).to_have_value("2")


def test_a_download_uses_what_was_typed_before_the_pages_modules_arrived(app):
    delayed = []
    app.page.route("**/presses.js", lambda route: delayed.append(route))
    app.open("lab?graph=chain&card=homework").part("seed").locator("input").fill("7")
    with app.page.expect_download() as download:
        app.press("lab_homework")
        while not delayed:
            app.page.wait_for_timeout(20)
        delayed.pop().continue_()
    assert download.value.suggested_filename == "homework-seed-7.zip"


def test_a_button_uses_what_was_typed_in_the_same_moment(app):
    app.open("train?graph=recipes").press("train_settings")
    app.part("setting_steps").locator("input").fill("77")
    app.part("step").get_by_role("button").evaluate("step => (step.focus(), step.click())")
    expect(app.part("status")).to_contain_text("Paused at step 1 of 77")


def test_quick_presses_each_count(app):
    app.open("train?graph=chain").part("step").get_by_role("button").evaluate(
        """async (step) => {
          for (let press = 0; press < 8; press++) {
            step.click();
            await new Promise((done) => setTimeout(done, press % 3));
          }
        }"""
    )
    expect(app.part("status")).to_contain_text("Paused at step 8 of")

    app.open("?graph=chain&k=0&present=1").page.get_by_role("button", name="Exit").wait_for()
    for _ in range(3):
        app.page.keyboard.press("ArrowUp")
    expect(app.page).to_have_url(re.compile("k=3"))


def test_one_models_map_is_dimmed_while_anothers_loads(app):
    """Streamlit marks as stale what a run has yet to draw again. Here the mark is set by hand."""

    def opacity_when_stale():
        return (
            app.settle()
            .part("train_map")
            .evaluate(
                """async (map) => {
              map.dataset.stale = true;
              await Promise.all(map.getAnimations().map((fade) => fade.finished));
              const { opacity } = getComputedStyle(map);
              map.dataset.stale = false;
              return Number(opacity);
            }"""
            )
        )

    app.open("train?graph=chain").choose("model", "NGCF")
    expect(app.page).to_have_url(re.compile("ngcf"))
    assert opacity_when_stale() < 0.5
    app.pick("pace", "Slow")
    expect(app.page).to_have_url(re.compile("Slow"))
    assert opacity_when_stale() == 1


def test_a_browser_that_lags_does_not_undo_a_click(app):
    """The second request still says that Ana is selected, as the answer to the first is held."""
    held = []

    def connect(browser_side):
        server_side = browser_side.connect_to_server()
        server_side.on_message(lambda m: held.append(m) if held else browser_side.send(m))
        app.release = lambda: [browser_side.send(held.pop(0)) for _ in range(len(held))]

    app.page.route_web_socket(re.compile("stream"), connect)
    place = app.open("train?graph=supper-club").map_point("train_map", "user", 4)
    held.append(b"")
    app.page.mouse.click(*place)
    while not any(b"user=Eli" in message for message in held):
        app.page.wait_for_timeout(20)
    app.set_layers(2)
    while not any(b"k=2" in message for message in held):
        app.page.wait_for_timeout(20)
    held.pop(0)
    app.release()
    expect(app.page).to_have_url(re.compile("user=Eli.*k=2"))
    expect(app.settle().box("user")).to_have_value("Eli")
