"""Every card of the Lab, completed as a student would."""

import math
import re
import zipfile

from playwright.sync_api import expect

from explorer.lab.mistakes import MISTAKES
from tests.browser.test_explore import type_lines
from tests.browser.test_lesson import link_of

VERDICT = re.compile("As you predicted|Not what you predicted")


def open_card(app, name):
    app.press(f"lab_open_{name}")
    app.part(f"lab_body_{name}").wait_for()
    app.settle()


def predict_and_run(app, prediction):
    app.part("lab_predict").get_by_text(prediction, exact=True).click()
    app.settle().press("lab_run")
    expect(app.part("lab_finding")).to_contain_text(VERDICT)
    return app.settle().part("lab_finding").inner_text()


def answer(app, *texts):
    sheet = app.page.get_by_test_id("stForm")
    for number, text in enumerate(texts):
        sheet.get_by_role("textbox").nth(number).fill(text)
    app.page.keyboard.press("Enter")
    app.settle()
    return sheet


def expect_solved(app, working):
    expect(app.part("lab_finding")).to_contain_text("All right.")
    expect(app.part("lab_finding")).to_contain_text(working)


def test_the_feedback_loop_and_its_link(app, visit):
    app.open("lab").press("lab_example")
    expect(app.part("lab_example")).to_have_count(0)
    app.settle().press("lab_settings")
    app.part("lab_models").get_by_text("LightGCN").click()
    app.settle().page.keyboard.press("Escape")
    expect(app.part("lab_legend")).not_to_contain_text("LightGCN")
    finding = predict_and_run(app, "More concentrated")
    left_alone, exploring = (trace["y"] for trace in app.traces("lab_gini"))
    assert len(left_alone) == 11 and left_alone[0] < exploring[-1] < left_alone[-1]
    assert "As you predicted" in finding and f"to {left_alone[-1]:.2f}" in finding
    expect(app.part("lab_causal")).to_contain_text(f"Gini {left_alone[-1]:.2f}")

    student = visit().open(link_of(app, "lab_link"))
    assert predict_and_run(student, "Much the same") == finding.replace(
        "As you predicted", "Not what you predicted"
    )
    student.choose("graph", "Noise")
    expect(student.part("lab_finding")).to_have_count(0)


def test_a_lagging_browsers_timer_does_not_undo_a_click(app):
    app.open("lab?graph=chain&card=leak&seed=1")
    app.page.evaluate(  # React schedules its work through a message port; timers do not
        """() => {
          const post = MessagePort.prototype.postMessage;
          MessagePort.prototype.postMessage = function (...given) {
            setTimeout(() => post.apply(this, given), 900);
          };
        }"""
    )
    app.press("lab_run")
    expect(app.part("lab_finding")).to_contain_text("Recall")
    assert app.address["graph"] == "noise"


def test_every_mistake(app):
    app.open("lab?graph=chain&card=leak")
    expect(app.part("lab_run")).to_contain_text("Run on Noise")
    assert "As you predicted" in predict_and_run(app, "Higher")
    expect(app.part("lab_changed")).to_contain_text("Invalid")
    expect(app.part("lab_sound")).not_to_contain_text("nvalid")

    open_card(app, "deep")
    expect(app.part("lab_run")).to_contain_text("Run on Recipes")
    # Recipes would take minutes over all the cards.
    app.open("?graph=chain&panel=edit&tool=new")
    for name, size in {"users": "150", "items": "120", "density": "0.06"}.items():
        app.part(f"generate_{name}").locator("input").fill(size)
    app.page.get_by_role("button", name="Generate").click()
    app.settle().go("Lab")
    for name in list(MISTAKES)[1:]:
        open_card(app, name)
        expect(app.part("lab_finding")).to_have_count(0)
        finding = predict_and_run(app, "At chance" if name == "noise" else "Lower")
        for side in ("lab_sound", "lab_changed"):
            assert app.part(side).get_by_test_id("stMetricValue").first.inner_text() in finding
        assert len(app.traces("lab_loss")) == 2
    assert not list(app.server.home.rglob("*.safetensors"))


