from playwright.sync_api import expect

MARKUP = "![](http://127.0.0.1:1/x) **x**"
SHOP = f"""\
{MARKUP}
customer;sku;qty;date
a;x;1;01/02/2024
a;y;1;02/01/2024
b;x;1;03/01/2024
;=1+1;1;03/01/2024
"""


def test_a_doubt_is_answered_and_the_account_says_what_was_done(app):
    text = "user,items,event\na,x|y,like\nb,y|z|x,like\nc,z,like\nd,x,unlike\n"
    file = {"name": "events.csv", "mimeType": "text/csv", "buffer": text.encode()}
    app.open("data").part("interactions").locator("input").set_input_files(file)
    app.page.get_by_role("button", name="Drop rows with event").click()
    expect(app.part("sizes")).to_contain_text("Users3Items3Edges6")
    expect(app.part("account")).to_contain_text("split at each pipe")
    app.settle().page.get_by_text("Reading options").click()
    expect(app.part("drop")).to_contain_text("event=unlike")


def test_a_shops_file_is_asked_about_accounted_for_and_outlasts_a_reload(app):
    file = {"name": "**shop**.csv", "mimeType": "text/csv", "buffer": SHOP.encode("utf-16")}
    app.open("data").part("interactions").locator("input").set_input_files(file)
    app.page.get_by_role("button", name="day-first").press("Enter")
    expect(app.part("account")).to_contain_text("4 rows read = 3 edges + 0 merged repeats + 1 d")
    expect(app.part("in_use")).to_contain_text("**shop**.csv")
    expect(app.page.get_by_text("above the table, from")).to_contain_text("**x**")
    expect(app.page.get_by_text("Reading options")).to_contain_text("utf-16")

    app.reload().press("dropped")
    with app.page.expect_download() as download:
        app.part("dropped_rows").get_by_role("button").click()
    assert download.value.path().read_text().splitlines()[1] == "6,no user,,'=1+1,1,03/01/2024"
    app.page.keyboard.press("Escape")

    app.page.get_by_text("Reading options").click()
    expect(app.part("date_order").get_by_role("combobox")).to_have_value("day-first")

    app.page.get_by_text("Paste", exact=True).click()
    app.page.get_by_role("textbox", name="Cells from").fill("Ana: Dal, Pie, Tea\nBen: Dal")
    app.page.get_by_role("button", name="Read this text").click()
    expect(app.part("sizes")).to_contain_text("Users2Items3Edges4")
