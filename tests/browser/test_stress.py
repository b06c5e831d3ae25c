"""Several tabs of one browser, impatient clicks, and changes during training."""

import random

from playwright.sync_api import expect

from explorer.graph.examples import EXAMPLES, example

TABS = 3
MOVES = 15
GRAPHS = ("supper-club", "chain", "noise")
BUTTONS = ("play", "play", "pause", "step", "stop", "reset")


def test_tabs_that_double_click_and_switch_during_training_stay_consistent(app, visit):
    chance = random.Random(0)
    tabs = [app, *(visit(context=app.context) for _ in range(TABS - 1))]
    graphs = dict.fromkeys(tabs, GRAPHS[0])
    for tab in tabs:
        tab.open(f"train?graph={graphs[tab]}")
    for _ in range(MOVES):
        tab, move = chance.choice(tabs), chance.random()
        if move < 0.6:  # forced, since people also click on what has just been disabled
            tab.part(chance.choice(BUTTONS)).get_by_role("button").dblclick(force=True)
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
