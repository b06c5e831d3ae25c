import io
import json
import multiprocessing
import random
import shutil
import sqlite3
import time
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from explorer.comparison.verdict import verdict_of
from explorer.editor import edits
from explorer.errors import InputError
from explorer.formats.files import File
from explorer.graph.examples import example
from explorer.runs.make import train
from explorer.runs.serving import recommend
from explorer.workspace import store
from explorer.workspace.archive import MANIFEST, archive_bytes, load_archive
from explorer.workspace.dataset import Dataset, Origin, example_dataset
from explorer.workspace.selection import Selection
from explorer.workspace.visitor import Visitor
from explorer.workspace.visitors import IDLE_HOURS, Visitors
from explorer.workspace.workspace import Workspace
from tests.runs.test_saved_runs import assert_is_the_shops

SAVED = Path(__file__).parent / "saved"
CHAIN = example_dataset("chain")


def built(lines, name="Mine"):
    return Dataset(name, edits.from_lines(lines), "built")


def lines_of(dataset):
    return edits.to_lines(dataset.graph)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "workspace.sqlite"


@pytest.fixture(scope="module")
def run():
    return train(CHAIN.graph, steps=2)


def open_saved(form, folder, name="format-1"):
    if form == "sqlite":
        return Workspace(Path(shutil.copy(SAVED / f"{name}.sqlite", folder)))
    workspace = Workspace()
    load_archive(workspace, (SAVED / f"{name}.zip").read_bytes())
    return workspace


@pytest.mark.parametrize("form", ["sqlite", "zip"])
def test_a_workspace_of_format_1_opens_whole(form, tmp_path):
    """Never write these files again: they stand for what users have."""
    workspace, expected = (
        open_saved(form, tmp_path),
        json.loads((SAVED / "format-1.json").read_text()),
    )
    ids = {graph.name: graph.id for graph in workspace.graphs()}
    assert lines_of(workspace.dataset(ids["Mine"])) == "Ana: Dal, Pie\nBo: Pie"
    assert lines_of(workspace.undo(ids["Mine"])) == "Ana: Dal"
    assert workspace.note(ids["Mine"], "vectors") == "Ana: 7, 8"
    assert workspace.dataset(ids["Generated"]).tastes.liking().shape == (6, 8)

    shop = workspace.dataset(ids["shop.csv"])
    assert shop.origin.options.min_rating == 2
    assert shop.origin.source.contents.startswith(b"user,item,rating,date")
    assert (shop.graph.n_edges, shop.graph.titles[0]) == (expected["edges"], "Dish 1")
    runs = {entry.title: workspace.run(entry) for entry in workspace.runs(shop)}
    lists = {title: recommend(run, top=3)["item"].tolist()[:9] for title, run in runs.items()}
    assert lists == expected["lists"]
    (entry,) = workspace.comparisons(shop)
    recalls = {of.title: of.recall for of in workspace.comparison(entry).results.values()}
    assert recalls == pytest.approx(expected["recalls"])
    assert verdict_of(workspace.comparison(entry)).answer == expected["answer"]


@pytest.mark.parametrize("form", ["sqlite", "zip"])
def test_links_a_blend_a_test_file_and_outside_lists_of_0_2_0_open_whole(form, tmp_path):
    workspace = open_saved(form, tmp_path, "0.2.0")
    expected = json.loads((SAVED / "0.2.0.json").read_text())
    small, shop = (workspace.dataset(graph.id) for graph in workspace.graphs())
    assert (small.origin.test.name, small.test.pairs().values.tolist()) == (
        "later.csv",
        [["a", "y"]],
    )
    assert [*shop.origin.companions] == ["items", "user_links", "item_links"]
    assert workspace.texts(shop.id, "filters") == {"exclude": "i1"}
    assert_is_the_shops(*map(workspace.run, workspace.runs(shop)))
    (comparison,) = map(workspace.comparison, workspace.comparisons(shop))
    assert {row.title: row.recall for row in comparison.rows} == pytest.approx(expected["recalls"])
    (today,) = comparison.outside
    assert (today.file.name, today.covered.sum()) == ("today.csv", expected["covered"])


