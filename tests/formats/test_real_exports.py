"""Invented files in the shapes of real exports give the right graph, or ask the way to it."""

import io
import json
import unicodedata
from pathlib import Path

import pandas as pd
import pytest

from explorer.datasets.load import load, load_test
from explorer.errors import InputError
from explorer.formats.options import ChoiceNeeded, DataOptions, Doubt

EXPORTS = Path(__file__).with_name("exports")
EXPECTED = json.loads((EXPORTS / "expected.json").read_text())
REFUSALS = {
    "goodreads-export.csv": "no column that names a user",
    "failed-download.csv": "Nothing in .* looks like a table.*Please log in",
    "table-as-xls.xls": "web page.*save it as CSV",
}
HISTORIES = {"Ana": ["Mug", "Pot", "Tray"], "Ben": ["Cup", "Mug"], "Cleo": ["Pot", "Cup"]}
HISTORIES |= {"Dev": ["Tray"]}
PAIRS = [(user, item) for user, items in HISTORIES.items() for item in items]


def pairs(loaded):
    return set(loaded.graph.pairs().itertuples(index=False, name=None))


def answered(source):
    """What the first answer to the file's question gives, and that question."""
    try:
        return load(source), None
    except ChoiceNeeded as asked:
        return load(source, **{asked.option: asked.answers[0]}), asked


def by_pair(header, form, end=""):
    rows = (form.format(u=user, i=item, n=n) for n, (user, item) in enumerate(PAIRS, 1))
    return "\n".join([*[header] * bool(header), *rows, end])


def by_user(header, write):
    rows = (write(user, items, n) for n, (user, items) in enumerate(HISTORIES.items(), 1))
    return "\n".join([*[header] * bool(header), *rows, ""])


def blocks(header, first, further, last=None):
    def write(user, items, n):
        forms = [first, *[further] * (len(items) - 1), *[last] * bool(last)]
        return "\n".join(
            form.format(u=user, i=item, n=n, size=len(items))
            for form, item in zip(forms, [*items, ""], strict=False)
        )

    return by_user(header, write)


def wide(items, width, form="{}", gap=""):
    return ",".join([*map(form.format, items), *[gap] * (width - len(items))])


def cells(items, no, yes=lambda n: n + 1):
    every = ["Mug", "Pot", "Tray", "Cup"]
    return ",".join(str(yes(items.index(item))) if item in items else no for item in every)


@pytest.mark.parametrize("name", EXPECTED)
def test_each_export_has_its_result(name):
    if name in REFUSALS:
        with pytest.raises(InputError, match=REFUSALS[name]):
            load(EXPORTS / name)
        assert EXPECTED[name]["want"] != "read"
        return
    loaded, asked = answered(EXPORTS / name)
    assert pairs(loaded) == set(map(tuple, EXPECTED[name]["pairs"]))
    assert asked is None or EXPECTED[name]["want"] == "read or ask"


def test_the_exports_times_and_titles():
    shop = load(EXPORTS / "shopify-orders.csv")
    assert shop.choices["time_column"] == "Created at"
    tagged = load(EXPORTS / "hetrec-user_taggedartists.dat").graph
    assert tagged.dated and tagged.times.max() == pd.Timestamp("2009-11-15").value // 1000
    for name in ("orders-continuation-rows.csv", "forms-grid.csv"):
        graph = load(EXPORTS / name).graph
        assert len(set(zip(graph.users, graph.times, strict=True))) == graph.n_users
    assert load(EXPORTS / "amazon-2023-reviews.jsonl", item_column="asin").titled_items == 0
    assert load(EXPORTS / "woocommerce-wide.csv").graph.titles[0] == "Blue mug"


