import re

from playwright.sync_api import expect


def test_pause_step_reload_stop_and_replay(app):
    page, status = app.page, app.part("status")
    app.open("train")
    expect(app.part("graph").get_by_role("combobox")).to_have_value("Recipes")
    expect(status).to_contain_text(re.compile("Step 0.*on the"))
    untrained = app.titles("train_list"), app.map_places("train_map")

    app.part("step").get_by_role("button").focus()
    page.keyboard.press("Enter")
    expect(status).to_contain_text("Paused at step 1 of")
    app.part("train_map").get_by_role("button", name="Zoom in").click()
    view = "plot => plot.map.camera"
    zoomed = app.part("train_map").locator(".map").evaluate(view)
    app.part("train_list").get_by_role("button").first.click()
    expect(page).to_have_url(re.compile("item="))
    selected = page.url

    app.part("pace").get_by_text("Slow").click()
    app.press("play")
    expect(status).to_contain_text(re.compile(r"Step ([2-9]|\d\d+) of"))
    assert app.titles("train_list") != untrained[0]
    app.press("pause")
    expect(status).to_contain_text("Paused at step")
    paused = status.inner_text()
    assert app.part("train_map").locator(".map").evaluate(view) == zoomed
    assert page.url.startswith(selected)

    app.set_layers(1)
    expect(app.part("return_0")).to_contain_text("Paused LightGCN at K=3")
    expect(status).to_contain_text("Step 0")
    app.choose("graph", "Chain")
    expect(app.part("train_list")).to_contain_text("i3")
    page.get_by_role("button", name="Paused on Recipes").click()
    expect(page).to_have_url(re.compile("graph=recipes"))
    app.go("Data")
    page.reload()
    app.go("Train")
    expect(status).to_have_text(paused)

    app.settle().press("stop")
    expect(app.part("outcome")).to_contain_text("Test Recall@20")
    assert app.settle().titles("train_list") != untrained[0]
    status.get_by_role("slider").press("Home")
    expect(app.part("train_list").locator(".title")).to_have_text(untrained[0])
    assert app.settle().map_places("train_map") == untrained[1]


def test_stop_keeps_the_model_on_show_and_explore_gives_it_the_same_list(app):
    def rows(key):
        app.settle().titles(key)
        return app.part(key).locator(".top-row :is(.title, .hit, .score)").all_text_contents()

    app.open("train?graph=recipes&set.lightgcn.penalty=0.001&panel=list&view=map")
    for _ in range(12):
        app.press("step")
    expect(app.part("status")).to_contain_text("Paused at step 12 of")
    paused = rows("train_list")
    app.press("stop")
    expect(app.part("outcome")).to_contain_text("Stopped after")
    assert "✓" in paused and rows("train_list") == paused
    app.press("explore_run")
    app.part("explore_body").wait_for()
    assert rows("top") == paused[:15]  # Explore lists five items


def test_the_maps_tip_follows_marks_that_move_under_a_resting_pointer(app):
    app.open("train?graph=supper-club")
    tip = app.page.locator(".map-tip:visible", has_text="Eli")
    tool = app.part("train_map").get_by_role("button", name="Zoom in")
    app.page.mouse.move(*app.map_point("train_map", "user", 4))
    expect(tip).to_have_count(1)
    tool.press("ArrowLeft")
    expect(tip).to_have_count(0)
    tool.press("ArrowRight")
    expect(tip).to_have_count(1)


def test_a_click_on_the_map_selects_for_every_page_and_back_undoes_each_step(app):
    app.open("data?graph=supper-club").go("Train")
    app.page.mouse.click(*app.map_point("train_map", "user", 4))
    expect(app.part("user").get_by_role("combobox")).to_have_value("Eli")
    app.set_layers(2)
    expect(app.page).to_have_url(re.compile("user=Eli.*k=2"))
    app.settle().page.go_back()
    expect(app.part("layers").get_by_role("radio", name="3")).to_be_checked()
    app.settle().page.go_back()
    expect(app.part("user").get_by_role("combobox")).to_have_value("Ana")
    app.settle().page.go_back()
    expect(app.part("interactions")).to_be_visible()
    app.settle().page.go_forward()
    app.settle().page.go_forward()
    expect(app.part("user").get_by_role("combobox")).to_have_value("Eli")
