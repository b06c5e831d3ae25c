"""No command writes over what it reads, or finds out too late that it cannot write."""

import io
import os
import subprocess
import sys

import pytest

from explorer.cli import main


@pytest.fixture
def folder(command, tmp_path, monkeypatch):
    """The working and home folder, with data and a run that was trained on it."""
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    (tmp_path / "data.csv").write_text("user,item\na,郎\na,y\nb,y\nb,z\n", encoding="utf-8")
    (tmp_path / "items.csv").write_text("item,title\ny,Why\n")
    command("train", "data.csv", "--items", "items.csv", "--model", "popularity", "--out", "run")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("inspect ~/data.csv --edges data.csv", "the data itself"),
        ("inspect data.csv --edges a.csv --dropped ./a.csv", "Two results"),
        ("inspect data.csv --items ~nobody.csv", "Cannot read"),
        ("recommend run --out data.csv", "the data itself"),
        ("recommend run --out items.csv", "the data itself"),
        ("export run --projector run/run.json", "the data itself"),
        ("export run --embeddings a.csv --projector a.csv", "Two results"),
        ("train absent.csv --out data.csv/run", "data.csv is not a folder"),
        ("compare absent.csv --out data.csv/report.html", "data.csv is not a folder"),
        pytest.param(f"inspect data.csv --edges {'x' * 300}.csv", "xxx.csv", id="long name"),
    ],
)
def test_a_refused_output_changes_nothing(command, folder, words, cause):
    before = contents(folder)
    status, output, errors = command(*words.split())
    assert (status, output) == (2, "") and cause in errors
    assert contents(folder) == before


def test_new_items_are_not_replaced_by_their_neighbours(command, folder):
    (folder / "new.csv").write_text("item,title\nn,New\n")
    errors = command("recommend", "run", "--new-items", "new.csv", "--out", "new.csv")[2]
    assert "the data itself" in errors


def test_a_read_only_place_is_refused_before_the_data_is_read(command, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # permissions do not bind root
    status, _, errors = command("train", "absent.csv", "--out", "run")
    assert status == 2 and "read-only" in errors


def test_a_tilde_is_the_home_folder(command, folder):
    assert command("recommend", "~/run", "--out=~/lists.csv")[0] == 0
    assert (folder / "lists.csv").exists()


def test_redirected_output_is_utf8(folder, monkeypatch):
    written = io.BytesIO()
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="0"):
        patch.setattr(sys, "stdout", stream := io.TextIOWrapper(written, encoding="cp1252"))
        main(["recommend", "run"])
    stream.flush()
    assert "b,1,郎" in written.getvalue().decode()


@pytest.mark.skipif(sys.platform == "win32", reason="a closed pipe is another error there")
def test_a_closed_pipe_ends_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    words = [sys.executable, "-m", "explorer", "inspect", "chain"]
    buffered = os.environ | {"PYTHONUNBUFFERED": ""}
    ended = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE, env=buffered, check=False)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (1, b"")
