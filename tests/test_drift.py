"""The command that reruns the docs' accuracy figures."""

import re
import shutil

import pytest

from benchmarks import drift


@pytest.mark.parametrize(
    "written, results, expected",
    [
        (".1425", [0.1434], 0),
        (".1425", [0.1400], -1),
        (".1425", [0.1400, 0.1380, 0.1410], 0),
        (".1425", [0.1500, 0.1510, 0.1490], 1),
        ("0.098", [0.0994], 0),
        ("80%", [0.796], 0),
        ("80%", [0.70, 0.71, 0.72], -1),
    ],
)
def test_a_figure_has_drifted_only_beyond_the_seeds_spread(written, results, expected):
    assert drift.drift(written, results) == expected


def test_a_wrong_figure_in_the_docs_is_flagged(tmp_path, monkeypatch, capsys):
    asked = ["defaults: Popularity: Recipes"]
    assert drift.main(asked) == 0
    monkeypatch.setattr(drift, "DOCS", shutil.copytree(drift.DOCS, tmp_path / "docs"))
    page = drift.DOCS / "benchmarks.md"
    row = r"(\| Popularity \| [\d.]+ \| [\d.]+ \|) [\d.]+"
    page.write_text(re.sub(row, r"\1 0.900", page.read_text("utf-8")), "utf-8")
    assert drift.main(asked) == 1
    assert "DRIFTED down" in capsys.readouterr().out


def test_the_readmes_own_figures_are_among_those_that_are_rerun():
    rerun = {float(each.strip("%")) for figure in drift.figures() for each in figure.written}
    readme = (drift.DOCS.parent / "README.md").read_text("utf-8")
    results = " ".join(re.findall(r"^\|.*\|(.*)\|$", readme, re.M))
    shown = {float(each) for each in re.findall(r"(?<!\d)\.\d{4}", results)}
    assert shown and shown <= rerun
