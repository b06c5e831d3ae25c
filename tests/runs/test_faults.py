"""Large requests, interruptions, and processes that are killed or get in each other's way."""

import json
import shlex
import subprocess
import sys
from threading import Event

import numpy as np
import pandas as pd
import psutil
import pytest
import torch

from explorer.errors import InputError, Note, Stopped
from explorer.formats.exports import write_file
from explorer.graph import limits
from explorer.graph.examples import example
from explorer.recommenders.builtin import ease
from explorer.runs import serving
from explorer.runs.make import train
from explorer.runs.storage import open_run, save_run
from explorer.shell import command_line
from explorer.training import metrics

HOLD = """import sys
from pathlib import Path
from explorer.formats.drafts import claiming, draft_in
with claiming(folder := Path(sys.argv[1])), draft_in(folder.parent) as draft:
    draft.write_text("every edge")
    print(flush=True)
    input()
"""


@pytest.fixture(scope="module")
def run():
    return train(example("noise"), steps=3, refit=False)


def test_a_folder_has_one_writer_and_a_killed_one_leaves_nothing(run, command, tmp_path):
    words, pipe = [sys.executable, "-c", HOLD, tmp_path / "run"], subprocess.PIPE
    root = {"cwd": sys.modules["explorer"].__path__[0] + "/.."}
    with subprocess.Popen(words, stdin=pipe, stdout=pipe, **root) as other:
        other.stdout.readline()
        status, _, errors = command("train", "chain", "--out", "run")
        assert status == 2 and "Another command is writing" in errors
        write_file(b"", tmp_path / "lists.csv")
        assert len(list(tmp_path.glob(".*"))) == 3  # those of a live process stay
        other.kill()
    save_run(run, tmp_path / "run")
    assert not list(tmp_path.rglob(".*"))
    assert "replaced the earlier" in command("train", "chain", "--out", "run")[2]


def test_an_opened_run_does_not_hold_its_file(run, tmp_path):
    opened = open_run(folder := save_run(run, tmp_path / "run"))
    if sys.platform == "linux":
        assert not [m for m in psutil.Process().memory_maps() if str(folder) in m.path]
    next(folder.glob("tensors*")).write_bytes(b"")
    pd.testing.assert_frame_equal(serving.recommend(opened), serving.recommend(run))


def test_lists_in_pieces_are_the_lists_in_one(run, command, tmp_path, monkeypatch):
    save_run(run, tmp_path / "run")
    whole = serving.recommend(run, top=7)
    monkeypatch.setattr(serving, "_ROWS_AT_ONCE", 100)
    asked = ("recommend", "run", "--top", 7)
    for name, read in (("a.csv", pd.read_csv), ("a.parquet", pd.read_parquet)):
        assert f"Wrote {len(whole):,} " in command(*asked, "--out", name)[2]
        found = read(tmp_path / name)
        assert found[["user", "rank", "item"]].equals(whole[["user", "rank", "item"]])
        np.testing.assert_allclose(found["score"], whole["score"], rtol=1e-4)
    assert command(*asked)[1] == (tmp_path / "a.csv").read_text()
    assert len(json.loads(command(*asked, "--json")[1])["recommendations"]) == len(whole)

    monkeypatch.setattr(serving, "_rank", pytest.fail)  # these are refused before any ranking
    monkeypatch.setattr("explorer.formats.exports.MOST_SHEET_ROWS", 50)
    assert "A sheet holds 50 rows" in command(*asked, "--out", "a.xlsx")[2]
    assert 'not as ".txt"' in command(*asked, "--out", "a.txt")[2]
    monkeypatch.setattr(limits, "free_memory", lambda: 1000)
    with pytest.raises(InputError, match="in pieces"):
        serving.recommend(run)


def test_a_large_test_is_sampled_with_a_margin(monkeypatch):
    monkeypatch.setattr(metrics, "MOST_SCORES", 1000)
    monkeypatch.setattr(metrics, "SAMPLED_TEST_USERS", 500)
    graph = example("recipes")
    sampled, whole = (train(graph, "popularity", score_all=each).record for each in (False, True))
    assert sampled.test["scored_users"] == 500 and "scored_users" not in whole.test
    error = abs(sampled.test["recall@20"] - whole.test["recall@20"])
    assert 0 < error < sampled.test["recall@20_margin"] < 0.05
    assert "--score-all" in " ".join(sampled.notes)


def test_an_interrupted_scoring_keeps_the_model(run, command, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("explorer.runs.scoring.evaluate", interrupt)
    with pytest.warns(Note, match="was not scored"):
        kept = train(example("noise"), steps=3)
    assert torch.equal(kept.model.embeddings().users, run.model.embeddings().users)
    status, printed, _ = command("train", "noise", "--steps", 3, "--out", "run")
    assert status == 130 and "Saved to" in printed and open_run("run").record.test is None


@pytest.mark.parametrize("model", ["ease", "userknn", "itemknn", "filter", "pinsage"])
def test_the_work_before_the_steps_shows_progress_and_can_be_stopped(model, monkeypatch):
    monkeypatch.setattr("explorer.training.loop.SECONDS_UNWATCHED", 0)
    stop, said = Event(), []
    with pytest.raises(Stopped):
        train(example("noise"), model, stop=stop, report=lambda p: (said.append(p), stop.set()))
    assert [each.phase for each in said] == ["prepare"]


def test_the_inverse_in_blocks(monkeypatch):
    monkeypatch.setattr(ease, "_ROWS_AT_ONCE", 16)
    rows = np.random.default_rng(0).random((80, 50)) < 0.2
    gram = rows.T.astype(float) @ rows + np.eye(50)
    ease._invert(found := torch.tensor(gram), lambda _: None)
    np.testing.assert_allclose(found, np.linalg.inv(gram), atol=1e-12)


@pytest.mark.parametrize(
    "words", ["train chain --steps 1000000000000", "compare chain --trials 100000"]
)
def test_endless_work_is_refused(words, command):
    status, _, errors = command(*words.split())
    assert status == 2 and words.split()[2][2:] in errors


def test_commands_are_quoted_for_every_shell():
    words = ["train", r"C:\My data\it's.csv", "--drop", "a=b|c", "--set", "w=[1,2]"]
    assert command_line(words) == r'''train "C:\My data\it's.csv" --drop "a=b|c" --set "w=[1,2]"'''
    assert shlex.split(command_line([*words, '$a "b"'])) == [*words, '$a "b"']
