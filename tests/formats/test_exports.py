import io
import os
import zipfile

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

from explorer.errors import InputError
from explorer.formats import exports
from explorer.formats.exports import table_bytes, write_table

TEXTS = ["007", "1e5", "-5", "=1+1", "{=A1}", "+x", "@a", "http://127.0.0.1:1/x", "é"]
TABLE = pd.DataFrame({"=item": TEXTS, "score": -0.5})


def test_csv_keeps_ids_and_holds_no_formula():
    lines = table_bytes(TABLE).decode("utf-8-sig").splitlines()
    safe = ["007", "1e5", "-5", "'=1+1", "{=A1}", "'+x", "'@a", "http://127.0.0.1:1/x", "é"]
    assert lines == ["'=item,score", *(f"{text},-0.5" for text in safe)]


def test_a_workbook_holds_text_as_text():
    contents = table_bytes(TABLE, "xlsx")
    sheet = zipfile.ZipFile(io.BytesIO(contents)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(contents))
    cells = workbook.get_sheet_by_index(0, load_merged_cells=False).to_python()
    assert cells == [["=item", "score"], *([text, -0.5] for text in TEXTS)]


def test_the_suffix_picks_the_format(tmp_path):
    write_table(TABLE, tmp_path / "new" / "a.PARQUET")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "new" / "a.PARQUET"), TABLE)
    with pytest.raises(InputError, match="pdf"):
        write_table(TABLE, tmp_path / "a.pdf")


def test_a_table_too_long_for_a_sheet_is_refused(monkeypatch):
    monkeypatch.setattr(exports, "MOST_SHEET_ROWS", 3)
    with pytest.raises(InputError, match="CSV or Parquet"):
        table_bytes(TABLE, "xlsx")


def test_a_full_disk_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (tmp_path / "a.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_table(TABLE, tmp_path / "a.csv")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]
