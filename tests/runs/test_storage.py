import errno
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from explorer.errors import InputError
from explorer.formats.exports import write_partitions
from explorer.graph.examples import example
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.storage import open_run, save_run


@pytest.fixture(scope="module")
def run():
    graph = example("noise")
    graph = graph.with_edges(graph.users, graph.items, np.arange(graph.n_edges) + 2**60)
    columns = {"title": ["007", "=1+1", None], "price": [0.1, np.nan, 3], "year": [1, 2, 3]}
    graph = graph.with_item_table(pd.DataFrame(columns, graph.item_ids[:3]))
    return train(graph, steps=3, refit=False)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_run_reopens_whole(run, tmp_path):
    opened = open_run(save_run(run, tmp_path / "run"))
    assert (opened.record, opened.settings) == (run.record, run.settings)
    assert (opened.data.digest, opened.split.digest) == (run.data.digest, run.split.digest)
    pd.testing.assert_frame_equal(recommend(opened), recommend(run))


def test_saving_over_a_run_replaces_it_and_keeps_other_files(run, tmp_path):
    save_run(train(example("chain")), tmp_path / "run")
    (tmp_path / "run" / "notes.txt").write_text("mine")
    assert open_run(save_run(run, tmp_path / "run")).record.id == run.record.id
    assert sorted(p.suffix for p in contents(tmp_path)) == [
        ".json",
        ".json",
        ".safetensors",
        ".txt",
    ]


def test_a_run_is_saved_into_a_mounted_folder_that_a_crash_has_littered(run, tmp_path, monkeypatch):
    volume, replace = tmp_path / "volume", Path.replace
    (volume / ".1234.partial").mkdir(parents=True)

    def within_one_device(source, target):
        if source.is_relative_to(volume) != target.is_relative_to(volume):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", within_one_device)
    assert open_run(save_run(run, volume)).record.id == run.record.id


def test_a_path_that_the_system_refuses_is_bad_input(run, tmp_path):
    for act in (
        open_run,
        lambda path: save_run(run, path),
        lambda path: write_partitions([], path),
    ):
        with pytest.raises(InputError):
            act(tmp_path / ("x" * 300))


def test_a_folder_of_other_things_is_refused(run, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    for place in (tmp_path, tmp_path / "thesis.txt"):
        with pytest.raises(InputError, match="is not a run"):
            save_run(run, place)


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
@pytest.mark.parametrize("files_written", range(3))
def test_a_failed_save_changes_nothing(run, tmp_path, monkeypatch, fault, files_written):
    save_run(run, tmp_path / "run")
    before, calls = contents(tmp_path), iter(range(9))

    def flush(_):
        if next(calls) == files_written:
            raise fault

    monkeypatch.setattr(os, "fsync", flush)
    with pytest.raises((InputError, KeyboardInterrupt)):
        save_run(run, tmp_path / "run")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("pattern", ["run.json", "nodes-*", "tensors-*"])
def test_damage_is_reported(run, tmp_path, pattern):
    (file,) = save_run(run, tmp_path / "run").glob(pattern)
    file.write_bytes(file.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged"):
        open_run(tmp_path / "run")


def test_a_newer_format_is_neither_opened_nor_overwritten(run, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format": 99}))
    for act in (lambda: open_run(tmp_path), lambda: save_run(run, tmp_path)):
        with pytest.raises(InputError, match="newer version"):
            act()
