"""The Explore page, with real clicks and drags, against examples that were worked by hand."""

import re

import pytest
from playwright.sync_api import expect

from explorer.datasets.load import load


def press(app, key, label):
    app.part(key).get_by_text(label, exact=True).click()


def view(app, label):
    press(app, "explore_view", label)


def panel(app, label):
    press(app, "explore_panel", label)


def button(app, name):
    return app.page.get_by_role("button", name=name, exact=True)


def node(app, key):
    return app.part("diagram").locator(f'[data-node="{key}"]')


def middle(element):
    expect(element).to_be_visible()
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def click_on_canvas(app, *keys):
    for key in keys:
        app.page.mouse.click(*middle(node(app, key)))


def type_lines(app, text):
    press(app, "explore_tool", "Type lines")
    app.settle().page.get_by_label("A user a line").fill(text)
    button(app, "Use these lines").click()
    app.settle()


def lit_edges(app):
    return app.part("diagram").locator(".wire.lit")


def test_the_first_screen_explains_a_recommendation(app):
    page = app.open("?graph=supper-club").page
    expect(page.get_by_role("heading", name="Why is Ana offered Green curry?")).to_be_visible()
    expect(node(app, "item:Green curry")).to_contain_text("0.1304 · 3 paths")
    expect(node(app, "item:Laksa")).to_contain_text("0.1042 · 2 paths")
    expect(node(app, "item:Pancakes")).to_contain_text("0.0351 · 1 path")
    expect(page.locator('[data-hop="3"] header')).to_contain_text("3 items")
    assert app.titles("top")[:2] == ["Green curry", "Laksa"]
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollHeight") <= 768

    expect(lit_edges(app)).to_have_count(7)
    app.part("top").get_by_text("Laksa").hover()
    expect(lit_edges(app)).to_have_count(5)
    node(app, "item:Pancakes").hover()
    expect(lit_edges(app)).to_have_count(3)
    page.mouse.move(*middle(page.locator('[data-edge="item:Chana masala|user:Ben"]')))
    expect(page.get_by_role("tooltip")).to_contain_text("1/√(3·4) = 0.2887")

    node(app, "item:Laksa").click()
    button(app, "Why this item?").first.click()
    expect(page.get_by_role("heading", name="Why is Ana offered Laksa?")).to_be_visible()
    score = float(page.get_by_text("scores").locator("strong").inner_text())
    assert sum(app.traces("split_history")[0]["x"][:-1]) == pytest.approx(score, abs=1e-4)
    press(app, "explore_split", "Paths")
    expect(app.part("paths")).to_contain_text("Ana chose Dal, as did Ben, who chose Laksa")


def test_a_what_if_and_you_are_the_subject_and_a_link_carries_them(app, visit):
    page = app.open("?graph=supper-club&user=Ana").page
    before, search = app.titles("top"), page.get_by_role("combobox", name="You")
    search.fill("scone")
    expect(page.get_by_role("option")).to_have_count(1)
    button(app, "Explain its score").click()
    expect(app.part("explore_heading")).to_contain_text("Scones")
    search.fill("chana")
    expect(page.get_by_role("option")).to_have_text([re.compile("^Chana")])
    button(app, "What if Ana had not?").click()
    expect(app.part("chips")).to_contain_text("without Chana masala")
    expect(node(app, "item:Dal")).to_be_visible()
    expect(page.locator('[data-hop="1"] .chip')).to_have_count(1)
    app.part("chips").get_by_role("button", name="without Chana masala").click()
    expect(page.locator('[data-hop="1"] .chip')).to_have_count(2)
    assert app.settle().titles("top") == before

    for text in ("PANCAKE", "scones"):  # Enter comes before the results do
        search.fill(text)
        search.press("Enter")
    expect(app.part("chips")).to_contain_text(re.compile("You like.*Pancakes.*Scones", re.DOTALL))
    expect(node(app, "user:You")).to_be_visible()
    yours = app.settle().titles("top")
    assert app.address["you"] == "Pancakes,Scones" and not {"Pancakes", "Scones"} & set(yours)
    page.wait_for_function("document.querySelector('[data-testid=stMain]').scrollHeight <= 768")
    assert visit().open("?graph=supper-club&you=Pancakes,Scones").titles("top") == yours
    app.choose("user_for_you", "Ben")
    expect(app.part("chips")).to_have_count(0)


