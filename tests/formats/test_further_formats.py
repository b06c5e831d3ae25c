"""Compressed, columnar, matrix and graph files give the same edges as a plain table."""

import bz2
import io
import lzma
import zipfile
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet
from scipy import sparse

from explorer.datasets.load import load
from explorer.errors import InputError
from explorer.formats.exports import write_partitions
from tests.formats.test_real_exports import PAIRS, by_pair, pairs


def arrow_bytes(write, **columns):
    contents = io.BytesIO()
    write(pa.table(columns), contents)
    return contents.getvalue()


def test_further_formats(tmp_path):
    text, (users, items) = by_pair("user,item", "{u},{i}").encode(), zip(*PAIRS, strict=True)
    frame = pd.DataFrame({"user": users, "item": items})
    write_partitions([(0, frame[:3]), (1, frame[3:])], tmp_path / "ours")
    frame.to_parquet(tmp_path / "hive", partition_cols=["user"])
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("a.csv", by_pair("Invoice,Customer", "{n},{u}"))
        archive.writestr("b.csv", by_pair("SKU;Invoice", "{i};{n}"))
    for source in (
        bz2.compress(text),
        lzma.compress(text),
        arrow_bytes(feather.write_feather, user=users, item=items),
        tmp_path / "ours",
        tmp_path / "hive",
        packed.getvalue(),
    ):
        assert pairs(load(source)) == set(PAIRS)
        if isinstance(source, bytes):
            with pytest.raises(InputError):
                load(source[:-9])


def test_damaged_matrices_are_refused():
    matrix, contents = sparse.csr_array(np.eye(3)), io.BytesIO()
    matrix.indptr[1] = 10**6
    sparse.save_npz(contents, matrix)
    head = b"%%MatrixMarket matrix coordinate real general\n"
    for source in (contents.getvalue(), head + b"2 2 2\n1 1 1\n", head + b"2 2 1\n1 9 1\n"):
        with pytest.raises(InputError, match="that can be read"):
            load(source)
    with pytest.raises(InputError, match="limit"):
        load(head + b"9000000000 2 1\n1 1 1\n")


@pytest.mark.parametrize("write", [parquet.write_table, feather.write_feather])
def test_nested_and_decimal_ids(write):
    structs = {"user": [{"id": u} for u, _ in PAIRS], "item": [{"id": i} for _, i in PAIRS]}
    assert pairs(load(arrow_bytes(write, **structs))) == set(PAIRS)
    large = [2**60 + 1, None, 2**60 + 2]
    lists = arrow_bytes(write, user=["a"], items=[large])
    assert pairs(load(lists)) == {("a", str(large[0])), ("a", str(large[2]))}
    decimals = pa.array([Decimal(0), Decimal(100), Decimal(10**20 + 1)], pa.decimal128(38, 9))
    graph = load(arrow_bytes(write, user=decimals, item=["x"] * 3)).graph
    assert list(graph.user_ids) == ["0", "100", str(10**20 + 1)]


def test_graphml_with_a_comment_and_defaults():
    graph = load(
        """<!-- drawn by hand --><graphml xmlns="http://graphml.graphdrawing.org/xmlns">
        <key id="b" for="node" attr.name="bipartite" attr.type="int"><default>1</default></key>
        <key id="r" for="edge" attr.name="rating" attr.type="int"><default>4</default></key>
        <graph edgedefault="undirected"><node id="x"/><node id="a"><data key="b">0</data></node>
        <edge source="x" target="a"/></graph></graphml>"""
    ).graph
    assert (graph.pairs().values.tolist(), list(graph.ratings)) == ([["a", "x"]], [4])
