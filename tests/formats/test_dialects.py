"""Text files as people save them must give the clean file's result."""

import csv
import io
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from explorer.datasets.load import File, load
from explorer.errors import InputError
from explorer.formats.options import ChoiceNeeded

START = datetime(2023, 12, 13, 8)
DATES = [
    "%Y-%m-%d %H:%M:%S",
    "%Y-%m-%dT%H:%M:%S+02:00",
    "%d/%m/%Y %H:%M",
    "%m/%d/%y %I:%M %p",
    "%d.%m.%Y %H:%M",
    "%d-%b-%y %H:%M",
    "%B %d, %Y %H:%M",
    "%Y%m%d%H%M",
]
ids = st.text("abcXYZ0127 éñß€,;|\"'.-", min_size=1, max_size=6).map(str.strip).filter(bool)
ids = ids.filter(lambda text: not text.startswith("'")) | st.sampled_from(["007", "7", "NA", "1e5"])
users = ids.filter(lambda text: text.strip("-."))  # a dash alone stands for a guest
rows = st.lists(st.tuples(users, ids, st.integers(1, 10), st.integers(0, 9000)), max_size=25)


def pairs(loaded):
    return set(loaded.graph.pairs().itertuples(index=False, name=None))


@settings(max_examples=50)
@given(
    rows=rows,
    separator=st.sampled_from(",;\t| "),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    dates=st.sampled_from(DATES),
    order=st.permutations(range(4)),
    habits=st.sets(st.sampled_from(["sep=", "title", "gaps", "total", "spaces", "commas"])),
)
def test_random_graphs_read_back_from_random_dialects(
    rows, separator, encoding, line_end, quoting, case, dates, order, habits
):
    assume(sum(user == "NA" for user, *_ in rows) < 2)  # more are rightly asked about, as guests
    rows = [("Zoë", "Crème brûlée", 10, 0), *rows]  # its date is the 13th, which settles the order
    pad = " " if "spaces" in habits and separator != " " else ""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    text.write(f"sep={separator}{line_end}" if "sep=" in habits else "")
    writer.writerows([["Sales export"], []] if "title" in habits else [])
    writer.writerow([case(["user_id", "item_id", "rating", "date"][at]) + pad for at in order])
    for user, item, halves, hours in rows:
        rating = str(halves / 2).replace(".", "," if "commas" in habits else ".")
        cells = [user, item, rating, (START + timedelta(hours=hours)).strftime(dates)]
        writer.writerow([pad + cells[at] + pad for at in order])
        text.write(line_end if "gaps" in habits else "")
    writer.writerows([["Total", "99", "99", "99"]] if "total" in habits else [])

    loaded = load(text.getvalue().encode(encoding), min_rating=2.5, item_separator="none")

    latest = {(user, item): halves for user, item, halves, _ in sorted(rows, key=lambda r: r[3])}
    earliest = {}
    for user, item, halves, hours in rows:
        if min(halves, latest[user, item]) >= 5:
            earliest[user, item] = min(hours, earliest.get((user, item), hours))
    assert pairs(loaded) == set(earliest)
    expected = [earliest[pair] for pair in loaded.graph.pairs().itertuples(index=False, name=None)]
    assert np.array_equal(*(np.argsort(t, kind="stable") for t in (loaded.graph.times, expected)))
    assert loaded.account.rows_read == len(rows) + ("total" in habits)


@given(st.lists(st.lists(st.integers(0, 40), max_size=6), min_size=1, max_size=12), st.booleans())
def test_random_adjacency_lists_read_back(histories, trailing_space):
    histories = [[1], [2, 3, 4], *histories]
    lines = [" ".join(map(str, [user, *items])) for user, items in enumerate(histories)]
    loaded = load("".join(line + " " * trailing_space + "\n" for line in lines))
    assert pairs(loaded) == {(str(u), str(i)) for u, items in enumerate(histories) for i in items}
    assert loaded.graph.n_users == len(histories)