def test_messages_play_in_the_browser_and_a_link_restores_the_view(app, visit):
    sent = []
    app.page.on(
        "websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame))
    )
    page = app.open("?graph=taste-broker&k=4&seed=7").page
    expect(node(app, "item:i3")).to_contain_text("0.1250 · 2 paths")
    expect(page.locator('[data-hop="4"]')).to_contain_text("u30.1250 · 4 paths")
    sent.clear()
    button(app, "Play").click()
    expect(page.locator('[data-hop="1"]')).to_have_class(re.compile("beyond"))
    page.locator('.current[data-hop="2"]').wait_for()
    page.locator(".message").first.wait_for()
    assert not sent
    button(app, "Pause").click()
    expect(page.locator(".message")).to_have_count(0)
    button(app, "Layer 2").click()
    button(app, "Layer 1").press("Enter")
    node(app, "item:i3").press("Enter")
    button(app, "Start from here").press("Enter")
    expect(page.get_by_role("heading", name="What reaches i3?")).to_be_visible()
    view(app, "Maths")
    panel(app, "Edges and walks")
    expect(page.locator('[data-matrix="power"] b')).to_have_text("Ã¹")

    other = visit().open("?" + app.settle().page.evaluate("location.search")[1:])
    assert "seed=7" in other.page.url
    assert other.address["centre"] == "item:i3"
    expect(button(other, "Layer 1")).to_have_attribute("aria-pressed", "true")
    button(other, "Layer 3").click()
    expect(other.page.locator('[data-cell="power|user:u1|item:i3"] .long')).to_have_text("0.1250")


def test_over_smoothing(app):
    page = app.page
    app.open("?graph=taste-broker&view=deep&start=random")
    expect(app.part("explore_answer")).to_contain_text("Random starting vectors")
    last, average = (trace["y"][8] for trace in app.settle().traces("smoothing"))
    assert last > 0.99
    assert 0.7 < average < 0.95
    expect(page.get_by_text("Last layer alone:")).to_contain_text(f"{last:.3f} at K=8")
    assert sum(app.traces("filter")[-1]["y"]) == 7


def test_a_student_types_the_chain_and_checks_it(app):
    page = app.open("?graph=supper-club&panel=edit").page
    type_lines(app, "u1: i1, i2\nu2: i2, i3\nu3: i3, i4")
    assert "u1" not in page.evaluate("location.search")
    view(app, "Matrix")
    weights = page.locator('[data-matrix="weights"] .long')
    expect(weights).to_have_text(["0.7071", "0.5000", "0.5000", "0.5000", "0.5000", "0.7071"])

    view(app, "Maths")
    press(app, "explore_start", "Typed")
    layers = page.locator('[data-part="mix"] [data-layer] .chosen')
    expect(layers).to_have_text(["1.0000", "1.2071", "1.0000", "1.1553"])
    button(app, "Layer 1").click()
    update = page.locator('[data-part="update"] .worked')
    expect(update).to_have_text("0.7071 × 1.0000 + 0.5000 × 1.0000 = 1.2071")
    app.settle().set_layers(1)
    embedding = page.locator('[data-part="mix"] .sum .chosen')
    expect(embedding).to_have_text("1.1036")
    press(app, "explore_mix", "By hand")
    page.get_by_label("α for layers 0 to 1").fill("2, -1")
    page.keyboard.press("Enter")
    expect(embedding).to_have_text("0.7929")
    press(app, "explore_mix", "Average")
    app.settle().set_layers(2)

    panel(app, "Edit")
    view(app, "Matrix")
    app.settle().page.locator('[data-cell="edges|user:u1|item:i3"]').click()
    expect(app.part("moved").get_by_role("listitem")).to_have_text(
        ["K=0: none", "K=1: all but i4", "K=2: all 7"]
    )
    app.settle()
    assert sorted(app.titles("ripple_before")) == ["i3", "i4"]
    assert app.titles("ripple_same") == app.titles("ripple_retrained") == ["i4"]
    button(app, "Undo").click()
    expect(weights).to_have_count(6)
    button(app, "Redo").click()
    expect(weights).to_have_count(7)


