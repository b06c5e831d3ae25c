"""From an upload of real data to a model that is trained on screen."""

import re

import pandas as pd
from playwright.sync_api import expect


def test_upload_propagate_switch_models_and_watch_it_learn(app, real_data):
    books, page = real_data / "books", app.page
    pairs = pd.read_csv(books / "interactions.csv", dtype="str")
    titles = pd.read_csv(books / "items.csv", dtype="str", index_col=0)["title"]
    reader = pairs.iloc[len(pairs) // 2, 0]
    own = set(titles[pairs[pairs.iloc[:, 0] == reader].iloc[:, 1]])

    app.open().go("Data")
    app.upload(books / "interactions.csv", books / "items.csv").go("Explore")
    app.choose("user", reader)
    expect(page.get_by_role("heading", name=f"Why is user {reader} offered")).to_be_visible()
    assert "user=" not in page.url
    for layer in (1, 2):
        page.get_by_role("button", name=f"Layer {layer}", exact=True).click()
        expect(page.locator(f'.current[data-hop="{layer}"]')).to_be_visible()
    first_hop = page.locator('[data-hop="1"]').inner_text()
    assert any(title[:12] in first_hop for title in own)

    expect(app.part("run_note")).to_have_count(0)  # LightGCN has trained by itself
    app.choose("model", "MF")
    expect(app.part("layers")).to_contain_text("does not apply")
    expect(app.part("run_note")).to_contain_text("MF is not trained")
    app.press("run_train")
    expect(app.part("run_note")).to_have_count(0)
    by_mf = app.settle().pick("explore_panel", "Top 5").titles("top")
    app.choose("model", "LightGCN")
    app.set_layers(2)
    expect(app.part("run_note")).to_have_count(0)

    app.go("Train")
    expect(app.part("status")).to_contain_text("Step 0")
    first_list, first_map = app.titles("train_list"), app.map_places("train_map")
    expect(app.part("train_map").locator(".map-legend")).to_contain_text("Fantasy")
    app.part("pace").get_by_text("Slow").click()
    app.settle().press("play")
    expect(app.part("status")).to_contain_text(re.compile(r"Step ([2-9]|\d\d+) of .* at K=2"))
    expect(app.part("train_list").locator(".title")).not_to_have_text(first_list)
    assert app.map_places("train_map") != first_map

    page.reload()
    expect(app.part("user").get_by_role("combobox")).to_have_value(reader)
    expect(app.part("status")).to_contain_text(re.compile(r"Step [1-9]\d* of"))
    app.part("pace").get_by_text("Full speed").click()
    outcome = app.part("outcome").inner_text()
    loss, recall, _ = (trace["y"] for trace in app.settle().traces("train_curves")[::2])
    popularity = re.search(r"popularity (\d\.\d{3})", app.part("train_curves").text_content())[1]
    assert loss[-1] < loss[0] / 2
    assert recall[0] < float(popularity) < max(recall)
    assert float(re.search(r"Recall@20 ([\d.]+)", outcome)[1]) > 0.15

    app.press("explore_run")
    by_lightgcn = app.settle().titles("top")
    assert by_lightgcn != by_mf
    unticked = app.part("top").locator(".top-row:has(.hit:empty) .title").all_text_contents()
    assert set(unticked) == set(by_lightgcn) - own
