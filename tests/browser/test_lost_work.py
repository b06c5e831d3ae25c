"""Whatever a visitor has made is still there, whatever they do next."""

import re

from playwright.sync_api import expect

from explorer.graph.generator import generate
from tests.browser.driver import Server
from tests.browser.test_explore import button, type_lines

QUICK = "deepest=1&seeds=1&pace=Full+speed"


def table(name, text):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode()}


SHOP = table("shop.csv", generate(80, 60, 0.13).graph.pairs().to_csv(index=False))


def lines(app):
    return app.page.get_by_label("A user a line")


def cell(app, user, item):
    return app.page.locator(f'[data-cell="edges|user:{user}|item:{item}"]')


def test_the_owners_work_outlasts_a_crash_and_travels_as_one_file(visit, tmp_path):
    with Server() as server:
        app = visit(server).open(f"data?{QUICK}").upload(SHOP).go("Compare")
        app.part("compare_method").wait_for()  # So small a graph is compared unasked.
        verdict = app.settle().part("verdict").inner_text()
        app.go("Train").press("play")
        outcome, listed = app.part("outcome").inner_text(), app.settle().titles("train_list")
        built = visit(server, context=app.context).open("?graph=chain&panel=edit")
        type_lines(built, "Ana: Dal, Pie\nBo: Pie")
        built.pick("explore_view", "Maths").pick("explore_start", "Typed")
        built.part("typed_start").get_by_role("textbox").fill("Ana: 7, 8")
        built.page.keyboard.press("Control+Enter")
        expect(built.page.locator('[data-part="mix"]')).to_contain_text("7.0000")
        built.settle().page.close()

        with app.reconnecting():
            server.crash_and_restart()
        expect(app.part("status")).to_contain_text("trained earlier")  # with no reload or click
        assert (app.part("outcome").inner_text(), app.titles("train_list")) == (outcome, listed)
        expect(app.go("Compare").part("verdict")).to_have_text(verdict, use_inner_text=True)
        expect(app.go("Data").part("account")).to_contain_text("rows read")
        with app.go("Workspace").page.expect_download() as download:
            app.press("workspace_download")
        download.value.save_as(tmp_path / "workspace.zip")
        app.check()
        app.page.close()

    guest = visit().open("workspace")
    guest.part("workspace_file").locator("input").set_input_files(tmp_path / "workspace.zip")
    expect(guest.part("things").get_by_role("button", name="Open")).to_have_count(4)
    guest.settle().go("Compare").choose("graph", "shop.csv")
    expect(guest.part("verdict")).to_have_text(verdict, use_inner_text=True)
    guest.go("Explore").choose("graph", "Chain, edited")
    guest.settle().pick("explore_view", "Maths").pick("explore_start", "Typed")
    expect(guest.part("typed_start").get_by_role("textbox")).to_have_value("Ana: 7, 8")
    guest.pick("explore_panel", "Edit").press("undo")
    expect(guest.box("user")).to_have_value("u1")


def test_comparisons_outlast_a_cut_connection_another_graph_and_a_cancel(app):
    app.open("compare?graph=recipes&deepest=1&seeds=1").part("compare_cancel").wait_for()
    app.cut().choose("graph", "Noise")
    expect(app.page.get_by_role("heading", name="Noise")).to_be_visible()
    app.part("compare_method").wait_for()
    app.reload().choose("graph", "Recipes")
    expect(app.page.get_by_role("heading", name="Recipes")).to_be_visible()
    app.part("compare_method").wait_for()
    verdict = app.settle().part("verdict").inner_text()
    assert "Stopped" not in verdict

    app.open("compare?graph=recipes&seeds=20").press("compare_start")
    expect(app.part("verdict")).to_contain_text("So far")
    app.press("compare_cancel")
    expect(app.part("verdict")).to_contain_text("Stopped early")
    app.settle().box("shown_comparison").click()
    app.page.get_by_role("option").last.click()
    expect(app.part("verdict")).to_have_text(verdict)