def keep_writing(file, run, done):
    workspace = Workspace(file)
    (graph,) = workspace.graphs()
    while True:
        number = done.value + 1
        upload = Origin(File("padding", np.random.default_rng(number).bytes(300_000)))
        version = Dataset("", edits.from_lines(f"u: {number}"), "built", origin=upload)
        workspace.edit_graph(graph.id, lambda _, version=version: version)
        done.value = number
        workspace.delete(workspace.add_run(CHAIN, run).id)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_kill_at_any_moment_loses_nothing_that_was_written(file, run):
    def opened():
        workspace = Workspace(file)
        return workspace, closing(workspace.store._database)  # an open one must not be forked

    workspace, connection = opened()
    with connection:
        id = workspace.add_graph(built("u: 0")).id
    forking, chance = multiprocessing.get_context("fork"), random.Random(0)
    done = forking.RawValue("i", 0)
    for _ in range(20):
        before, writer = done.value, forking.Process(target=keep_writing, args=(file, run, done))
        writer.start()
        while done.value == before and writer.is_alive():
            time.sleep(0.001)
        time.sleep(chance.uniform(0, 0.03))
        assert writer.is_alive()
        writer.kill()
        writer.join()
        workspace, connection = opened()
        with connection as database:
            assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            assert lines_of(workspace.dataset(id)) in (f"u: {done.value}", f"u: {done.value + 1}")
            used = store.references("".join(workspace.store.entries.values()))
            assert used == workspace.store.sizes.keys()
            assert all(map(workspace.run, workspace.runs(CHAIN)))


def test_two_processes_edit_one_graph_in_turn(file):
    first, second = Workspace(file), Workspace(file)
    id = first.add_graph(built("a: x")).id
    for workspace, line in ((second, "b: y"), (first, "c: z")):
        workspace.edit_graph(id, lambda now, line=line: built(f"{lines_of(now)}\n{line}"))
    assert lines_of(Workspace(file).dataset(id)) == "a: x\nb: y\nc: z"


def test_deleting_a_graph_takes_its_runs_and_leaves_no_trace_in_the_file(file, run):
    workspace = Workspace(file)
    workspace.add_run(CHAIN, run)
    secret = workspace.add_graph(built("a-secret-name: x, y\nb: y"))
    workspace.add_run(secret, train(secret.graph, steps=1))
    workspace.write_note(secret.id, "vectors", "a-secret-name: 1")
    workspace.delete(secret.id)
    assert [entry.title for entry in Workspace(file).entries.values()] == ["LightGCN at K=3, run 1"]
    assert not any(b"a-secret-name" in path.read_bytes() for path in file.parent.iterdir())


def test_a_run_of_an_earlier_state_of_a_graph_opens_on_that_state():
    workspace = Workspace()
    graph = workspace.add_graph(built("a: x, y\nb: y"))
    entry = workspace.add_run(graph, train(graph.graph, steps=1))
    edited = workspace.edit_graph(graph.id, lambda _: built("a: x"))
    assert not workspace.runs(edited)
    assert workspace.runs(workspace.dataset_of(entry)) == [entry]
    assert lines_of(workspace.dataset(graph.id)) == "a: x"


def test_a_full_workspace_refuses_new_work_but_keeps_a_finished_run(run):
    workspace = Workspace()
    workspace.add_graph(built("a: x"))
    workspace.most_bytes = 1
    with pytest.raises(InputError, match="no room"):
        workspace.add_graph(built("b: y"))
    assert workspace.run(workspace.add_run(CHAIN, run)) is run
    assert len(workspace.entries) == 2


def test_on_a_full_disk_work_stays_in_memory_and_is_saved_once_there_is_room(file):
    workspace = Workspace(file)
    workspace.store._database.execute("PRAGMA max_page_count = 1")
    large = workspace.add_graph(Dataset("Recipes again", example("recipes"), "built"))
    assert "full" in workspace.store.problem
    assert workspace.dataset(large.id) is large and not Workspace(file).entries
    workspace.store._database.execute("PRAGMA max_page_count = 100000")
    workspace.write_note(large.id, "vectors", "*: 1")
    assert workspace.store.problem is None
    assert Workspace(file).dataset(large.id).key == large.key


def test_saving_resumes_without_a_further_change(file, monkeypatch):
    monkeypatch.setenv("EXPLORER_HOME", str(file.parent))
    visitors = Visitors()
    workspace = visitors.owner().workspace
    workspace.store._database.execute("PRAGMA max_page_count = 1")
    workspace.add_graph(Dataset("Recipes again", example("recipes"), "built"))
    assert not Workspace(file).entries
    workspace.store._database.execute("PRAGMA max_page_count = 100000")
    visitors.sweep()
    assert Workspace(file).entries == workspace.entries