@pytest.mark.parametrize(
    "text",
    [
        # Several items in a cell
        by_user("ID,Email,Favourites", lambda u, items, n: f"{n},{u},{';'.join(items)};"),
        by_user("user\tlikes", lambda u, items, n: f"{u}\t{', '.join(items)}"),
        by_user("Name,What did you buy?", lambda u, items, n: f'{u},"{", ".join(items)}"'),
        by_user("user,items", lambda u, items, n: f'{u},"{items}"'),
        by_user("user,items", lambda u, items, n: f'{u},"{{{",".join(items)}}}"'),
        by_user("user;product", lambda u, items, n: f'{u};"' + "\n".join(items) + '"'),
        by_user("", lambda u, items, n: f"{u},{'|'.join(items)}"),
        by_user("user,products", lambda u, items, n: f"{u},{' / '.join(sorted(items))}"),
        by_user("user;order", lambda u, items, n: f"{u};{wide(items, 0, '2 x {}')}"),
        # A user on the first row alone
        blocks("Row Labels,Product,Qty", "{u},{i},1", ",{i},1", "{u} Total,,{size}"),
        blocks("Customer,Product", "{u},\n,{i}", ",{i}"),
        blocks("Invoice No,Client,Article", "{n},{u},{i}", "{n},,{i}"),
        blocks("Order,Customer,Product", "{n},{u},{i}", ",,{i}"),
        blocks("Beleg;Kunde;Artikel", "B{n};{u};{i}", "B{n};;{i}"),
        blocks("order_id,user,item", "{n},{u},{i}", "{n},,{i}") + "9,,Lid\n9,,Mug\n",
        # Repeated columns
        by_user("user,item1,item2,item3", lambda u, items, n: f"{u},{wide(items, 3)}"),
        by_user("Student,Choice 1,Choice 2,Choice 3", lambda u, items, n: f"{u},{wide(items, 3)}"),
        by_user(
            "customer,sku_1,qty_1,sku_2,qty_2,sku_3,qty_3",
            lambda u, items, n: f"{u},{wide(items, 3, '{},2', ',')}",
        ),
        # A matrix among a form's own fields
        by_user(
            "Timestamp,Email,Town,Mug,Pot,Tray,Cup",
            lambda u, items, n: f"2024-03-0{n},{u},Leeds,{cells(items, '')}",
        ),
        # Rows that are not data
        by_pair("user,item", "{u},{i}", "(blank),Mug\nguest,Pot\nAnonymous,Lid\nAna,(not set)\n"),
        blocks("Customer,Product,Sum of Qty", "{u},{i},1", "{u},{i},1", "{u} Total,,{size}"),
        blocks("Customer,Product,Qty", "{u},{i},1", "{u},{i},1", "Total for {u},{size} items,2"),
        blocks("Customer,Product,Qty", "{u},{i},1", "{u},{i},1", "{u},Total,{size}"),
        blocks("Kunde;Artikel;Menge", "{u};{i};1", "{u};{i};1", "Summe;{size};{size}"),
        by_pair("user,item,qty", "{u},{i},1", "\nGenerated by,Shop 4.1\nPage 1,of 1\n"),
        by_pair("user,item,qty", "{u},{i},1", "\nStand,31.01.2024,\n"),
        by_pair("user,item", "{u},{i}", "Exported on,2024-01-31\n"),
        by_pair("user,item", "{u},{i}", "\nPrepared by,Pat Smith\n"),
        by_pair("user,item,qty", "{u},{i},1", "Total rows:,8,\n"),
        blocks("user,item", "{u},{i}", "{u},{i}", "Page {n},03/01/2025") + "Ana,Mug\n",
        # Columns by their contents
        by_pair("event_date,user_pseudo_id,event_name,item_id", "2024010{n},{u},view,{i}"),
        by_pair("customer_id,customer_email,sku,product name", ",{u},,{i}"),
        by_pair("user,product_id,sku", "{u},,{i}"),
        # Apostrophes as quotes
        by_pair("", "'{u}';'{i}';{n}"),
        by_pair("user,item,note", "'{u}', '{i}', 'it''s \"so\", \\'so\\''"),
    ],
)
def test_kinds_that_need_no_question(text):
    assert pairs(load(text)) == set(PAIRS)


@pytest.mark.parametrize(
    ("text", "option", "cause"),
    [
        (blocks("Customer,Product", "{u},{i}", ",{i}"), "fill_down", 'blank "Customer"'),
        (by_pair("user,item", "{u},{i}", "0,A\n0,B\n0,C\n0,D\n0,Mug\n0,Mug\n"), "drop", "guests"),
        (by_pair("user,item", "{u},{i}", "NULL,A\n" * 9), "drop", '"NULL"'),
        (by_pair("user,item,action", "{u},{i},like", "Dev,Mug,unlike\n"), "drop", "unlike"),
        (by_pair("user,item,x", "{u},{i},addToCart", "Dev,Mug,removeFromCart\n"), "drop", "remove"),
        (
            by_pair("user,item,Status", "{u},{i},ok", "Dev,Mug,Refunded\nDev,Cup,wc-cancelled\n"),
            "drop",
            "Refunded",
        ),
        (by_pair("user,items,event", "{u},{i},like", "Dev,Mug,unlike\n"), "drop", "unlike"),
        (by_pair("user,item,returned", "{u},{i},no", "Dev,Mug,yes\n"), "drop", "returned"),
        (by_pair("user,item,Antal", "{u},{i},1", "Dev,Mug,-2\n"), "quantity_column", "below 0"),
        (by_pair("Klient;Towar;Ilość", "{u};{i};1", "Dev;Mug;-2\n"), "quantity_column", "below 0"),
        (by_pair("", "{u},{n}.5,{i}"), "item_column", "ratings, prices or coordinates"),
        (
            by_user("user,Mug,Pot,Tray,Cup", lambda u, i, n: f"{u},{cells(i, '-1')}"),
            "drop",
            "every",
        ),
        (by_user(",Mug,Pot,Tray,Cup", lambda u, i, n: f"{u},{cells(i, '999')}"), "drop", "999"),
        (by_pair("user,item,rating", "{u},{i},{n}", "Dev,Mug,99\n"), "drop", "not rated"),
        (blocks("", "{u}:\n{i},5", "{i},4"), "item_column", "heading"),
    ],
)
def test_kinds_that_are_asked_about(text, option, cause):
    with pytest.raises(ChoiceNeeded, match=cause) as asked:
        load(text)
    assert asked.value.option == option
    answer = asked.value.answers[-1 if cause == "heading" else 0]
    assert pairs(load(text, **{option: answer})) == set(PAIRS)
    if isinstance(asked.value, Doubt):
        assert asked.value.question in " ".join(load(text, doubts="note").notes)


