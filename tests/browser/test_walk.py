"""A seeded visitor in the real browser, with reloads, cut connections, slow scripts and two tabs.

It makes each kind of move once, in an order that the seed decides. For other walks, list their
seeds: EXPLORER_WALKS="1 2 3" pytest tests/browser/test_walk.py
"""

import os
import random
import re
import time
from dataclasses import dataclass, field
from itertools import cycle

import pytest
from playwright.sync_api import expect

from explorer.graph.examples import EXAMPLES
from explorer.recommenders.registry import card
from explorer.workspace.workspace import Workspace
from tests.browser.driver import PATIENCE, App
from tests.browser.test_labels import hold_select_boxes
from tests.browser.test_lost_work import table
from tests.browser.test_presses import downloaded

SEEDS = os.environ.get("EXPLORER_WALKS", "0").split()
PAGES = ("Explore", "Train", "Compare", "Data", "Lab", "Workspace")
WITH_CONTROLS = ("Explore", "Train")
SMALL_EXAMPLES = ("chain", "supper-club", "taste-broker")
MODELS = ("lightgcn", "mf", "itemknn", "ngcf")


@dataclass
class Tab:
    """What the visitor believes of a tab, from their own moves alone."""

    app: App
    view: dict = field(default_factory=lambda: {"graph": "chain", "model": "lightgcn", "k": "3"})

    @property
    def page(self):
        return (self.app.page.evaluate("location.pathname").strip("/") or "explore").title()

    def reach(self, *pages):
        if self.page not in pages:
            self.app.go(pages[0])

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline
            self.app.page.wait_for_timeout(50)

    def adopt_graph(self):
        self.app.settle()
        self.view["graph"] = self.app.address["graph"]


