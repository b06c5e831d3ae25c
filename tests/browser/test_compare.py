import re

import pandas as pd
from playwright.sync_api import expect

from explorer.comparison.verdict import CAVEAT
from explorer.datasets.generator import generate
from explorer.runs.serving import recommend
from explorer.runs.storage import open_run

MARKUP = "![](http://127.0.0.1:1/x) <img src=x> **x**"


def view(app, title):
    app.part("compare_view").get_by_text(title, exact=True).click()
    return app.settle()


def download(app, key):
    with app.page.expect_download() as started:
        app.press(key)
    return started.value.path()


def test_from_an_upload_to_a_verdict_lists_and_a_run_that_is_found_again(visit, tmp_path):
    app = visit(guest=False)
    rows = generate(80, 60, 0.13).graph.pairs()
    rows["user"] = "00" + rows["user"].str[1:]
    rows["title"] = rows["item"] + " " + MARKUP
    rows.to_csv(tmp_path / "shop.csv", index=False)
    app.open("data").upload(tmp_path / "shop.csv").go("Compare")
    expect(app.page.get_by_text("Takes about")).to_be_visible()
    app.part("compare_start").get_by_role("button").dblclick()
    expect(app.part("verdict")).to_contain_text(CAVEAT)
    sentence = app.part("verdict").get_by_role("strong").inner_text()
    assert app.settle().traces("depth_chart")[0]["x"] == [0, 1, 2, 3, 4]

    report = download(app, "compare_report").rename(tmp_path / "report.html")
    page = visit().page
    page.goto(report.as_uri())
    expect(page.locator(".verdict")).to_have_text(sentence)
    expect(page.locator(".js-plotly-plot")).to_have_count(4)

    assert len(view(app, "Who gains").traces("gains_chart_1")) == 4
    history, listed = (view(app, "One user").titles(key) for key in ("user_history", "user_list_1"))
    assert listed[0].endswith(MARKUP)
    assert not set(history) & set(listed)
    nearest = view(app, "Maps").titles("nearest_1")[0]
    app.press("nearest_1")
    expect(app.part("compare_maps")).to_contain_text(f"Items nearest to {nearest.split()[0]} ")

    view(app, "Export").choose("export_run", "LightGCN at K=2")
    app.settle().press("refit")
    expect(app.part("compare_export")).to_contain_text(f"Fitted on all {len(rows)} edges")
    lists = pd.read_csv(download(app.settle(), "export_recommendations"), dtype="str")
    assert set(lists["user"]) == set(rows["user"])
    assert lists.merge(rows, on=["user", "item"]).empty
    app.press("keep_run")
    expect(app.part("compare_export")).to_contain_text("Saved in")
    folder = max((app.server.home / "runs").iterdir(), key=lambda path: path.stat().st_mtime)
    assert recommend(open_run(folder))["item"].tolist() == lists["item"].tolist()

    app.go("Workspace").press("workspace_clearing")
    app.press("workspace_clear")
    expect(app.part("things").get_by_role("button", name="Open")).to_have_count(1)
    later = visit(guest=False).open("workspace")
    later.part("things").get_by_role("button", name="Open").click()
    expect(later.part("graph").get_by_role("combobox")).to_have_value("shop.csv (saved)")
    shown = later.settle().titles("top")
    assert shown == lists["title"][: len(shown)].tolist()

    row = later.go("Workspace").page.locator("[class*=st-key-kept_run]")
    row.get_by_role("button", name="Rename or delete").click()
    later.page.get_by_role("button", name="Delete it for good").click()
    expect(row).to_have_count(0)
    assert not folder.exists()


def test_cancel_keeps_what_finished_for_that_graph_alone(app):
    app.open("compare").press("compare_recipes")
    app.press("compare_start")
    expect(app.page.get_by_text(re.compile("Tuning LightGCN at K=[2-4]"))).to_be_visible()
    app.press("compare_cancel")
    expect(app.part("verdict")).to_contain_text("Stopped early")
    app.page.reload()
    assert app.traces("depth_chart")[0]["x"][:2] == [0, 1]
    app.choose("graph", "Noise")
    expect(app.part("compare_depth")).to_contain_text("answers in one sentence")
    expect(app.part("compare_report")).to_have_count(0)
