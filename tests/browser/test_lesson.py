"""The first minute, the whole lesson, presenter mode, and handing out an exercise."""

import re

from playwright.sync_api import expect

from explorer.graph.examples import EXAMPLES
from explorer.lesson.steps import LARGER, OWN, STEPS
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
    "#item-search",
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
    ticks = app.part("top").locator(".top-row:nth-child(-n + 2) .hit")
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


def test_the_whole_lesson(app):
    page = app.open().page
    card = page.get_by_role("complementary", name="Lesson")
    page.get_by_role("button", name="Take the lesson").click()
    for number, (step, shown) in enumerate(zip(STEPS, SHOWN, strict=True), 1):
        expect(card.get_by_role("heading")).to_have_text(step.title)
        expect(page.locator(shown).first).to_be_visible()
        graph = EXAMPLES[LARGER if step.view["graph"] == OWN else step.view["graph"]].title
        expect(app.part("graph").get_by_role("combobox")).to_have_value(graph)
        if number != 12:
            card.get_by_role("term").first.focus()
            expect(card.get_by_role("tooltip").first).to_be_visible()
        assert card.bounding_box()["height"] < 700
        if number == 2:  # the card's count is that of the picture
            ticks = page.locator("[data-matrix=scores] .cell", has_text="✓").count()
            expect(card).to_contain_text(f"only {ticks} of the 32")
        if number == 4:
            vectors = app.part("typed_start").get_by_role("textbox")
            vectors.fill("Pancakes: 1, 0\nScones: 0, 2")
            vectors.press("Control+Enter")
            expect(page.locator("[data-part=update] .sum")).to_contain_text("0.50001.0000")
            app.settle().page.reload()
            expect(card).to_contain_text("Step 4 of")
        if number == 7:
            app.part("pace").get_by_text("Full speed").click()
            app.settle().press("play")
            app.part("outcome").wait_for()
            assert set(app.settle().titles("train_list")[:2]) == {"Brownies", "Trifle"}
        card.get_by_role("button", name=re.compile("^(Next|Finish)$")).click()
    expect(card).to_have_count(0)
    page.go_back()
    card.get_by_role("button", name="Back", exact=True).click()
    expect(card).to_contain_text(f"Step {len(STEPS) - 1} of")


def test_the_last_step_is_on_the_visitors_own_file(app, tmp_path):
    file = tmp_path / "mine.csv"
    file.write_text("user,item\nZoë,Tea\nAl,Tea\nAl,Jam\n", "utf-8")
    app.open(f"?lesson={len(STEPS) - 1}").upload(file)
    app.page.get_by_role("button", name="Next", exact=True).click()
    expect(app.box("graph")).to_have_value("mine.csv")
    search = app.page.get_by_role("combobox", name="You")
    search.fill("tea")
    search.press("Enter")
    expect(app.page.get_by_role("heading", name="Why are you offered Jam?")).to_be_visible()


def test_presenter_mode_and_its_keys(app):
    page = app.open("?graph=chain").page
    page.get_by_role("button", name="Present").click()
    expect(app.part("model")).to_be_hidden()
    expect(page.locator("html")).to_have_css("font-size", "19px")
    page.keyboard.press("ArrowUp")
    expect(page.locator(".player .steps button")).to_have_count(5)
    page.keyboard.press("ArrowLeft")
    expect(page).to_have_url(re.compile("k=4.*layer=3"))

    page.goto(f"{app.server.url}/?lesson=1&present=1")
    expect(page.get_by_text("Step 1 of")).to_be_visible()
    for key in ("ArrowRight", "PageDown"):
        page.keyboard.press(key)
    expect(page.get_by_text("Step 3 of")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator("html")).to_have_css("font-size", "15px")
    page.get_by_role("button", name="Controls").click()
    expect(app.part("model")).to_be_visible()


def test_on_a_small_projector_the_card_covers_nothing(visit):
    page = visit(size=(1024, 768)).open("?lesson=3&present=1").page
    card = page.get_by_role("complementary", name="Lesson")
    expect(card).to_be_visible()
    expect(page.get_by_role("button", name="Play")).to_be_in_viewport(ratio=1)
    main = page.get_by_test_id("stMain").bounding_box()
    assert main["y"] + main["height"] <= card.bounding_box()["y"] + 1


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


def test_homework_and_its_key_download(app):
    app.open("lab?graph=chain&card=homework&seed=5")
    files = []
    for name in ("Homework", "Answer key"):
        with app.page.expect_download() as download:
            app.page.get_by_test_id("stDownloadButton").get_by_text(name).click()
        files.append(download.value.path().read_text("utf-8"))
    assert all("variant 30 of seed 5" in file for file in files)
    assert ["the degrees are" in file for file in files] == [False, True]
