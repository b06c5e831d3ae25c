import pandas as pd
from playwright.sync_api import expect

from explorer.graph.generator import generate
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
    app.part("compare_method").wait_for()  # A small graph's comparison starts by itself.
    sentence = app.part("verdict").get_by_role("strong").inner_text()
    assert view(app, "Verdict").traces("depth_chart")[0]["x"] == [0, 1, 2, 3, 4]

    app.page.get_by_role("button", name="Report").click()
    report = download(app, "compare_report").rename(tmp_path / "report.html")
    app.page.keyboard.press("Escape")
    page = visit().page
    page.goto(report.as_uri())
    expect(page.locator(".verdict")).to_have_text(sentence)

    assert len(view(app, "Who gains").traces("gains_chart_1")) == 4
    app.part("gains_table_gain").locator(".dvn-scroller").click(position={"x": 30, "y": 48})
    expect(app.part("depth_ranks")).to_contain_text("Ranks of the held-out items")
    users = pd.read_csv(download(view(app, "Who gains"), "gains_csv"), dtype={"user": "str"})
    best = users[users["gain"] > 0].sort_values(["mean_gain", "gain"], ascending=False).iloc[0]
    expect(view(app, "Depths").box("user")).to_have_value(best["user"])
    column = app.part("depth_lists").locator("section").last
    expect(column).to_contain_text(f"{best['hits_k4']} of {best['test_items']} in top 20")
    expect(column.locator(".title").first).to_contain_text(MARKUP)
    column.locator(".heading").click()
    expect(app.part("depths_map")).to_contain_text("K=4")
    line = app.settle().part("depth_ranks").get_by_role("button").first
    item = line.inner_text().split()[0]
    line.click()
    expect(app.part("explore_body")).to_contain_text(item)
    assert app.settle().address["k"] == "4"
    app.go("Compare")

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
    later.settle().open(f"?{later.page.url.partition('?')[2]}&view=graph")
    shown = later.titles("top")
    theirs = lists[lists["user"] == later.box("user").input_value()]
    assert shown == theirs["title"].tolist()[: len(shown)]

    row = later.go("Workspace").page.locator("[class*=st-key-kept_run]")
    row.get_by_role("button", name="Rename or delete").click()
    later.page.get_by_role("button", name="Delete it for good").click()
    expect(row).to_have_count(0)
    assert not folder.exists()


def test_a_race_is_paused_stopped_and_replayed_and_its_runs_are_kept(app):
    app.open("compare?graph=recipes&deepest=2&seeds=20").part("compare_pause").wait_for()
    expect(app.part("depth_curves")).to_contain_text("K=2")
    expect(app.part("compare_status")).to_contain_text("The depths need about")
    app.press("compare_pause")
    expect(app.part("compare_status")).to_contain_text("Paused")
    app.press("compare_play")
    expect(app.part("verdict")).to_contain_text("So far")
    app.press("compare_cancel")
    expect(app.part("verdict")).to_contain_text("Stopped early")
    app.reload()
    assert view(app, "Verdict").traces("depth_chart")[0]["x"] == [0, 1, 2]
    expect(app.part("compare_start")).to_contain_text("Continue")
    view(app, "Depths").part("race_replay").get_by_role("slider").press("ArrowLeft")
    expect(app.part("depth_curves")).to_contain_text("K=2")
    app.open("compare?graph=noise&compare=models")
    expect(app.part("compare_depths")).to_contain_text("answers in one sentence")
    expect(app.page.get_by_role("button", name="Report")).to_have_count(0)