def test_every_exercise_on_a_typed_chain(app):
    app.open("?graph=supper-club&panel=edit")
    type_lines(app, "u1: i1, i2\nu2: i2, i3\nu3: i3, i4")
    app.go("Lab")

    open_card(app, "weights")
    expect(answer(app, "1/2", "1/2")).to_contain_text("That averages")
    answer(app, "1/sqrt(2)", "0.5")
    expect_solved(app, "0.7071")
    expect_solved(app.reload(), "0.7071")
    app.press("lab_reset")
    for wait in (app.settle, app.reload):
        expect(wait().page.get_by_test_id("stForm").get_by_role("textbox").first).to_be_empty()
        expect(app.part("lab_finding")).to_have_count(0)

    open_card(app, "layer")
    app.part("lab_start").get_by_text("All [1, 0]").click()
    expect(answer(app.settle(), "1", "0")).to_contain_text("plain average")
    answer(app, "1.21", "0")
    expect_solved(app, "[1.2071, 0]")

    open_card(app, "reach")
    expect(answer(app, "6")).to_contain_text("counts the nodes")
    answer(app, "5")
    expect_solved(app, "i4 → u3 → i3 → u2 → i2 → u1")

    open_card(app, "step")
    (ux, uy), (ix, iy), (jx, jy) = zip(*map(app.traces("lab_plane")[0].get, "xy"), strict=True)
    margin = ux * (ix - jx) + uy * (iy - jy)
    push = 1 / (1 + math.exp(margin))
    moved = (ux + 0.5 * push * (ix - jx), uy + 0.5 * push * (iy - jy))
    answer(app, *(f"{value:.3f}" for value in (margin, -math.log(1 - push), *moved)))
    expect_solved(app, "giving")
    expect(app.part("lab_card")).to_contain_text("3 of 7 starting vectors")
    app.part("lab_depth").get_by_text("1", exact=True).click()
    expect(app.part("lab_card")).to_contain_text("6 of 7 starting vectors")
    assert link_of(app, "lab_link", "Put my graph").startswith("lab?edges=")


def test_an_exercises_link_carries_the_vectors_typed_in_its_table(app, visit):
    app.open("lab?graph=chain&card=step")
    x, *others = app.traces("lab_plane")[0]["x"]
    table = app.page.get_by_test_id("data-grid-canvas")
    table.focus()
    expect(table.locator("#glide-cell-0-0")).to_have_attribute("aria-selected", "true")
    app.page.keyboard.press("ArrowRight")
    expect(table.locator("#glide-cell-1-0")).to_have_attribute("aria-selected", "true")
    app.page.keyboard.press("Enter")
    app.page.locator(".gdg-input").fill("7")
    app.page.keyboard.press("Enter")
    expect(app.page).to_have_url(re.compile("vectors"))
    student = visit().open(link_of(app.settle(), "lab_link"))
    assert x != 7 and student.traces("lab_plane")[0]["x"] == [7, *others]


def test_homework_and_its_key_are_one_download_of_what_was_just_typed(app):
    app.open("lab?graph=chain&card=homework")
    app.part("variants").locator("input").fill("5")
    app.part("seed").locator("input").fill("7")
    with app.page.expect_download() as download:
        app.press("lab_homework")
    with zipfile.ZipFile(download.value.path()) as archive:
        files = [
            archive.read(f"{name}-seed-7.html").decode() for name in ("homework", "answer-key")
        ]
    for file in files:
        assert re.findall(r"variant (\d+) of seed 7", file) == list("12345")
    assert ["the degrees are" in file for file in files] == [False, True]


def test_settings_that_cannot_be_run_can_be_changed(app):
    app.open("lab?graph=chain&models=popularity&policies=propensity")
    expect(app.page.get_by_role("alert")).to_contain_text("Popularity has none")
    app.press("lab_settings")
    app.part("lab_models").get_by_text("MF").click()
    expect(app.part("lab_run")).to_be_visible()
