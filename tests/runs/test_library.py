import json

import pytest

from explorer.errors import InputError
from explorer.graph.examples import example
from explorer.runs.library import (
    delete_run,
    delete_unreadable,
    keep_run,
    kept_folder,
    read_library,
    rename_run,
)
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.storage import open_run


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("EXPLORER_HOME", str(tmp_path))


def new_run():
    return train(example("chain"), steps=1)


def names():
    return [manifest.record.name for manifest in read_library().runs.values()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_runs_are_kept_named_reopened_and_deleted():
    assert names() == []
    first, second = new_run(), new_run()
    folder = keep_run(first, "  ../a\n name ")
    keep_run(second, "same")
    keep_run(second)
    assert names() == ["same", "../a name"]
    rename_run(folder, "same")
    assert names() == ["same", "same"]
    assert recommend(open_run(folder)).equals(recommend(first))
    delete_run(folder)
    assert not folder.exists()
    assert (kept_folder(first), list(read_library().runs)) == (None, [kept_folder(second)])


def test_deleting_spares_the_users_own_files():
    folder = keep_run(new_run())
    (folder / "lists.csv").write_text("mine")
    delete_run(folder)
    assert contents(folder) == {"lists.csv": b"mine"}
    assert read_library().problems == {}


@pytest.mark.parametrize(
    ("manifest", "words"), [("{", "damaged"), (json.dumps({"format": 99}), "newer version")]
)
def test_an_unreadable_run_is_reported_and_left_alone(manifest, words):
    run = new_run()
    good, bad = keep_run(new_run()), keep_run(run)
    (bad / "run.json").write_text(manifest)
    before = contents(bad)
    library = read_library()
    assert list(library.runs) == [good]
    assert [words in problem for problem in library.problems.values()] == [True]
    for change in (lambda: delete_run(bad), lambda: rename_run(bad, "x"), lambda: keep_run(run)):
        with pytest.raises(InputError, match=words):
            change()
    assert contents(bad) == before


def test_what_a_crash_left_is_not_listed():
    folder = keep_run(new_run())
    folder.rename(folder.with_name(f".{folder.name}.partial"))
    library = read_library()
    assert (library.runs, library.problems) == ({}, {})


def test_a_damaged_run_is_described_plainly_and_can_be_deleted():
    folder = keep_run(new_run())
    (folder / "run.json").write_text('{"format": 1, "sett')
    (folder / "notes.txt").write_text("mine")
    assert read_library().problems[folder].endswith("not as they were saved.")
    delete_unreadable(folder)
    assert [file.name for file in folder.iterdir()] == ["notes.txt"]
    assert not read_library().problems
