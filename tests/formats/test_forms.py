"""Workbooks, Parquet, JSON, GraphML, archives and Python objects."""

import gzip
import io
import json
import zipfile

import networkx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from explorer.datasets.load import File, load
from explorer.errors import InputError
from explorer.formats.options import ChoiceNeeded

ROWS = pd.DataFrame(
    {
        "Customer ID": [17850.0, 17850.0, None, 12.0],
        "Product": ["007", "7", "7", "007"],
        "Product name": ["Dal", "Laksa", "Laksa", "Dal"],
        "Ordered at": pd.to_datetime(["2024-03-02", "2024-03-01", "2024-03-04", "2024-03-03"]),
    }
)
TEXT_ROWS = ROWS.astype({"Customer ID": "Int64"})
CSV = TEXT_ROWS.to_csv(index=False).encode()


def workbook(**sheets):
    contents = io.BytesIO()
    with pd.ExcelWriter(contents, engine="xlsxwriter") as writer:
        for name, rows in sheets.items():
            rows.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
            writer.sheets[name].write("A1", "Orders, March")
    return contents.getvalue()


def archive(files):
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w", zipfile.ZIP_DEFLATED) as packed:
        for name, data in files.items():
            packed.writestr(name, data)
    return contents.getvalue()


def as_json(orient, **more):
    return TEXT_ROWS.to_json(orient=orient, date_format="iso", **more).encode()


FORMS = {
    "csv": lambda: CSV,
    "xlsx": lambda: workbook(Notes=pd.DataFrame({"a": [1], "b": [2]}), Orders=ROWS),
    "parquet": lambda: ROWS.to_parquet(),
    "records": lambda: as_json("records"),
    "lines": lambda: as_json("records", lines=True),
    "columns": lambda: as_json("columns"),
    "index": lambda: as_json("index"),
    "split": lambda: as_json("split"),
    "table": lambda: as_json("table", index=False),
}
WRAPPINGS = {
    "plain": lambda data: data,
    "gzip": gzip.compress,
    "zip": lambda data: archive({"export/a": data, "__MACOSX/._a": b"", "README.txt": b"Hello"}),
}


def check(loaded):
    graph = loaded.graph
    assert graph.pairs().values.tolist() == [["12", "007"], ["17850", "7"], ["17850", "007"]]
    assert graph.times.argsort().tolist() == [1, 2, 0]
    assert list(graph.titles) == ["Laksa", "Dal"]
    assert loaded.account.rows_dropped == {"no user": 1}


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_graph(form, wrapping):
    check(load(File("no suffix", WRAPPINGS[wrapping](FORMS[form]()))))


@pytest.mark.parametrize("frame", [ROWS, ROWS.set_index("Customer ID"), ROWS.astype("category")])
def test_data_frames(frame):
    check(load(frame))


def test_long_whole_numbers_keep_their_digits_beside_gaps():
    ids = [1234567890123456788, 1234567890123456789, None]
    rows = pd.DataFrame({"user": "a", "item": pd.array(ids, "Int64")})
    for source in (rows.to_parquet(), json.dumps([{"user": "a", "item": i} for i in ids]).encode()):
        assert list(load(source).graph.item_ids) == [str(i) for i in ids[:2]]


@pytest.mark.parametrize(
    "content",
    [
        {"a": ["x", "y"], "b": ["x"]},
        {"a": {"x": 5, "y": 3}, "b": {"x": 1}},
        {"a": [{"item": "x"}, {"item": "y"}], "b": [{"item": "x"}]},
        [["a", "x"], ["a", "y"], ["b", "x"]],
        [{"user": "a", "items": ["x", "y"]}, {"user": "b", "items": ["x"]}],
        [{"user": {"id": u}, "item": {"id": i}} for u, i in ("ax", "ay", "bx")],
        {"user": ["a", "a", "b"], "item": ["x", "y", "x"]},
    ],
)
def test_json_shapes(content):
    pairs = load(json.dumps(content).encode()).graph.pairs()
    assert pairs.values.tolist() == [["a", "x"], ["a", "y"], ["b", "x"]]


def test_matrices_keep_their_empty_rows_and_columns():
    cells = np.array([[0, 5, 0, 0], [0, 0, 0, 0], [2, 4, 0, 1]])
    labelled = pd.DataFrame(cells, list("abc"), list("wxyz"))
    for source in (sparse.csr_matrix(cells), sparse.coo_array(cells), labelled, labelled.to_csv()):
        assert np.array_equal(load(source).graph.matrix.toarray(), cells > 0)
        assert load(source, min_rating=4).graph.n_edges == 2


def test_a_pivot_table_with_numbers_as_ids():
    ratings = pd.DataFrame({"userId": [1, 1, 2], "movieId": [10, 20, 30], "rating": [4, 5, 3]})
    pivot = ratings.pivot(index="userId", columns="movieId", values="rating")
    for source in (pivot, pivot.to_csv(), workbook(Sheet=pivot.reset_index())):
        assert load(source).graph.digest == load(ratings).graph.digest


def test_a_merged_cell_counts_for_each_of_its_rows():
    rows = pd.DataFrame({"user": list("aab"), "item": list("xyx"), "rating": 5})
    contents = io.BytesIO()
    rows.set_index(["user", "item"]).to_excel(contents, engine="xlsxwriter", merge_cells=True)
    assert load(contents.getvalue()).graph.digest == load(rows).graph.digest


def test_networks_by_attribute_and_without_one():
    marked = networkx.davis_southern_women_graph()
    graph = load(marked).graph
    assert (graph.n_users, graph.n_items, graph.n_edges) == (18, 14, 89)
    marked.add_edge("E1", "E2")
    assert load(marked).account.rows_dropped == {"joins two users or two items": 1}
    bare = load(networkx.Graph([("a", "x"), ("b", "x"), ("c", "y")]))
    assert list(bare.graph.user_ids) == ["a", "b", "c"]
    assert "does not say which nodes are users" in bare.notes[0]
    with pytest.raises(InputError, match="two sides"):
        load(networkx.cycle_graph(3))


def test_several_sheets_or_files_are_asked_about():
    for contents in (workbook(A=ROWS[:1], B=ROWS), archive({"A": b"user,item\na,x", "B": CSV})):
        with pytest.raises(ChoiceNeeded, match="A, B"):
            load(contents)
        check(load(contents, sheet="B"))


def test_a_zip_laid_out_like_movielens_100k():
    flags = ["0"] * 19
    flags[3] = flags[5] = "1"
    files = {
        "ml-100k/u.data": b"1\t2\t3\t881250949\n1\t1\t4\t881250950\n2\t1\t4\t881250951\n",
        "ml-100k/u1.base": b"1\t2\t3\t881250949\n",
        "ml-100k/u.item": "".join(
            f"{item}|{title}|01-Jan-1995||x|{'|'.join(flags)}\n"
            for item, title in ((1, "Café, Le (1995)"), (2, "Other (1990)"))
        ).encode("latin-1"),
    }
    graph = load(archive(files)).graph
    assert list(graph.titles) == ["Café, Le (1995)", "Other (1990)"]
    assert list(graph.categories) == ["Animation"] * 2
    assert graph.times is not None


def test_a_zip_with_a_folder_of_samples():
    files = {"ratings.csv": b"user_id,book_id\n1,1\n2,1\n", "books.csv": b"book_id,title\n1,Emma\n"}
    files |= {"samples/ratings.csv": b"user_id,book_id\n1,1\n", "to_read.csv": b"user_id,book_id\n"}
    graph = load(archive(files)).graph
    assert (graph.n_edges, list(graph.titles)) == (2, ["Emma"])