@pytest.mark.parametrize("fault", ["newer", "damaged"])
def test_a_file_that_cannot_be_opened_is_left_alone(fault, file, monkeypatch):
    monkeypatch.setenv("EXPLORER_HOME", str(file.parent))
    if fault == "newer":
        with closing(sqlite3.connect(file)) as database:
            database.execute(f"PRAGMA user_version = {store.FORMAT + 1}")
    else:
        file.write_text("not a database " * 100)
    before, owner = file.read_bytes(), Visitors().owner()
    assert owner.workspace.add_graph(built("a: x"))
    assert ("newer version" if fault == "newer" else "cannot be opened") in owner.problem
    assert file.read_bytes() == before


def test_a_guest_is_dropped_only_after_the_idle_time():
    visitors = Visitors()
    early, late = visitors.guest("early"), visitors.guest("late")
    job = early.jobs.start(("wait",), "", lambda job: job.stop.wait(30))
    early.usage.seen -= IDLE_HOURS * 3600 + 1
    late.usage.seen -= IDLE_HOURS * 3600 - 60
    visitors.sweep()
    assert visitors.guest("late") is late and visitors.guest("early") is not early
    assert job.wait(30) and job.stop.is_set()


def test_loading_a_file_adds_and_never_replaces(run):
    workspace = Workspace()
    id = workspace.add_graph(built("a: x")).id
    workspace.add_run(CHAIN, run)
    contents = archive_bytes(workspace)
    assert load_archive(workspace, contents) == ([], [])
    workspace.edit_graph(id, lambda _: built("a: y"))
    load_archive(workspace, contents)
    graphs = {graph.name: lines_of(workspace.dataset(graph.id)) for graph in workspace.graphs()}
    assert graphs == {"Mine": "a: y", "Mine (2)": "a: x"}


def rewritten(contents, change):
    with zipfile.ZipFile(io.BytesIO(contents)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(members.pop(MANIFEST))
    change(manifest, members)
    changed = io.BytesIO()
    with zipfile.ZipFile(changed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in (members | {MANIFEST: json.dumps(manifest)}).items():
            archive.writestr(name, member)
    return changed.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(format=store.FORMAT + 1), "newer version"),
        (lambda manifest, _: manifest.update(entries=3), "damaged"),
        (lambda manifest, _: manifest["entries"][0].update(layers=1), "damaged"),
        (lambda manifest, _: manifest["entries"][0].update(data="another"), "damaged"),
        (lambda manifest, _: manifest["entries"][0].update(value={}), "damaged"),
        (lambda _, members: members.popitem(), "damaged"),
        (lambda _, members: members.update(dict.fromkeys(members, b"changed")), "damaged"),
        (lambda _, members: members.update(large=bytes(2_000_000)), "holds more than"),
    ],
)
def test_a_file_with_a_fault_adds_nothing(change, message, run):
    source, workspace = Workspace(), Workspace()
    source.add_run(CHAIN, run)
    workspace.most_bytes = 1_000_000
    try:
        (complaint,) = load_archive(workspace, rewritten(archive_bytes(source), change)).left_out
    except InputError as error:
        complaint = str(error)
    assert message in complaint
    assert workspace.size == 0


@pytest.mark.parametrize("contents", [b"", b"user,item\na,x\n", b"PK\x03\x04cut short"])
def test_another_kind_of_file_is_refused(contents):
    with pytest.raises(InputError, match="not a workspace file"):
        load_archive(Workspace(), contents)


def test_an_address_restores_the_view_without_showing_own_data_or_growing_long():
    selection = Selection(Visitor())
    selection.use(built("Private: x\nb: x"))
    selection.user_id, selection.layers = "Private", 1
    selection.choose("centre", "item:x")
    for hidden in ("Private", "1, " * 1000):
        address, other = selection.address, Selection(selection.visitor)
        assert hidden not in str(address)
        assert other.go(address) and other.view == selection.view
        selection.use_example("chain")
        assert "centre" not in selection.link
        selection.choose("vectors", "u1: " + "1, " * 1000)
    assert not Selection(Visitor()).go({"graph": "own-12345678"})


def test_typed_lines_add_to_edits_that_were_made_since():
    since = edits.from_lines("a: x, z\nb: y")
    merged = edits.from_lines("a: x, y\nc: y\nd: x", since, base="a: x\nb: y\nc: y")
    assert edits.to_lines(merged) == "a: x, y, z\nd: x"