@pytest.mark.parametrize(
    "text",
    [
        "a,x\na,y\nb,x\n",
        "a::x::5::1365029107\na::y::3::1365029108\nb::x::4::1365029109\n",
        "  a    x   5\n  a\ty 3 \n  b    x   4\n",
        "a;x;4,5\na;y;3,5\nb;x;1,5\n",
        'user, item, note\na, "x", "one, two"\na, "y", ""\nb, "x", "three"\n',
        'user,item,review\na,x,"two\nlines"\na,y,12" pizza\nb,x,\n',
        'user\titem\treview\na\tx\t"never closed\na\ty\tfine\nb\tx\tfine\n',
        "user,item,rating\na,x\na,y,3,,\nb,x,4\n,,\n",
        "user,item\na,x,\na,y,\nb,x,\n",
        ",user,item\n0,a,x\n1,a,y\n2,b,x\n",
        '"user" "item"\n"1" "a" "x"\n"2" "a" "y"\n"3" "b" "x"\n',
        "Exported:,2024-01-05,\nBy:,Ana,\n,,\nitem,user,qty\nx,a,1\ny,a,2\nx,b,1\n",
        "User ratings\n\nuser item rating\na x 4,5\na y 3,5\nb x 1,5\n",
        "% bip unweighted\n% 3 2 2\na x\na y\nb x\n",
        "user_id:token\titem_id:token\trating:float\na\tx\t3\na\ty\t4\nb\tx\t5\n",
        'user,item\n="a",="x"\na,y\nb,x\n',
        "user,item\na,x\nuser,item\na,y\nb,x\n",
        "user,item\na,x\nUser,ITEM\na,y\nuser_id,item_id\nb,x\n",
        '\ufeff"user","item"\na,x\n\ufeff"user","item"\na,y\nb,x\n',
        "\ufeffa,x\n\ufeffa,y\nb,x\n",
        '"user" "item"\n"2" "a" "x"\n"5" "a" "y"\n"9" "b" "x"\n',
        ",Unnamed: 0,who,item\n0,0,a,x\n1,1,a,y\n2,0,b,x\n",
        "o.product_id,o.customer_id\nx,a\ny,a\nx,b\n",
        "fk_product,fk_customer\nx,a\ny,a\nx,b\n",
        "user,item,Quantity Ordered\na,x,1\na,y,2\nb,x,1\nb,y,-1\n",
        "user,item,OrderQty\na,x,1\na,y,2\nb,x,1\nb,y,-１\n",
        "user,x,y,All\na,1,1,2\nb,1,0,1\nAll,2,1,3\n",
        '[{"user": "a", "item": "x"}]\n[{"user": "a", "item": "y"}, {"user": "b", "item": "x"}]\n',
        '{"user": "a", "history": ["x", "y"]}\n{"user": "b", "history": ["x"]}\n',
        '{"user": "a", "items": [{"sku": "x"}, {"sku": "y"}]}\n'
        '{"user": "b", "items": [{"sku": "x", "qty": 1}, {"sku": "y", "qty": -1}]}\n',
        '{"item": "x", "user": {"$oid": "a"}, "_id": {"$oid": "1"}}\n'
        '{"item": "y", "user": {"$oid": "a"}}\n{"item": "x", "user": {"$oid": "b"}}\n',
        "| user | item |\n|---|---|\n| a | x |\n| a | y |\n| b | x |\n",
        "```csv\nuser,item\na,x\na,y\nb,x\n```\n",
        '```json\n// exported today\n{"a": ["x", "y"], "b": ["x"]}\n```\n',
        "a: x, y\nb: x\n",
        "a x y\nb x\n",
        "user,items\na,x,y\nb,x\n",
        "2024-01-01,a,x\n2024-01-02,a,y\n2024-01-03,b,x\n",
        ",x,y\na,1,1\nb,1,0\n",
        "user;x;y;Total\na;4,5;x;2\nb;3;-;1\nTotal;2;1;3\n",
        "movie,a,b\nx,5,3\ny,4,\n",
    ],
)
def test_spellings_of_one_graph(text):
    assert pairs(load(text)) == {("a", "x"), ("a", "y"), ("b", "x")}


def test_a_line_with_only_a_user_adds_no_edge():
    assert pairs(load("0 1 2\n1 \n2 0\n")) == {("0", "1"), ("0", "2"), ("2", "0")}