@pytest.mark.parametrize(
    "text",
    [
        by_user("", lambda u, items, n: ",".join(items)),
        by_user("", lambda u, items, n: wide(items, 3)),
        by_user("Item 1,Item 2,Item 3", lambda u, items, n: wide(items, 3)),
        json.dumps(list(HISTORIES.values())).encode(),
    ],
)
def test_baskets(text):
    loaded, asked = answered(text)
    assert asked.answers[0] == "baskets"
    assert pairs(loaded) == {(str([*HISTORIES].index(user)), item) for user, item in PAIRS}
    assert "4 lines" in loaded.account.steps[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Ana,Ben\nBen,Cleo\nCleo,Dev\nAna,Cleo\nDev,Ana\n", "same ids"),
        ("source,target\n1,2\n2,1\n2,3\n3,2\n3,7\n7,3\n", "same ids"),
        ("user,age,visits,rooms\na,30,2,1\nb,41,3,2\nc,25,9,1\n", "every user has every item"),
        ("0\t2010-10-19T23:55:27Z\t30.23\t-97.79\t22847\n" * 2, "Which column|names|look like"),
        ("user,mark\n" + "".join(f"u{n // 2},{n % 5 + 1}\n" for n in range(12)), "like ratings"),
        ("Title,Year,My Rating\nA,2001,3\nB,2004,4\nC,1999,5\nD,2010,2\n", "names a user"),
        ("order_id,product_id\n1,a\n1,b\n2,a\n", "each order count as one"),
        (
            "Dear Ana,\n\nThank you for the order, which is on its way.\n\nRegards,\nBen\n",
            "message",
        ),
        ("Error 403: Forbidden\n", "message"),
        ("404: Not Found\n", "message"),
        ("status,message\n401,Unauthorized\n", "message"),
        ('{"success": false, "reason": "no access"}\n', "message"),
        ("Guten Tag,\nanbei erhalten Sie, wie besprochen, die Daten.\nGruß\n", "message"),
        ("1 2 3\n2 4\n1 3 4 5\n2 3\n1 2\n", "baskets"),
        ("Your session has expired, please log in again\n", "message"),
        ("version https://git-lfs.example/spec/v1\noid sha256:4d7a\nsize 12345\n", "message"),
        ('{"errors": [{"message": "Bad token", "code": 89}]}\n', "message"),
        ('<?xml version="1.0"?>\n<Error><Code>AccessDenied</Code></Error>', "AccessDenied"),
        ("red,1a\ngreen,2b\nblue,3c\npink,4d\ngrey,5e\n", "appears twice"),
    ],
)
def test_implausible_files_are_not_taken(text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


@pytest.mark.parametrize(
    "rows",
    [
        [("1", "1"), ("1", "2"), ("2", "1")],
        [(str(u), str(i)) for u in range(6) for i in (u, (u + 1) % 6)],
        [("a", "Mug, blue"), ("b", "Mug, red"), ("c", "Cup, blue"), ("d", "Mug, red")],
        [("a", "Matrix, The"), ("b", "Fly, The"), ("c", "Heat"), ("d", "Fly, The"), ("e", "Up")],
        [("a", "AC|DC"), ("a", "Abba"), ("b", "AC|DC")],
        [("Total", "Oil"), ("Shell", "Oil"), ("Total", "Gas"), ("Ana", "Sum")],
        [("a", "'Tis"), ("a", "'Round Midnight'"), ("b", "Rock 'n' Roll"), ("c", "'Tis")],
        [("a", "Error of the Day"), ("a", "This is the End."), ("b", "This is the End.")],
        [("a", "x"), ("b", "x"), ("Page 3", "Created Equal")],
    ],
)
@pytest.mark.parametrize("header", [["user", "item"], False])
def test_what_only_resembles_those_kinds_is_left_alone(rows, header):
    assert pairs(load(pd.DataFrame(rows).to_csv(index=False, header=header))) == set(rows)


def test_each_row_can_be_one_user():
    numbered = {(str([*HISTORIES].index(user)), item) for user, item in PAIRS}
    form = by_user("Timestamp,Pick some", lambda u, items, n: f"2024-03-0{n},{';'.join(items)}")
    with pytest.raises(ChoiceNeeded, match=r'no column that names the user.*"row"'):
        load(form)
    assert pairs(load(form, user_column="row")) == numbered
    ticks = by_user("Mug,Pot,Tray,Cup", lambda u, items, n: cells(items, "0", lambda _: 1))
    assert pairs(load(ticks)) == numbered


def test_titles_are_not_taken_for_a_letter():
    text = "Ana: The Lord of the Rings, Mr. and Mrs. Smith\nBen: Monsters Inc.\n"
    assert load(text).graph.n_edges == 3


def test_operations_can_be_forced_or_turned_off():
    text = "order,user,item,qty,state\n1,a,x/y,1/-1,paid\n1,,z,1,\n2,Guest,x,1,paid\n3,b,x,1,open\n"
    loaded = load(text, item_separator="/", keep="state=PAID|sent")
    assert pairs(loaded) == {("a", "x"), ("a", "z")}
    assert len(loaded.account.steps) == 3 and loaded.account.rows_read == 5
    assert loaded.account.rows_dropped['state is not "PAID" or "sent"'] == 1
    assert pairs(load(text, fill_down="none", drop=["none", "user=b"])) == {
        ("a", "x/y"),
        ("Guest", "x"),
    }
    assert list(load_test("user,item\nb,y/z\n", loaded).item_ids) == ["y", "z"]
    assert "values include" in " ".join(load(text, drop="state=lost").notes)
    with pytest.raises(InputError, match="COLUMN=VALUE"):
        load(text, drop="lost")
    assert DataOptions(drop=["a=1", "b=2"]).words() == ["--drop", "a=1", "--drop", "b=2"]


def test_a_rule_reaches_the_further_rows_of_an_order():
    text = "Name,Email,Status,sku\n#1,a,paid,x\n#1,a,,y\n#2,b,refunded,x\n#2,b,,z\n#3,c,paid,x\n"
    assert pairs(answered(text)[0]) == {("a", "x"), ("a", "y"), ("c", "x")}


@pytest.mark.parametrize("dates", [("Jan-05", "Feb-03"), ("Jan-05", "Jan-06"), ("5-Jan", "20-Mar")])
def test_a_month_and_a_number_is_asked_about(dates):
    text = "user,item,date\na,x,{}\na,y,{}\n".format(*dates)
    with pytest.raises(ChoiceNeeded, match="a year or a day"):
        load(text)
    assert load(text, date_order="month-day").graph.times.argmax() == 1
    assert load(text, date_order="month-year").graph.times[0] == 1_104_537_600 * 10**6


@pytest.mark.parametrize("form", ["{}/5", "{} / 5", "{} out of 5 stars", "{},0 von 5", None])
def test_ratings_with_their_scale(form):
    written = [form.format(n) if form else "★" * n + "☆" * (5 - n) for n in (4, 2)]
    graph = load("user;item;rating\na;x;{}\na;y;{}\n".format(*written)).graph
    assert list(graph.ratings) == [4, 2]


def test_composed_and_decomposed_accents_are_one_item():
    decomposed = unicodedata.normalize("NFD", "Café")
    graph = load(f"user,item\na,Café\nb,{decomposed}\n", f"item,title\n{decomposed},Hot\n").graph
    assert (list(graph.item_ids), list(graph.titles)) == (["Café"], ["Hot"])


def test_an_item_workbooks_sheet_is_asked_about():
    contents, titles = io.BytesIO(), pd.DataFrame({"item": ["x"], "title": ["Old"]})
    with pd.ExcelWriter(contents, engine="xlsxwriter") as writer:
        titles.to_excel(writer, sheet_name="A", index=False)
        titles.assign(title="New").to_excel(writer, sheet_name="B", index=False)
    with pytest.raises(ChoiceNeeded, match="--items-sheet: A, B"):
        load("user,item\na,x\n", contents.getvalue())
    assert load("user,item\na,x\n", contents.getvalue(), items_sheet="B").graph.titles[0] == "New"


def test_a_spreadsheets_day_numbers_are_times_under_any_name_of_a_date():
    graph = load("user,item,InvoiceDate\na,x,45306.5\nb,x,45325\n").graph
    assert graph.edge_table()["time"].astype("str").tolist()[0] == "2024-01-15 12:00:00"
