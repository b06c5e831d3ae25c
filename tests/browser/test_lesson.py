"""The first minute, the whole lesson, presenter mode, and handing out an exercise."""

import re

from playwright.sync_api import expect

from explorer.graph.examples import EXAMPLES
from explorer.lesson.steps import LARGER, STEPS
from tests.browser.test_explore import type_lines

# Something that each step's page must show.
SHOWN = (
    "[data-matrix=edges]",
    "[data-matrix=scores]",
    ".hops",
    ".arithmetic",
    ".arithmetic [data-layer='3']",
    ".st-key-lab_body_step",
    ".st-key-play",
    ".st-key-smoothing .live-chart",
    ".st-key-lab_body_ngcf",
    ".st-key-lab_body_loop",
    ".wire.tagged",
    ".st-key-interactions",
    ".flows",
)


def link_of(app, key, *switches):
    app.press(key)
    for switch in switches:
        app.page.get_by_text(switch).click()
        app.settle()
    link = app.page.get_by_test_id("stCode").inner_text().strip()
    return link.removeprefix(app.server.url).lstrip("/")


def test_on_the_first_screen_layers_turn_a_wrong_answer_into_right_ones(app):
    page = app.open().page
    ticks = app.part("top").locator(".top-row:nth-child(-n + 2) .hit:not(:empty)")
    expect(ticks).to_have_count(2)
    expect(app.part("explore_heading")).to_contain_text(re.compile(r"Ana chose \w+, as did"))
    expect(app.part("found")).to_contain_text(re.compile("K=3 finds 3. of the 32"))
    page.get_by_role("button", name="Try K=0").click()
    expect(app.part("explore_heading")).to_contain_text("At K=0 no message passes")
    expect(ticks).not_to_have_count(2)

    page.get_by_role("button", name="No lesson, thanks").click()
    app.open()
    expect(page.get_by_role("button", name="Lesson", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="Take the lesson")).to_be_hidden()


def lesson_card(app, number):
    card = app.page.get_by_role("complementary", name="Lesson")
    expect(card).to_contain_text(f"Step {number} of")
    return card


def press(app, *keys):
    for key in keys:
        app.page.keyboard.press(key)


def try_it(app, control):
    """Enter leads from a new card to the step's own control."""
    press(app, "Enter")
    expect(control).to_be_focused()


def test_the_whole_lesson_by_keyboard_alone(app, tmp_path):
    page, numbers = app.open("?lesson=1&present=1").page, iter(range(1, len(STEPS) + 1))

    def arrive(key):
        number = next(numbers)
        press(app, key)
        card = lesson_card(app, number)
        expect(page.locator(SHOWN[number - 1]).first).to_be_visible()
        app.settle()
        expect(card.get_by_role("button", name="Try it")).to_be_focused()
        expect(card).to_be_in_viewport(ratio=1)
        return card

    def choice(name):
        return page.get_by_role("radio", name=name, exact=True)

    lesson_card(app, 1)
    card = arrive("a")
    expect(card.get_by_text("are Brownies and Trifle")).to_be_visible()
    press(app, "Shift+Tab")
    expect(card.get_by_role("tooltip")).to_contain_text("A line between a user and an item")

    card = arrive("ArrowRight")
    ticks = page.locator("[data-matrix=scores] .cell", has_text="✓")
    without_layers, with_three = map(int, re.findall(r"(\d+) of the 32", card.text_content()))
    expect(ticks).to_have_count(without_layers)
    expect(page.locator("[data-matrix=scores]")).to_be_in_viewport(ratio=0.99)
    press(app, *["ArrowUp"] * 3)
    expect(page).to_have_url(re.compile("k=3"))
    expect(ticks).to_have_count(with_three)

    arrive("PageDown")
    try_it(app, page.locator(".player .play"))

    arrive("ArrowRight")
    try_it(app, app.part("typed_start").get_by_role("textbox"))
    press(app, "Backspace", "2", "Control+Enter")
    expect(page.locator("[data-part=update] .sum")).to_contain_text("0.50001.0000")

    card = arrive("PageDown")  # from within the box
    expect(card).to_contain_text("ends at 0.375")
    expect(page.locator("[data-part=mix] .sum")).to_contain_text("0.3750")
    try_it(app, choice("Average"))
    press(app, "ArrowRight", "Enter")
    expect(page.locator("[data-part=mix] .sum")).to_contain_text("0.0000")

    arrive("PageDown")
    try_it(app, page.get_by_role("textbox", name="The margin m"))
    press(app, "9", "Enter")
    expect(page.get_by_test_id("stForm")).to_contain_text("Not yet")

    arrive("PageDown")
    try_it(app, app.part("play").get_by_role("button"))
    press(app, "Enter")
    app.part("outcome").wait_for()
    assert set(app.settle().titles("train_list")[:2]) == {"Brownies", "Trifle"}

    arrive("PageDown")
    for first, second in (("Higher", "Much the same"), ("More concentrated", "Much the same")):
        arrive("PageDown")
        try_it(app, choice(first))
        press(app, "ArrowRight", "Enter", "Tab")
        expect(choice(second)).to_be_checked()
        expect(app.part("lab_run").get_by_role("button")).to_be_focused()
    arrive("PageDown")

    arrive("PageDown")
    pairs = (f"Guest {n},Dish {(n + step) % 31}" for n in range(60) for step in (1, 2, 5))
    (file := tmp_path / "mine.csv").write_text("\n".join(["user,item", *pairs]))
    with page.expect_file_chooser() as chooser:
        try_it(app, app.part("interactions").locator("button"))
        press(app, "Enter")
    chooser.value.set_files(file)
    expect(page.get_by_role("heading", name="mine.csv")).to_be_visible()

    arrive("PageDown")
    expect(app.part("explore_heading")).to_contain_text(
        re.compile(r"Because .*Guest \d+ chose Dish")
    )
    expect(page.locator("#item-search")).to_be_visible()
    try_it(app, page.locator(".flows .action").first)
    press(app, "Enter")
    expect(app.part("chips")).to_contain_text("without Dish")
    press(app, "Escape")
    expect(page.locator("html")).to_have_css("font-size", "15px")


