"""A shop's analyst: do the models beat today's lists, and can theirs go live?"""

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.test_compare import download, view

DAY = "2024-03-15"


def orders():
    rng = np.random.default_rng(0)
    users = rng.integers(60, size=2500)
    items = (users % 3 * 30 + rng.zipf(1.3, 2500)) % 100
    dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(90, size=2500), "D")
    kinds = np.where(items % 2, "Odd", "Even")
    return pd.DataFrame({"user": users, "item": items, "date": dates, "category": kinds})


def test_from_orders_to_a_verdict_on_todays_lists_and_filtered_lists(app, tmp_path):
    orders().to_csv(tmp_path / "orders.csv", index=False)
    today = [(user, item, item + 1) for user in range(55) for item in range(25)]
    pd.DataFrame(today, columns=["user", "item", "rank"]).to_csv(
        tmp_path / "today.csv", index=False
    )
    app.open("data").upload(tmp_path / "orders.csv")
    options = "compare=models&deepest=1&seeds=2"
    app.open(f"compare?{app.page.url.partition('?')[2]}&{options}").press("compare_outside")
    app.part("lists_day").get_by_role("spinbutton").first.click()
    app.page.keyboard.type(DAY.replace("-", ""))
    app.page.keyboard.press("Enter")
    expect(app.part("compare_lists").get_by_role("button").first).to_be_enabled()
    app.settle()
    app.part("compare_lists").locator("input").set_input_files(tmp_path / "today.csv")
    expect(app.part("verdict")).to_contain_text("no list for 5 of")
    app.settle().reload().press("compare_start")
    app.press("compare_method")
    expect(app.part("method")).to_contain_text(f"everything from {DAY} on")
    expect(app.part("verdict")).to_contain_text("beats today")
    view(app.settle().reload(), "Models").pick("cutoff", "Top 10")
    expect(app.part("verdict")).to_contain_text("10 is 0.")
    table = pd.read_csv(download(app.settle(), "table_csv")).set_index("title")
    assert (table.loc["today.csv", "missing_users"], table.loc["EASE", "against"]) == (
        5,
        "today.csv",
    )
    expect(view(app, "Who gains").part("tally")).to_contain_text("in place of today.csv")
    view(app, "Depths").choose("depths_beside", "With today.csv")
    expect(app.part("depth_lists").locator(".heading").last).to_contain_text("today.csv")

    view(app, "Export").press("refit")
    app.press("export_filters")
    app.part("export_exclude").locator("textarea").fill("1\n31\nPOST")
    app.page.keyboard.press("Control+Enter")
    app.settle().part("export_repeats").locator("label").first.click()
    app.settle().choose("export_category", "Odd")
    app.settle()
    app.settle().page.reload()
    expect(app.part("compare_export")).to_contain_text('lacks: "POST"')
    lists = pd.read_csv(download(app.settle(), "export_recommendations"))
    assert len(lists) == 600 and (lists["item"] % 2).all() and not lists["item"].isin([1, 31]).any()
    assert "repeat" in set(lists["basis"])
