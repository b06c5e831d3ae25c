"""The rules from rows to edges, item tables, test files, and the real data sets."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from explorer.datasets.load import load, load_test
from explorer.errors import InputError

SHOP = """\
customer,sku,quantity,stars,date
a,x,1,5,2024-03-01
a,x,2,4,2024-01-01
a,y,"1,200.0",4,2024-02-01
,y,1,5,2024-02-01

b,,1,5,2024-02-01
b,x,(3),5,2024-02-01
b,y,0,5,2024-02-01
c,x,1,2,2024-02-01
c,y,1,,2024-02-01
c,z,1,5,2024-02-01,surplus
Total,,1204,,
"""


def test_every_row_is_accounted_for():
    loaded = load(SHOP, min_rating=3)
    account = loaded.account
    assert (account.rows_read, account.edges, account.rows_merged) == (11, 2, 1)
    assert dict(zip(account.dropped["row"], account.dropped["why dropped"], strict=True)) == {
        5: "no user",
        7: "no item",
        8: "a return (quantity 0 or less)",
        9: "a return (quantity 0 or less)",
        10: "rated below 3",
        11: "no rating",
        12: "more fields than the other rows",
        13: "a totals row",
    }
    assert list(loaded.graph.user_ids) == ["a"]
    assert loaded.graph.times[0] < loaded.graph.times[1]  # the repeat's earlier time


def test_columns_are_chosen_by_name_or_position():
    loaded = load(SHOP, user_column="SKU", item_column="1", quantity_column="none")
    assert list(loaded.graph.user_ids) == ["x", "y"]
    assert loaded.graph.n_edges == 6


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"user_column": "buyer"}, 'no column "buyer". Its columns are: customer, sku'),
        ({"user_column": "sku", "item_column": "2"}, "both the user and the item"),
        ({"min_rating": 3, "rating_column": "none"}, "needs a rating column"),
        ({"min_rating": 6}, "rated below 6"),
        ({"min_degree": 9}, "under 9 edges"),
        ({"time_column": "sku", "item_column": "stars"}, "no readable time"),
        ({"format": "yaml"}, "Unknown format"),
        ({"encoding": "klingon"}, "Unknown encoding"),
    ],
)
def test_bad_choices_name_their_cause(choices, cause):
    with pytest.raises(InputError, match=cause):
        load(SHOP, **choices)


def test_a_missing_file_lists_the_known_names(tmp_path):
    with pytest.raises(InputError, match=r"no file \"recipe\".*recipes.*gowalla"):
        load("recipe")
    with pytest.raises(InputError, match="Cannot read"):
        load(tmp_path)


def test_a_date_and_a_clock_in_two_columns():
    text = "user,item,date,time\na,x,2024-01-01,18:00\na,y,2024-01-01,9:30\n"
    assert load(text).graph.times.argmax() == 0


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=40), st.integers(2, 3))
def test_the_degree_filter_leaves_the_k_core(rows, fewest):
    rows = rows + [(user, item) for user in (7, 8, 9) for item in (7, 8, 9)]
    core = set(rows)
    for _ in rows:
        users, items = Counter(u for u, _ in core), Counter(i for _, i in core)
        core = {(u, i) for u, i in core if min(users[u], items[i]) >= fewest}
    loaded = load(pd.DataFrame(rows, columns=["user", "item"]), min_degree=fewest)
    assert set(map(tuple, loaded.graph.pairs().astype(int).values)) == core
    assert len(loaded.account.dropped) == sum(row not in core for row in rows)


def test_ids_are_text_and_each_keeps_its_title():
    ids = ["007", "7", "NA", "1e5", "1234567890123456788", "1234567890123456789"]
    rows = "user,item\n" + "".join(f"7,{item}\n" for item in ids)
    graph = load(rows, "item,title\n" + "".join(f"{item},Film {item}\n" for item in ids)).graph
    assert dict(zip(graph.item_ids, graph.titles, strict=True)) == {i: f"Film {i}" for i in ids}


def test_row_order_changes_nothing():
    rows = pd.DataFrame({"user": list("abcab"), "item": list("xxxyy"), "title": list("PQQRS")})
    assert load(rows).graph.digest == load(rows[::-1]).graph.digest
    assert list(load(rows).graph.titles) == ["Q", "R"]  # the commonest, then the first by alphabet


@pytest.mark.parametrize(
    "items",
    [
        "title;genres;sku;price\nDal;Hot|Soup;1;1.200,5\nPie;Sweet;2;3\nTea;;9;\n",
        "item_id:token\tmovie_title:token_seq\tclass:token_seq\tprice:float\n"
        "1\tDal\tHot Soup\t1200.5\n2\tPie\tSweet\t3\n",
        b'[{"id": 1, "name": "Dal", "genres": ["Hot", "Soup"], "price": 1200.5},'
        b' {"id": 2, "name": "Pie", "genres": ["Sweet"], "price": 3}]',
    ],
)
def test_item_tables(items):
    loaded = load("user,item\na,1\na,2\nb,3\n", items)
    assert list(loaded.graph.titles) == ["Dal", "Pie", "3"]
    assert list(loaded.graph.categories) == ["Hot", "Sweet", "Other"]
    np.testing.assert_equal(loaded.graph.item_table["price"].to_numpy(), [1200.5, 3, np.nan])
    assert '2 of the 3 items: 1 is "Dal"' in loaded.notes[-1]


def test_an_item_table_for_other_items_is_refused():
    with pytest.raises(InputError, match=r'"p", "q"\) is one of the graph.s items \("x"'):
        load("user,item\na,x\n", "item,title\np,Dal\nq,Pie\n")


def test_a_test_file_follows_the_options_but_not_the_degree_filter():
    rows = "who,what,rating\n" + "".join(f"{u},{i},5\n" for u in "ab" for i in "xy")
    data = load(rows, user_column="what", item_column="who", min_rating=4, min_degree=2)
    assert load_test("who,what,rating\nc,x,5\nd,x,1\n", data).pairs().values.tolist() == [
        ["x", "c"]
    ]
    assert load_test("who,what\nc,x\nd,x\n", data).n_edges == 2


def test_a_test_file_of_equally_long_lists_is_read_like_its_data():
    assert load_test("0,7,8\n1,8,9\n", load("0,1\n1,1,2,3\n")).n_edges == 4
    assert load_test("user,item\n0,7\n", load("0 1\n1 1 2 3\n")).n_edges == 1


@pytest.mark.parametrize(
    ("data", "items", "sizes", "first_title"),
    [
        ("gowalla/train.txt", None, (29_858, 40_981, 810_128), None),
        ("yelp2018/train.txt", None, (31_668, 38_048, 1_237_259), None),
        ("books/interactions.csv", "items.csv", (2_647, 3_004, 157_406), "The Hunger Games"),
        ("goodbooks-10k/ratings.csv", "books.csv", (2_672, 9_990, 298_176), "The Hunger Games"),
        ("ml-latest-small/ratings.csv", "movies.csv", (610, 9_724, 100_836), "Toy Story"),
        ("movietweetings/ratings.dat", "movies.dat", (16_554, 10_506, 100_000), "Fantômas"),
        ("online-retail/online_retail.csv.gz", None, (4_326, 3_649, 265_220), "INFLATABLE"),
    ],
)
def test_real_data_loads_with_no_option(real_data, data, items, sizes, first_title):
    path = real_data / data
    loaded = load(path, items and path.with_name(items))
    assert (loaded.graph.n_users, loaded.graph.n_items, loaded.graph.n_edges) == sizes
    if first_title:
        assert loaded.titled_items == sizes[1]
        assert loaded.graph.titles[0].startswith(first_title)
    else:
        assert load_test(path.with_name("test.txt"), loaded).n_edges in (217_242, 324_147)
    if "retail" in data:
        assert (loaded.account.rows_read, loaded.account.rows_merged) == (541_909, 129_542)
        assert list(loaded.account.rows_dropped.values()) == [135_080, 8_905, 3_162]
