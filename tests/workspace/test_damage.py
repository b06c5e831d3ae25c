"""A changed bit is reported, and costs only the thing that it is in. A full disk costs nothing."""

import random
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from explorer.editor import edits
from explorer.errors import InputError
from explorer.formats.files import File
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.runs.storage import save_run
from explorer.workspace.archive import archive_bytes, load_archive
from explorer.workspace.dataset import Dataset, Origin
from explorer.workspace.visitor import Visitor
from explorer.workspace.workspace import Workspace

LINES = {"First": "Ana: Dal, Pie\nBo: Pie, Tea", "Second": "Cy: Fig, Jam\nDi: Jam, Oat, Rye"}


def built(name, lines="a: x", padding=0):
    origin = Origin(File("padding", np.random.default_rng(padding).bytes(padding)))
    return Dataset(name, edits.from_lines(lines), "built", origin=origin if padding else None)


def results(workspace):
    """All that a visitor would get from it. What is reported as damaged is left out."""
    found = dict(workspace.store.notes)
    for entry in workspace.entries.values():
        try:
            if entry.kind == "graph":
                found[entry.id] = entry.title, edits.to_lines(workspace.dataset(entry.id).graph)
            else:
                workspace.made_on(entry)
                found[entry.id] = entry.title, recommend(workspace.run(entry)).values.tolist()
        except InputError as error:
            assert "damaged" in str(error)
    return found


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    file = tmp_path_factory.mktemp("sound") / "workspace.sqlite"
    workspace = Workspace(file)
    for name, lines in LINES.items():
        dataset = workspace.add_graph(built(name, lines))
        workspace.add_run(dataset, train(dataset.graph, steps=2, dimensions=256))
        workspace.write_note(dataset.id, "vectors", f"*: 1, 0 for {name}")
    expected = results(workspace)
    workspace.store._database.close()
    return file, expected


def flipped(file, folder, place, bit=0):
    contents = bytearray(file.read_bytes())
    contents[place] ^= 1 << bit
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    (folder / file.name).write_bytes(contents)
    return folder / file.name


def test_no_flipped_bit_changes_a_result_unreported(sound, tmp_path):
    file, expected = sound
    chance, used = random.Random(0), np.flatnonzero(np.frombuffer(file.read_bytes(), np.uint8))
    reported = 0
    for _ in range(200):
        changed = flipped(file, tmp_path / "copy", chance.choice(used), chance.randrange(8))
        try:
            visitor = Visitor(Workspace(changed))
        except InputError:
            continue
        with closing(visitor.workspace.store._database):
            found = results(visitor.workspace)
        assert found.items() <= expected.items()
        assert found == expected or "damaged" in visitor.problem
        reported += found != expected
    assert reported > 150


def with_a_damaged_run(sound, tmp_path):
    file, _ = sound
    place = file.read_bytes().index(b"model.item_vectors")
    return Workspace(flipped(file, tmp_path / "copy", place + 2000))


def test_all_that_is_sound_is_exported_and_loaded(sound, tmp_path):
    workspace, elsewhere = with_a_damaged_run(sound, tmp_path), Workspace()
    added, left_out = load_archive(elsewhere, archive_bytes(workspace))
    (damaged,) = workspace.damaged()
    assert (len(added), left_out) == (
        3,
        [f"{damaged.title} was damaged before this file was made."],
    )
    assert results(elsewhere) == {k: v for k, v in sound[1].items() if k != damaged.id}


def test_a_changed_file_gives_all_its_other_things(sound):
    contents = bytearray(archive_bytes(Workspace(sound[0])))
    contents[contents.index(b"model.item_vectors") + 2000] ^= 1
    workspace = Workspace()
    added, left_out = load_archive(workspace, bytes(contents))
    assert (len(added), left_out) == (3, ["LightGCN at K=3, run 1 is damaged."])
    assert results(workspace).items() < sound[1].items()


def test_an_earlier_file_mends_the_damage(sound, tmp_path):
    workspace = with_a_damaged_run(sound, tmp_path)
    assert results(workspace) != sound[1]
    load_archive(workspace, archive_bytes(Workspace(sound[0])))
    assert Visitor(workspace).problem is None
    assert results(Workspace(workspace.store.file)) == sound[1]


@pytest.mark.parametrize("text", [b'"name": "First"', b"1, 0 for First"])
def test_a_row_that_is_too_damaged_to_read_can_be_deleted(text, sound, tmp_path):
    file, expected = sound
    changed = flipped(file, tmp_path / "copy", file.read_bytes().index(text) + 10)
    workspace = Workspace(changed)
    assert "damaged" in Visitor(workspace).problem
    workspace.store.delete_damaged_rows()
    again = Workspace(changed)
    assert (Visitor(again).problem, len(results(again))) == (None, len(expected) - 1)


def test_the_file_holds_the_runs_that_were_saved_as_folders(tmp_path):
    workspace, elsewhere = Workspace(), Workspace()
    graphs = [workspace.add_graph(built("First", LINES["First"])), built("", LINES["Second"])]
    runs = [train(each.graph, steps=1, seed=seed) for each in graphs for seed in (0, 1)]
    folders = [save_run(run, tmp_path / run.record.id) for run in runs]
    load_archive(elsewhere, archive_bytes(workspace, folders=folders))
    datasets = [elsewhere.dataset(graph.id) for graph in elsewhere.graphs()]
    assert [len(elsewhere.runs(each)) for each in datasets] == [2, 2]
    assert len(workspace.entries) == 1


@pytest.mark.parametrize("deleted", ["the one that did not fit", "an earlier one"])
def test_deleting_on_a_full_disk_restores_saving(deleted, tmp_path):
    workspace = Workspace(tmp_path / "workspace.sqlite")
    workspace.store._database.execute("PRAGMA max_page_count = 400")
    earlier = workspace.add_graph(built("Earlier", padding=1_000_000))
    large = workspace.add_graph(built("Large", padding=1_000_001))
    workspace.add_graph(built("Small"))
    assert "full" in workspace.store.problem
    workspace.delete(earlier.id if deleted == "an earlier one" else large.id)
    assert workspace.store.problem is None
    assert results(Workspace(workspace.store.file)) == results(workspace)
    assert len(workspace.entries) == 2


def test_deleted_data_is_overwritten_whatever_sqlites_default(tmp_path, monkeypatch):
    def connect_carelessly(*given, connect=sqlite3.connect, **named):
        database = connect(*given, **named)
        database.execute("PRAGMA secure_delete = OFF")
        return database

    monkeypatch.setattr(sqlite3, "connect", connect_carelessly)
    workspace = Workspace(tmp_path / "workspace.sqlite")
    secret = workspace.add_graph(built("Secret", "a-secret-name: x"))
    workspace.add_graph(built("Other"))
    workspace.delete(secret.id)
    assert not any(b"a-secret-name" in path.read_bytes() for path in tmp_path.iterdir())
