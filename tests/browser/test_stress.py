"""Several tabs of one browser, impatient clicks, and changes during training."""

import random

from playwright.sync_api import expect

from explorer.graph.examples import EXAMPLES, example

TABS = 5
MOVES = 20
GRAPHS = ("supper-club", "chain", "noise")
BUTTONS = ("play", "play", "step", "stop", "reset")


def test_tabs_that_double_click_and_switch_during_training_stay_consistent(app, visit):
    chance = random.Random(0)
    tabs = [app, *(visit(context=app.context) for _ in range(TABS - 1))]
    graphs = dict.fromkeys(tabs, GRAPHS[0])
    for tab in tabs:
        tab.open(f"train?graph={graphs[tab]}")
    boxes = [app.part(name).bounding_box() for name in BUTTONS]
    for _ in range(MOVES):
        tab, move = chance.choice(tabs), chance.random()
        if move < 0.6:  # by place, since people also click on what has just changed
            box = chance.choice(boxes)
            tab.page.mouse.dblclick(box["x"] + 20, box["y"] + 20)
        elif move < 0.75:
            tab.set_layers(chance.randrange(5))
        else:
            graphs[tab] = chance.choice([name for name in GRAPHS if name != graphs[tab]])
            tab.choose("graph", EXAMPLES[graphs[tab]].title)
    for tab, name in graphs.items():
        expect(tab.part("graph").get_by_role("combobox")).to_have_value(EXAMPLES[name].title)
        tab.page.wait_for_function(
            """(titles) => {
              const shown = [...document.querySelectorAll(".top-row .title")];
              return shown.length && shown.every((title) => titles.includes(title.textContent));
            }""",
            arg=example(name).titles.tolist(),
        )


def test_a_reload_in_the_middle_of_an_upload_leaves_the_graph_in_use(app, real_data):
    shop = real_data / "online-retail" / "online_retail.csv.gz"
    graph_name = app.open("data?graph=chain").part("graph").get_by_role("combobox")
    held = []
    app.page.route("**/upload_file/**", lambda route: held.append(route))
    with app.page.expect_request("**/upload_file/**"):
        app.part("interactions").locator("input").set_input_files(shop)
    app.page.reload()
    app.page.unroute_all(behavior="ignoreErrors")
    expect(graph_name).to_have_value("Chain")

    # Once the file has arrived, its reading goes on.
    app.settle().part("interactions").locator("input").set_input_files(shop)
    app.page.locator(".st-key-cancel_load, .st-key-account").first.wait_for()
    app.page.reload()
    expect(graph_name).to_have_value(shop.name)
    expect(app.page.get_by_text("541,909 rows read")).to_be_visible()
