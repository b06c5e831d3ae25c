import pytest

from explorer.formats.id_lists import read_lists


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
    lists = read_lists(text).groupby("user")["item"].agg("".join)
    assert lists.to_dict() == {"a": "xy", "b": "y"}