def test_words_above_adjacency_lists_are_not_edges():
    assert pairs(load("My export\n0 1 2\n1 3\n2 0 4 5\n")) == pairs(load("0 1 2\n1 3\n2 0 4 5\n"))


def test_encoding_is_reported_and_can_be_changed():
    polish = File("a.csv", "user,item\nŁukasz,Żurek\nZoë,Żurek\n".encode("cp1250"))
    assert load(polish).choices["encoding"] == "cp1252"
    assert ("Łukasz", "Żurek") in pairs(load(polish, encoding="cp1250"))


def test_an_accent_far_down_a_large_file_decides_the_encoding():
    text = "user,item,note\n" + f"a,x,{'lorem ipsum ' * 900}\n" * 1000 + "Zoë,x,\n"
    for encoding in ("utf-8", "cp1252"):
        assert pairs(load(text.encode(encoding))) == {("a", "x"), ("Zoë", "x")}


@pytest.mark.parametrize("name", ["é", "Ã", "Zoë", "’", "郎扼", "Мизи", "✅", "ß€ñ", "Â£5"])
def test_utf8_is_never_taken_for_another_encoding(name):
    assert pairs(load(f"user,item\n1,{name}\n2,{name}\n".encode())) == {("1", name), ("2", name)}


@pytest.mark.parametrize(
    ("text", "option", "answer", "edges"),
    [
        ("user,item,date\na,x,01/02/2024\na,y,02/01/2024\n", "date_order", "day-first", 2),
        ("user,item,date\na,x,24/01/31\na,y,24/02/01\n", "date_order", "year-first", 2),
        ("user,product,sku\na,x,s\na,y,s\n", "item_column", "sku", 1),
        ("customer,member,item\na,b,x\nc,b,x\n", "user_column", "customer", 2),
        ("who,whom,item\na1,b1,x\na2,b1,x\n", "user_column", "whom", 1),
        ("0 1 2\n1 2 3\n2 3 4\n", "format", "adjacency", 6),
        ("0 1 2\n1 2 3\n2 3 4\n", "format", "table", 3),
    ],
)
def test_true_ambiguity_is_asked_about(text, option, answer, edges):
    with pytest.raises(ChoiceNeeded) as asked:
        load(text)
    assert asked.value.option == option
    assert answer in asked.value.answers
    assert load(text, **{option: answer}).graph.n_edges == edges


def test_date_order_decides_which_edge_is_newer():
    text = "user,item,date\na,x,01/02/2024\na,y,02/01/2024\n"
    assert load(text, date_order="day-first").graph.times.argmax() == 0
    assert load(text, date_order="month-first").graph.times.argmax() == 1


@pytest.mark.parametrize(
    "times",
    [
        ("31122023", "1012024", "15032024"),
        ("12312023", "01012024", "03152024"),
        ("20231231", "20240101", "20240315"),
        ("Dec-23", "Jan-24", "Feb-24"),
        ("12.2023", "01.2024", "2.2024"),
        ("1700000000000", "1710000000", "1720000000000"),
        ("1700000000", "20000000000", "1600000000000"),  # a plain counter
    ],
)
def test_times_that_do_not_sort_as_written(times):
    rows = "".join(f"a,{item},{time}\n" for item, time in enumerate(times))
    assert (np.diff(load("user,item,date\n" + rows).graph.times) > 0).all()


def test_ids_that_are_also_column_names_stay_edges():
    text = "user,item,date\nuser,date,2024-01-01\nitem,x,2024-01-02\n"
    assert pairs(load(text)) == {("user", "date"), ("item", "x")}


def test_an_item_tables_row_numbers_are_neither_ids_nor_a_feature():
    edges, items = "user,item\na,1\nb,2\n", ",code,title\n0,1,One\n1,2,Two\n2,3,Three\n"
    with pytest.raises(ChoiceNeeded, match="--items-id-column: code"):
        load(edges, items)
    table = load(edges, items, items_id_column="code").graph.item_table
    assert table.to_dict("list") == {"title": ["One", "Two"]}


