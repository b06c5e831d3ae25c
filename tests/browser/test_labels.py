"""The controls, the address and the page say the same."""

import re

import pandas as pd
from playwright.sync_api import expect

from tests.browser.test_explore import button, node
from tests.browser.test_lost_work import table


def hold_select_boxes(app):
    """Keep the script of select boxes from the browser, until the result is called."""
    held = []
    app.page.route(re.compile(r"/Selectbox\.[^/]*\.js"), lambda route: held.append(route))

    def release():
        assert held
        for route in held:
            route.continue_()
        app.page.unroute_all()

    return release


def test_boxes_that_mount_late_or_on_a_new_page_show_the_selection(app):
    release = hold_select_boxes(app)
    app.open("?graph=recipes").pick("explore_view", "Maths")
    release()
    expect(app.box("graph")).to_have_value("Recipes")
    app.pick("explore_view", "Hops")
    assert app.address["graph"] == "recipes"

    app.open().go("Train").go("Explore")
    expect(app.box("model")).to_have_value("LightGCN")
    user = app.box("user").input_value()
    expect(app.page.get_by_role("heading", name=f"Why is {user} offered")).to_be_visible()


def test_an_item_stays_picked_when_its_rank_changes(app):
    app.open("?graph=supper-club&item=Pancakes&panel=why").set_layers(2)
    app.settle().pick("explore_split", "Layer pairs").traces("split_layers")
    expect(app.part("explore_side")).to_contain_text("Pancakes scores")
    assert app.address["item"] == "Pancakes"


def test_the_last_item_table_is_the_one_in_use(app, tmp_path):
    def titles(count):
        return pd.DataFrame({"item": list("vwxyz")[:count], "title": "A dish"})

    def give(file):
        app.settle().part("items").locator("input").set_input_files(file)

    app.open("data").upload(
        table("mine.csv", "user,item,shop\na,v,p\na,w,p\nb,x,q\nb,y,r\nb,z,r\n")
    )
    app.choose("user_column", "shop")
    for count in (2, 3, 4):
        give(table("titles.csv", titles(count).to_csv(index=False)))
        expect(app.part("items_file")).to_contain_text(f"describes {count} of the 5 items")
    give(table("bad.csv", "id,title\nk,l\n"))
    expect(app.page.get_by_text("is one of the graph")).to_be_visible()
    app.settle().press("remove_items")
    expect(app.part("items_file")).to_contain_text("titles.csv describes 4 of")

    with pd.ExcelWriter(tmp_path / "titles.xlsx") as book:
        for sheet, count in (("Old", 3), ("New", 5)):
            titles(count).to_excel(book, sheet_name=sheet, index=False)
    give(tmp_path / "titles.xlsx")
    button(app, "Sheet: New").click()
    expect(app.part("items_file")).to_contain_text("describes 5 of")
    app.pick("file", "Interactions")
    expect(app.box("user_column")).to_have_value("shop")


def test_play_trains_what_the_settings_and_the_model_box_say(app):
    app.open("train?graph=recipes&seed=1").press("train_settings")
    expect(app.page.get_by_text("1 changed")).to_be_visible()
    steps = app.part("setting_steps").get_by_role("spinbutton")
    usual = int(steps.input_value())
    app.page.keyboard.press("Escape")
    app.press("step")
    expect(app.part("status")).to_contain_text(f"Paused at step 1 of {usual} · LightGCN")
    app.settle().press("train_settings")
    steps.fill(str(usual + 9))
    steps.press("Enter")
    app.settle().page.keyboard.press("Escape")
    app.reload().press("step")
    expect(app.part("status")).to_contain_text(f"Paused at step 1 of {usual + 9} · LightGCN")
    app.settle().choose("model", "NGCF")
    expect(app.part("status")).to_contain_text("Step 0")
    app.press("play")
    expect(app.part("status")).to_contain_text(re.compile("Step .* NGCF"))
    app.press("reset")


def test_typed_vectors_travel_in_the_link_and_follow_a_renamed_node(app, visit):
    app.open("?graph=chain&view=graph&panel=arithmetic&start=typed")
    app.part("typed_start").get_by_role("textbox").fill("u1: 7, 8")
    app.page.keyboard.press("Control+Enter")
    app.settle().press("explore_link")
    link = app.page.get_by_test_id("stCode").inner_text()
    student = visit().open(link[link.index("?") :])
    expect(student.page.locator('[data-part="mix"]')).to_contain_text("7.0000")

    node(student.pick("explore_panel", "Edit"), "user:u1").press("Enter")
    button(student, "Rename").press("Enter")
    student.page.keyboard.type("Zoe\n")
    expect(student.box("user")).to_have_value("Zoe")
    typed = student.part("typed_start").get_by_role("textbox")
    student.settle().pick("explore_view", "Maths")
    expect(typed).to_have_value("Zoe: 7, 8")
    student.pick("explore_panel", "Edit").press("undo")
    student.settle().pick("explore_view", "Maths")
    expect(typed).to_have_value("u1: 7, 8")
