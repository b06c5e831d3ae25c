"""Typed in a terminal, with the output sent to a file, every command writes all of it there."""

import io
import json
import os
import stat
import sys

import pytest

from explorer.cli import COMMANDS, main

CALLS = {
    "inspect": ["noise", "--json"],
    "train": ["noise", "--set", "steps=2", "--out", "other", "--json"],
    "compare": ["noise", "--set", "steps=2", "--seeds", "1", "--json"],
    "recommend": ["run"],
    "similar": ["run"],
    "explain": ["run", "--user", "Ana", "--item", "Laksa", "--json"],
    "export": ["run", "--embeddings", "vectors.csv"],
    "runs": ["--json"],
    "simulate": ["supper-club", "--rounds", "1", "--json"],
}


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_every_command_is_tried():
    assert {*CALLS, "app"} == {*COMMANDS}


@pytest.mark.parametrize(
    "words",
    [*([name, *CALLS[name]] for name in CALLS), ["recommend", "run", "--json"]],
    ids=" ".join,
)
def test_a_progress_bar_takes_nothing_from_the_output(words, command, monkeypatch):
    assert command("train", "supper-club", "--set", "steps=2", "--out", "run")[0] == 0
    status, expected, errors = command(*words)
    assert status == 0, errors
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", Terminal())
    found = command(*words)[1]
    if "--json" in words:  # times and ids differ
        assert len(json.loads(found)) == len(json.loads(expected))
    else:
        assert found == expected


@pytest.mark.parametrize("is_terminal", [True, False])
def test_any_name_can_be_printed_in_any_code_page(is_terminal, monkeypatch, tmp_path):
    class Device(io.BytesIO):
        def isatty(self):
            return is_terminal  # as Windows says of NUL

    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, io.TextIOWrapper(Device(), "cp1252"))
    (tmp_path / "寿司.csv").write_text("user,寿司\na,x\nb,y\n", "utf-8")
    for file, status, stream in (("寿司.csv", 0, sys.stdout), ("寿司2.csv", 2, sys.stderr)):
        with pytest.raises(SystemExit) as ending:
            main(["inspect", str(tmp_path / file), "--item-column", "寿司"])
        assert ending.value.code == status
        assert is_terminal or "寿司".encode() in stream.buffer.getvalue()


@pytest.mark.skipif(os.name == "nt", reason="Windows keeps a user's folders private by itself")
def test_a_saved_run_is_for_its_own_account_alone(command, tmp_path):
    (tmp_path / "existing").mkdir()
    for folder in ("new", "existing"):
        command("train", "supper-club", "--set", "steps=2", "--out", folder)
        assert {stat.S_IMODE(each.stat().st_mode) for each in (tmp_path / folder).iterdir()} == {
            0o600
        }
    assert stat.S_IMODE((tmp_path / "new").stat().st_mode) == 0o700