def test_building_on_the_canvas_and_loading_the_download_back(app, tmp_path):
    page = app.open("?graph=chain&view=graph&panel=edit").page
    x, y = middle(node(app, "user:u2"))
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x, y + 90, steps=6)
    page.mouse.up()
    app.settle()
    dragged, other = middle(node(app, "user:u2")), middle(node(app, "item:i4"))
    assert dragged[1] > y + 60

    click_on_canvas(app, "item:i1", "item:i3")
    expect(app.part("refusal")).to_contain_text("i1 and i3 are both items")
    app.settle()
    click_on_canvas(app, "user:u1", "item:i3", "user:u3", "item:i1", "user:u1", "item:i1")
    app.settle()
    page.mouse.click(x, y - 110)
    button(app, "New item").click()
    hostile = "<img src=x onerror=alert(1)> ![](http://127.0.0.1:1/x) **x**"
    page.get_by_label("Name of the new item").fill(hostile)
    page.keyboard.press("Enter")
    expect(page.locator(".label .name", has_text="onerror")).to_have_text(hostile)
    assert middle(node(app, f"item:{hostile}")) == pytest.approx((x, y - 110), abs=2)
    node(app, "user:u2").press("Enter")
    button(app, "Rename").press("Enter")
    page.keyboard.type("=1+1\n")
    assert middle(node(app, "user:=1+1")) == pytest.approx(dragged, abs=2)
    click_on_canvas(app, "item:i2")
    button(app, "Delete").click()
    expect(node(app, "item:i2")).to_have_count(0)
    view(app, "Hops")
    page.locator(".hops").wait_for()
    view(app, "Graph")
    page.locator(".network").wait_for()
    gap = [
        a - b
        for a, b in zip(middle(node(app, "user:=1+1")), middle(node(app, "item:i4")), strict=True)
    ]
    assert gap[1] / gap[0] == pytest.approx(
        (dragged[1] - other[1]) / (dragged[0] - other[0]), abs=0.02
    )

    press(app, "explore_tool", "Files")
    for label in ("CSV", "GraphML"):
        with page.expect_download() as download:
            button(app, f"Download {label}").click()
        file = tmp_path / download.value.suggested_filename
        download.value.save_as(file)
        graph = load(file).graph
        assert graph.pairs().agg(" ".join, axis=1).tolist() == [
            "=1+1 i3",
            "u1 i3",
            "u3 i1",
            "u3 i3",
            "u3 i4",
        ]
        assert hostile in graph.item_ids
    page.locator("input[type=file]").set_input_files(file)
    expect(app.part("graph").get_by_role("combobox")).to_have_value("graph.graphml")
    expect(node(app, f"item:{hostile}")).to_be_visible()


def test_starting_empty_and_from_the_generator(app):
    page = app.open("?graph=chain&panel=edit&tool=new").page
    button(app, "Start empty").click()
    expect(page.get_by_role("heading", name="Build a graph")).to_be_visible()
    for kind in ("user", "item"):
        button(app, f"Add {kind}").click()
        page.keyboard.press("Enter")
        expect(node(app, f"{kind}:{kind[0]}1")).to_be_visible()
    app.settle()
    click_on_canvas(app, "user:u1", "item:i1")
    expect(app.part("explore_heading")).to_contain_text("u1 has 1 edge")
    press(app, "explore_tool", "New graph")
    page.get_by_role("spinbutton", name="Users").fill("10")
    button(app, "Generate").click()
    expect(page.locator(".handle")).to_have_count(24)


def test_a_large_graph_names_the_tastes_and_old_addresses_open_their_views(app):
    page = app.open("?graph=recipes&panel=why&split=tastes").page
    expect(app.part("split_tastes")).to_contain_text("spice (r 0.")
    expect(app.part("explore_answer")).to_contain_text("Training edges only")
    expect(app.part("explore_view")).not_to_contain_text("Graph")
    expect(app.open("?graph=recipes&view=matrix&matrix=blocks").part("diagram")).to_be_visible()
    expect(page.get_by_role("radio", name="Edges and walks")).to_be_checked()
    app.open("?graph=chain&view=depths")
    expect(page).to_have_url(re.compile(r"/compare\?graph=chain"))


def test_a_lecturer_hands_out_a_link_and_hides_a_curve_from_the_keyboard(app, visit):
    app.open("?graph=taste-broker&k=2&view=deep").traces("smoothing")
    entry = app.part("smoothing").get_by_role("button", name="Last layer alone")
    entry.press("Enter")
    expect(entry).to_have_attribute("aria-pressed", "false")
    entry.press("Enter")
    expect(entry).to_have_attribute("aria-pressed", "true")

    app.press("explore_link")
    link = app.page.get_by_test_id("stCode").inner_text()
    assert link.startswith(app.server.url)
    student = visit().open(link[link.index("?") :])
    assert student.traces("smoothing")[0]["y"] == app.traces("smoothing")[0]["y"]
    expect(student.part("layers").get_by_role("radio", name="2")).to_be_checked()


@pytest.mark.parametrize("width", [420, 700])
def test_a_narrow_window_cuts_no_name_and_scrolls_only_downwards(visit, width):
    app = visit(size=(width, 860)).open()
    cut = "names => names.filter((name) => name.scrollWidth > name.clientWidth).length"
    expect(node(app, "item:Trifle")).to_be_attached()
    assert not app.page.locator(".chip .name, .top-row .title").evaluate_all(cut)
    for title in ("Train", "Compare", "Data", "Lab"):
        main = app.go(title).page.get_by_test_id("stMain")
        assert main.evaluate("main => main.scrollWidth") <= width


def test_a_click_on_a_name_picks_its_node(app):
    page = app.open("?graph=chain&view=graph&panel=edit").page
    name = app.part("diagram").locator('[data-label="user:u2"] .name')
    expect(name).to_be_visible()
    name.click(force=True)  # the canvas beneath takes the click
    expect(page.get_by_text("u2: now click an item")).to_be_visible()