def test_edits_outlast_undo_a_new_graph_another_tab_and_a_click(app, visit):
    app.open("?graph=chain&view=matrix&panel=edit")
    type_lines(app, "a: x\nb: y\nc: z")
    other = visit(context=app.context).open("?" + app.page.evaluate("location.search")[1:])
    cell(app, "a", "y").click()
    app.settle().pick("explore_tool", "Type lines")
    lines(app).fill("a: x, y\nb: y\nc: z\nd: z")
    cell(other, "b", "z").click()
    other.settle()
    cell(app, "c", "x").click()
    expect(app.part("explore_side")).to_contain_text("Both changes will be kept")
    expect(lines(app.reload())).to_have_value("a: x, y\nb: y\nc: z\nd: z")
    app.press("use_lines")
    built = "a: x, y\nb: y, z\nc: x, z\nd: z"
    expect(lines(app.settle().pick("explore_tool", "Type lines"))).to_have_value(built)

    app.press("undo")
    app.settle().pick("explore_tool", "New graph")
    for name in ("My graph", "My graph (2)"):
        button(app, "Start empty").click()
        expect(app.box("graph")).to_have_value(name)
    app.settle().choose("graph", "Chain, edited")
    app.settle().press("redo")
    expect(lines(app.settle().pick("explore_tool", "Type lines"))).to_have_value(built)


def test_a_wrong_file_under_a_loaded_files_name_replaces_nothing(app):
    app.open("data").upload(table("mine.csv", "user,item,shop\na,x,p\nb,x,q\nb,y,r\n"))
    app.choose("user_column", "shop")
    expect(app.part("sizes")).to_contain_text("Users3")
    for text, outcome in (("\n", "is empty"), ("user,item\nq,r\n", "mine.csv (2)")):
        app.part("interactions").locator("input").set_input_files(table("mine.csv", text))
        expect(app.part("page")).to_contain_text(outcome)
        app.settle().press("dismiss") if outcome == "is empty" else app.choose("graph", "mine.csv")
        expect(app.box("user_column")).to_have_value("shop")
        expect(app.settle().part("sizes")).to_contain_text("Users3")


def test_runs_outlast_step_stop_reset_refits_and_a_rename(visit):
    app = visit(guest=False).open("train?graph=noise&k=1&pace=Full+speed&panel=list&view=map")
    for layers in (1, 2):
        app.set_layers(layers)
        expect(app.part("status")).to_contain_text("Step 0")
        app.settle().press("play")
        expect(app.part("outcome")).to_contain_text(f"Run {2 * layers - 1}")
        app.settle().press("train_export")
        app.press("as_scored")
        app.press("keep_run")
        expect(app.page.get_by_text("Saved in")).to_be_visible()
        app.press("refit")
        score = re.search(r"Recall@20 [\d.]+", app.part("outcome").inner_text())[0]
        expect(app.page.get_by_text("Fitted on all")).to_contain_text(f"the refit, test {score}")
        app.page.keyboard.press("Escape")
    app.set_layers(1)
    expect(app.part("outcome")).to_contain_text("Run 1")
    app.settle().press("explore_run")
    expect(app.box("shown_run")).to_have_value("Run 1")
    app.settle().choose("shown_run", "Run 2, refitted")
    listed = app.settle().titles("top")

    app.go("Train").press("step")
    expect(app.part("status")).to_contain_text("Paused at step 1")
    app.press("stop")
    expect(app.part("outcome")).to_contain_text("Stopped")
    app.settle().press("reset")
    expect(app.settle().go("Explore").box("shown_run")).to_have_value("Run 2, refitted")
    assert app.titles("top") == listed
    app.choose("shown_run", "Run 1")
    expect(app.part("explore_answer")).to_contain_text("Training edges only")

    kept = app.go("Workspace").part("things")
    expect(kept.get_by_text(re.compile("saved in"))).to_have_count(4)
    row = kept.locator("[class*=st-key-kept_]").filter(has_text="run 2, refitted")
    row.get_by_role("button", name="Rename").click()
    app.page.get_by_label("Name", exact=True).locator("visible=true").fill("Favourite")
    app.page.keyboard.press("Enter")
    expect(kept).to_contain_text("Favourite")
    names = [path.read_text() for path in app.server.home.glob("runs/*/run.json")]
    assert sum('"Favourite"' in text for text in names) == 1
    expect(app.go("Explore").box("shown_run")).to_have_value("Run 1")
    app.choose("shown_run", "Favourite, refitted")


def test_a_loop_runs_on_beside_another_card_and_is_not_marked_if_stopped(app):
    app.open("lab?graph=recipes&card=loop&rounds=50").pick("lab_predict", "More concentrated")
    app.press("lab_run")
    expect(app.part("lab_status")).to_contain_text(re.compile("Round [2-9]"))
    app.press("lab_open_noise")
    app.part("lab_body_noise").wait_for()
    app.press("lab_run")
    app.page.locator(".st-key-lab_stop, .st-key-lab_reset").wait_for()
    app.press("lab_open_loop")
    app.part("lab_body_loop").wait_for()
    app.press("lab_stop")
    expect(app.part("lab_finding")).to_contain_text(
        "Stopped early, so your prediction is not marked"
    )
