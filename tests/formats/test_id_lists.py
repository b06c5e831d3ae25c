import pandas as pd
import pytest

from explorer.formats.id_lists import read_ids, read_lists


@pytest.mark.parametrize(
    "text",
    [
        "CustomerID,StockCode,Position\na,y,2\na,x,1\nb,y,1\n",
        "Kunde;Artikel;Score\na;y;0,25\na;x;1,5\nb;y;0,5\n",
        "user,recommendation,sales rank,score\na,y,1,0.2\na,x,2,0.9\nb,y,1,0.5\n",
        "Customer,Item 1,Item 2\na,x,y\nb,y,\n",
    ],
)
def test_lists_are_read_under_a_shops_own_names(text):
    lists = read_lists(text)[""].groupby("user")["item"].agg("".join)
    assert lists.to_dict() == {"a": "xy", "b": "y"}


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("POST\n007\n", ["POST", "007"]),
        ("StockCode\r\nPOST\r\n007", ["POST", "007"]),
        ("Mug, blue\nMug, red\n", ["Mug, blue", "Mug, red"]),
        ('Why,StockCode\npostage,POST\n"a fee, too","007"\n', ["POST", "007"]),
        ("POST;postage\n007;12\n", ["POST", "007"]),
        ("", []),
    ],
)
def test_ids_come_one_a_line_or_in_a_table(text, ids, tmp_path):
    (tmp_path / "ids.csv").write_text(text)
    assert read_ids(tmp_path / "ids.csv", pd.Index(["POST", "007", "Mug, blue"])) == ids


@pytest.mark.parametrize("header", [True, False])
def test_ids_come_in_a_sheet_of_one_column(header, tmp_path):
    ids = ["POST", "007"]
    pd.DataFrame({"SKU": ids}).to_excel(tmp_path / "ids.xlsx", index=False, header=header)
    assert read_ids(tmp_path / "ids.xlsx", pd.Index(ids)) == ids