class Walk:
    def __init__(self, seed, tabs, workspace):
        self.chance, self.tabs, self.workspace = random.Random(int(seed)), tabs, workspace
        self.made = dict(workspace.entries)
        self.other_pages = cycle(("Compare", "Lab", "Workspace"))  # other moves reach the rest

    def change_page(self, tab):
        tab.app.go(next(self.other_pages))

    def pick_graph(self, tab):
        own = [graph.id for graph in self.workspace.graphs() if graph.edges < 100]
        id = self.chance.choice(
            [id for id in (*SMALL_EXAMPLES, *own[:4]) if id != tab.view["graph"]]
        )
        tab.app.go(tab.page).choose("graph", self.workspace.dataset(id).title)
        tab.view["graph"] = id

    def pick_model(self, tab):
        tab.reach(*WITH_CONTROLS)
        tab.view["model"] = self.chance.choice([m for m in MODELS if m != tab.view["model"]])
        tab.app.choose("model", card(tab.view["model"]).title)

    def pick_k_and_go_back_or_on(self, tab):
        tab.reach(*WITH_CONTROLS)
        if card(tab.view["model"]).no_layers:
            tab.view["model"] = "lightgcn"
            tab.app.choose("model", "LightGCN")
            self.check(tab)
        layers = self.chance.choice([k for k in "0123" if k != tab.view["k"]])
        tab.app.set_layers(layers)
        expect(tab.app.page).to_have_url(re.compile(f"k={layers}"))
        if self.chance.random() < 0.5:
            tab.app.settle().page.go_back()
        else:
            tab.view["k"] = layers

    def pick_user(self, tab):
        tab.app.go(self.chance.choice(WITH_CONTROLS))
        users = set(self.workspace.dataset(tab.view["graph"]).graph.user_ids)
        user = self.chance.choice(sorted(users - {tab.app.box("user").input_value()}))
        tab.app.choose("user", user)
        expect(tab.app.part("page")).to_contain_text(re.compile(f"(for|is|reaches|from) {user}"))

    def edit(self, tab):
        tab.reach("Explore")
        if not tab.app.part("undo").count():
            tab.app.pick("explore_panel", "Edit")
        tab.app.pick("explore_view", "Matrix")
        cells = tab.app.page.locator('[data-cell^="edges|"]')
        cells.first.wait_for()
        before = self.edits()
        cells.nth(self.chance.randrange(cells.count())).click()
        expect(tab.app.part("undo").get_by_role("button")).to_be_enabled()
        tab.wait_until(lambda: self.edits() > before)
        tab.adopt_graph()

    def upload(self, tab):
        tab.reach("Data")
        mark = self.chance.randrange(10**6)
        file = table("mine.csv", f"user,item\nAl,x\nAl,y\nBo,y\nBo,z\nCy,z\nCy,w{mark}\n")
        before = tab.app.box("graph").input_value()
        tab.app.part("interactions").locator("input").set_input_files(file)
        expect(tab.app.box("graph")).not_to_have_value(before)
        tab.adopt_graph()

    def type_train_and_download(self, tab):
        """Each press comes straight after the typing, with no Enter and no wait."""
        app = tab.app.go("Train").pick("pace", "Full speed")
        if tab.view["model"] == "itemknn":
            self.pick_model(tab)
        steps, top = self.chance.randrange(5, 30), self.chance.randrange(1, 3)
        before = set(self.refreshed().entries)
        app.settle().press("train_settings")
        app.part("setting_steps").locator("input").fill(str(steps))
        app.press("play")
        tab.wait_until(lambda: set(self.refreshed().entries) - before)
        (new,) = set(self.workspace.entries) - before
        assert self.workspace.entries[new].steps == steps
        app.press("train_export")
        app.part("export_top").locator("input").fill(str(top))
        assert downloaded(app, "export_recommendations").groupby("user").size().max() == top
        app.page.keyboard.press("Escape")

    def reload(self, tab):
        tab.app.reload()

    def cut(self, tab):
        tab.app.cut()

    def reload_with_slow_scripts(self, tab):
        release = hold_select_boxes(tab.app)
        tab.app.reload().go(self.chance.choice(PAGES))
        release()

    def refreshed(self):
        self.workspace.store.refresh()
        return self.workspace

    def edits(self):
        return sum(len(graph.past) for graph in self.refreshed().graphs())

    def check(self, tab):
        app, view = tab.app.settle(), tab.view
        for key, value in view.items():
            expect(app.page).to_have_url(re.compile(rf"[?&]{key}={value}(&|$)"))
        dataset, model = self.refreshed().dataset(view["graph"]), card(view["model"])
        expect(app.box("graph")).to_have_value(dataset.title)
        expect(app.page.get_by_test_id("stAlertContentError")).to_have_count(0)
        if tab.page in WITH_CONTROLS:
            expect(app.box("model")).to_have_value(model.title)
            layers = "0" if model.no_layers else view["k"]
            expect(app.part("layers").get_by_role("radio", name=layers)).to_be_checked()
            user = app.box("user").input_value()
            assert app.address.get("user", user) == user and user in dataset.graph.user_ids
            assert view["graph"] in EXAMPLES or "user" not in app.address
        if tab.page == "Explore":
            expect(app.page.locator("h1")).to_contain_text(user)
        if tab.page in ("Compare", "Data"):
            expect(app.page.get_by_role("heading", name=dataset.title).first).to_be_visible()

        now = self.workspace.entries
        for id, earlier in self.made.items():
            assert now[id].name == earlier.name
            assert now[id] == earlier or earlier.present in now[id].past
        self.made = dict(now)


@pytest.mark.parametrize("seed", SEEDS)
def test_controls_address_and_headings_agree_and_nothing_is_lost(visit, server, seed):
    first = visit(guest=False).open("?graph=chain")
    tabs = [Tab(first), Tab(visit(context=first.context).open("train?graph=chain"))]
    walk = Walk(seed, tabs, Workspace(server.home / "workspace.sqlite"))
    moves = [
        *[walk.change_page] * 3,
        *(walk.pick_graph, walk.pick_model, walk.pick_k_and_go_back_or_on, walk.pick_user),
        *(walk.edit, walk.upload, walk.type_train_and_download),
        *(walk.reload, walk.cut, walk.reload_with_slow_scripts),
    ]
    for move in walk.chance.sample(moves, len(moves)):
        tab = walk.chance.choice(tabs)
        print(tabs.index(tab), move.__name__, tab.app.page.url)
        move(tab)
        walk.check(tab)
    graphs = len(walk.workspace.graphs())
    expect(first.go("Workspace").part("page").get_by_text("Graph of ")).to_have_count(graphs)