def test_back_undoes_one_step_across_pages(app):
    page = app.open("?lesson=12").page
    lesson_card(app, 12).get_by_role("button", name="Next").click()
    expect(page.locator(".flows")).to_be_visible()
    expect(app.settle().box("graph")).to_have_value(EXAMPLES[LARGER].title)
    page.go_back()
    lesson_card(app, 12)
    expect(app.part("interactions")).to_be_visible()
    app.settle().page.go_forward()
    expect(page.locator(".flows")).to_be_visible()
    lesson_card(app, 13).get_by_role("button", name="Finish").click()
    expect(page.get_by_role("complementary", name="Lesson")).to_have_count(0)


def test_presenter_mode_and_its_keys(app):
    page = app.open("?graph=chain").page
    page.get_by_role("button", name="Present").click()
    expect(app.part("model")).to_be_hidden()
    expect(page.locator("html")).to_have_css("font-size", "19px")
    app.set_layers(4)  # a choice that was clicked does not keep the arrows
    expect(page.locator(".player .steps button")).to_have_count(5)
    press(app, "ArrowLeft")
    expect(page).to_have_url(re.compile("k=4.*layer=3"))

    app.open("?lesson=4&present=1")
    lesson_card(app, 4)
    try_it(app, app.part("typed_start").get_by_role("textbox"))
    press(app, "ArrowLeft", "Escape")
    expect(page.locator("html")).to_have_css("font-size", "15px")
    lesson_card(app, 4).get_by_role("button", name="Controls").click()
    expect(app.part("model")).to_be_visible()


def test_on_small_screens_the_card_does_not_hide_its_subject(visit):
    def is_above(card, subject):
        box = subject.bounding_box()
        return 0 <= box["y"] <= card.bounding_box()["y"] - box["height"]

    app = visit(size=(1024, 768)).open("?lesson=3&present=1")
    card, play = lesson_card(app, 3), app.page.locator(".player .play")
    expect(card).to_be_in_viewport(ratio=1)
    assert is_above(card, play)

    app.page.set_viewport_size({"width": 390, "height": 844})
    card.get_by_role("button", name="Next").click()
    box = app.part("typed_start")
    expect(box).to_be_in_viewport(ratio=1)
    assert is_above(lesson_card(app, 4), box)
    card.get_by_role("button", name="Try it").click()
    expect(card.get_by_text("weighted sum")).to_be_hidden()
    assert card.bounding_box()["height"] < 100
    card.get_by_role("button", name="Fold the lesson").click()
    expect(card.get_by_text("weighted sum")).to_be_visible()


def test_on_a_phone_a_swipe_over_the_graph_scrolls_the_page(browser, visit):
    phone = browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True)
    app = visit(context=phone, guest=True).open("?lesson=1")
    heading, touches = app.page.locator("h1"), phone.new_cdp_session(app.page)
    app.page.locator(".network canvas").first.wait_for()
    expect(heading).not_to_be_in_viewport()  # the picture has been brought into view
    for kind, y in (("touchStart", 100), *(("touchMove", y) for y in range(120, 400, 20))):
        touches.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": 60, "y": y}]})
    expect(heading).to_be_in_viewport()


def test_a_link_hands_out_a_graph_its_vectors_and_an_exercise_without_the_working(app, visit):
    app.open("?graph=chain&panel=edit")
    type_lines(app, "Zoë: Tea, Jam\nAl: Jam")
    app.pick("explore_view", "Maths")
    app.part("explore_start").get_by_text("Typed").click()
    vectors = app.part("typed_start").get_by_role("textbox")
    vectors.fill("Tea: 4, 0")
    vectors.press("Control+Enter")
    link = link_of(app.settle(), "explore_link", "Put my graph in the link")
    student = visit().open(link)
    expect(student.part("typed_start").get_by_role("textbox")).to_have_value("Tea: 4, 0")
    expect(student.page.locator(".arithmetic")).to_contain_text("Jam")

    app.page.keyboard.press("Escape")
    app.go("Lab").press("lab_open_weights")
    student.open(link_of(app.settle(), "lab_link", "Hide the working", "Put my graph in the link"))
    expect(student.page.get_by_test_id("stForm")).to_contain_text("Jam")
    expect(student.page.get_by_text("Show the working")).to_have_count(0)
    expect(app.page.get_by_text("Show the working")).to_have_count(1)
