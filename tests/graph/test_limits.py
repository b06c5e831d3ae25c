import gzip
import io
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
import xlsxwriter

from explorer.datasets.load import load
from explorer.errors import InputError
from explorer.graph import limits
from explorer.graph.generator import generate

ROWS = pd.DataFrame({"user": range(100), "item": "x"})
FORMS = {
    "csv": ROWS.to_csv(index=False).encode(),
    "parquet": ROWS.to_parquet(),
    "json": ROWS.to_json(orient="records").encode(),
    "adjacency": b"0 1\n1 " + b"7 " * 100,
}
CAPPED = """
import resource, sys, psutil
from explorer.datasets.load import load
cap = psutil.Process().memory_info().vms + 2**29
resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for path in sys.argv[1:]:
    try:
        load(path)
    except ValueError as refusal:
        print(refusal)
"""


@pytest.mark.parametrize("form", FORMS)
def test_too_many_rows(monkeypatch, form):
    monkeypatch.setattr(limits, "MOST_ROWS", 50)
    with pytest.raises(InputError, match="more than 50 rows"):
        load(FORMS[form])


def test_exactly_the_most_rows_are_accepted(monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 100)
    assert load(gzip.compress(FORMS["csv"])).graph.n_edges == 100


def test_too_large_once_unpacked(monkeypatch):
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 400)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", FORMS["csv"])
    for contents in (packed.getvalue(), gzip.compress(FORMS["csv"])):
        with pytest.raises(InputError, match="GB, which is the limit"):
            load(contents)


@pytest.mark.parametrize("form", FORMS)
def test_work_that_would_not_fit_is_refused_with_what_to_lower(monkeypatch, form):
    monkeypatch.setattr(limits, "free_memory", lambda: 5000)
    with pytest.raises(InputError, match=r"of memory.*a sample of the users"):
        load(FORMS[form])


def test_a_generated_graph_past_the_limit_is_refused():
    with pytest.raises(InputError, match="the density"):
        generate(10**6, 10**6, 0.5)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on address space")
def test_the_real_limits_hold_under_a_cap_on_memory_and_time(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as sparse_file:
        sparse_file.truncate(5 * 2**30)
    (tmp_path / "long.gz").write_bytes(gzip.compress(b"a,x\n" * 10**6) * 60)
    (tmp_path / "wide.gz").write_bytes(gzip.compress(b"a" * 2**22) * 100)
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row("A1", ["user", "item"])
        sheet.write("XFD1048576", "stray")
    paths = [tmp_path / name for name in ("huge.csv", "long.gz", "wide.gz", "stray.xlsx")]
    said = subprocess.check_output([sys.executable, "-c", CAPPED, *paths], text=True).splitlines()
    causes = ["more than 4 GB", "more than 50,000,000 rows", "GB of memory", "stray cells"]
    assert all(cause in line for cause, line in zip(causes, said, strict=True)), said


def test_very_wide_and_very_deep_files_are_refused():
    wide = ",".join(f"c{n}" for n in range(20_000)) + "\n" + ("1," * 19_999 + "1\n") * 5
    with pytest.raises(InputError, match="20,000 columns, and the limit is 16,384"):
        load(wide)
    nested = '<node id="a" yfiles.foldertype="group"><graph>' * 5000 + "</graph></node>" * 5000
    graphml = f'<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph>{nested}</graph>'
    for text in (graphml + "</graphml>\n", "[" * 10**6 + "]" * 10**6 + "\n"):
        with pytest.raises(InputError, match="nested more than 100 levels"):
            load(text)
    with pytest.raises(InputError):  # Python 3.15 parses this depth, and finds no table in it
        load("[" * 5000 + "]" * 5000 + "\n")


def test_entries_in_json_count_as_rows(monkeypatch):
    monkeypatch.setattr(limits, "MOST_ROWS", 10)
    for text in (str(list(range(20))), f'{{"a": {list(range(20))}}}', str([[1, 2]] * 20)):
        with pytest.raises(InputError, match="more than 10 rows"):
            load(text + "\n")