@pytest.mark.parametrize(
    "items", [",title\n1,One\n2,Two\n", '{"1": {"title": "One"}, "2": {"title": "Two"}}\n']
)
def test_an_item_table_keyed_by_id(items):
    assert list(load("user,item\na,1\nb,2\n", items).graph.titles) == ["One", "Two"]


def test_a_bare_comma_never_cuts_a_title():
    edges, items = "user,item\na,1\nb,2\n", "id,title,genre\n1,One,Drama\n2,Two, The,Comedy\n"
    assert list(load(edges, items).graph.titles) == ["One", "2"]
    assert list(load(edges, "id,title\n1,One\n2,Two, The\n").graph.titles) == ["One", "Two, The"]


def test_a_comma_before_three_digits_is_asked_about():
    text = "user;item;rating\na;x;1,500\na;y;3\n"
    with pytest.raises(ChoiceNeeded, match="1,500"):
        load(text)
    assert load(text, min_rating=2, decimal="comma").graph.n_edges == 1
    assert load(text, min_rating=2, decimal="point").graph.n_edges == 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("1,10\n1,11\n2,10\n", '"column 1" as the user'),
        ("Ana,Dal\nBen,Laksa\n", "was taken as data"),
        ("who,what\nu1,i1\nu2,i1\n", "was taken as the header"),
        ("user_id,customer_id,item\na,b,x\n", '"customer_id" could be too'),
        ("user,item\nAna,x\nana,y\n", '"Ana" and "ana"'),
        ("user,item\na,9.78044E+12\n", "rounded ids"),
        ("user,item\n1,x\nNULL,y\n", '"NULL" was read as one user'),
        ('user,items\na,"[1, 2]"\na,3\nb,4\n', "If it is a list"),
        ("0,1\na,x\nb,x\n", "--header yes"),
        ("user,item\n3,a,x\n7,a,y\n", "one name short"),
        ("user,item,clicked\na,x,1\na,y,0\n", "--min-rating"),
        ("user,item,time\na,x,5\na,y,\nb,x,7\n", "and so no time"),
    ],
)
def test_guesses_are_never_silent(text, said):
    assert said in " ".join(load(text).notes)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (b"user,item\n", "no rows"),
        (b"a\nb\nc\n", "only one column"),
        (b'user,item\na,"x\nb,y\nc,z\n', "line 2 .* never closed"),
        (b'user,item\na,x\nb,"y', "line 3 .* never closed"),
        (b"<!DOCTYPE html><html>", "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\x81\0", "not text"),
        (b"\x1f\x8b\x08\0\0\0", "damaged"),
        (b"PK\x03\x04 cut short", "damaged"),
        (b"PAR1\x15 cut short", "not a Parquet"),
        (b'[{"user": "a",', "not valid JSON"),
        (b"[]", "no records"),
        (b'{"a": ["x"], "b": ["y"], "a": ["z"]}', 'key "a" twice'),
        (b"user,item\na,x\nitem,user\ny,b\n", "Line 3 .* another order"),
        (b"user,item,rating\na,x,5\nuser,rating,item\nb,4,y\n", "Line 3 .* another order"),
        (b"<?xml version='1.0'?><graphml>", "not GraphML"),
        (b"user,item\na,\n,x\n", "1: no user; 1: no item"),
    ],
)
def test_unusable_files_are_refused_with_the_cause(contents, cause):
    with pytest.raises(InputError, match=cause):
        load(File("file", contents))


PIECES = ["user", "item", "rating", "date", "a", "1", "2,5", "1/2/24", "Total", '"', "{", "[", "]"]
PIECES += [",", ",", ";", "\t", " ", "::", ":", "|", "\n", "\n", "\n", "\r", "#", "é"]


@settings(max_examples=100)
@given(st.lists(st.sampled_from(PIECES), max_size=30))
def test_any_text_gives_a_graph_or_a_message(pieces):
    try:
        loaded = load("".join(pieces).encode())
    except InputError as error:
        assert "the data" in str(error) or "--" in str(error) or "date" in str(error)
    else:
        assert loaded.graph.n_edges > 0
        assert loaded.account.rows_merged >= 0
