"""Guests share the host's work on the examples, and its memory."""

import threading
import time
import weakref
from dataclasses import replace

import pytest

from explorer.errors import InputError
from explorer.formats.files import File
from explorer.workspace import memory, sharing
from explorer.workspace.dataset import Origin, example_dataset
from explorer.workspace.memory import Cache
from explorer.workspace.plan import Plan
from explorer.workspace.visitor import Visitor
from explorer.workspace.visitors import Visitors
from tests.workspace.test_damage import built

CHAIN, SOON, MB = example_dataset("chain"), 30, 1_000_000


@pytest.fixture(autouse=True)
def nothing_is_shared_yet(monkeypatch):
    monkeypatch.setattr(sharing, "_results", Cache())


class Work:
    """Reports half of its result, and then waits to be let go."""

    def __init__(self):
        self.jobs, self.go = [], threading.Event()

    def __call__(self, job):
        self.jobs.append(job)
        job.say("Half way", 0.5, "half")
        while not (self.go.wait(0.01) or job.stop.is_set()):
            pass
        return "whole" if self.go.is_set() else "cut short"

    def ask(self, dataset=CHAIN):
        guest = Visitor()
        return guest.jobs.start(("lab",), "", lambda job: guest.shared(dataset, "same", self, job))


def until_half_way(*jobs):
    while not all(job.so_far == "half" for job in jobs):
        time.sleep(0.01)


def results(*jobs):
    assert all(job.wait(SOON) for job in jobs)
    return [job.result for job in jobs]


def test_a_class_computes_once_and_the_first_guests_stop_is_theirs_alone():
    work = Work()
    first, *others = (work.ask() for _ in range(12))
    until_half_way(first, *others)
    first.stop.set()
    assert results(first) == ["half"]
    work.go.set()
    assert results(*others) + results(work.ask()) == ["whole"] * 12
    assert len(work.jobs) == 1


def test_work_that_nobody_waits_for_stops_and_is_not_kept():
    work = Work()
    until_half_way(only := work.ask())
    only.stop.set()
    assert results(only, work.jobs[0]) == ["half", "cut short"]
    work.go.set()
    assert results(work.ask()) == ["whole"]


def test_a_guests_own_graph_is_not_shared_even_if_it_equals_an_example():
    work, own = Work(), replace(CHAIN, source="upload")
    work.go.set()
    assert results(work.ask()) + results(work.ask(own)) + results(work.ask(own)) == ["whole"] * 3
    assert len(work.jobs) == 3


def test_the_name_that_a_guest_gives_a_shared_run_stays_theirs():
    plan, first, second = Plan(CHAIN, "lightgcn", 1, 0, settings={"steps": 2}), Visitor(), Visitor()
    entry = first.workspace.add_run(CHAIN, run := first.trained(plan))
    first.workspace.rename(entry.id, "Private")
    assert first.workspace.run(first.workspace.entries[entry.id]).record.name == "Private"
    assert second.trained(plan).model is run.model
    assert second.trained(plan).record.name == ""


def test_the_largest_cache_gives_way_first(monkeypatch):
    monkeypatch.setattr(memory, "_caches", weakref.WeakSet())
    monkeypatch.setattr(memory, "MOST_CACHED_BYTES", 66)
    modest, greedy = Cache(), Cache()
    for number in range(6):
        modest.add(number, "small", 1)
    for number in range(9):
        greedy.add(number, "large", 10)
        greedy.get(0)
    assert len(modest.items()) == 6
    assert sorted(dict(greedy.items())) == [0, 4, 5, 6, 7, 8]


@pytest.fixture
def short_of_memory(monkeypatch):
    """A class on a host with 60 MB free, in which the guest "large" stores 40 MB."""
    visitors = Visitors()
    visitors.guest("large").workspace.add_graph(built("Large", padding=40 * MB))
    visitors.guest("bystander")
    monkeypatch.setattr(memory, "free_memory", lambda: 60 * MB)
    monkeypatch.setattr("explorer.workspace.workspace.budget", lambda: 1000 * MB)
    return visitors


def test_only_the_guest_who_holds_much_is_told_to_delete(short_of_memory):
    short_of_memory.admit_upload("bystander", 1000, others=50 * MB)
    assert short_of_memory.guest("bystander").workspace.add_graph(built("Small"))
    with pytest.raises(InputError, match="Try less data"):
        short_of_memory.admit_upload("bystander", 20 * MB, others=0)
    with pytest.raises(InputError, match="delete some"):
        short_of_memory.admit_upload("large", 1000, others=0)


def test_when_memory_runs_out_only_the_largest_guests_jobs_stop(short_of_memory, monkeypatch):
    monkeypatch.setattr("explorer.workspace.visitors.free_memory", memory.free_memory)
    monkeypatch.setattr("explorer.workspace.visitors.budget", lambda: 1000 * MB)
    large, small = (
        short_of_memory.guest(name).jobs.start(("train",), "", lambda job: job.stop.wait(SOON))
        for name in ("large", "bystander")
    )
    short_of_memory.guard_memory()
    assert large.stop.is_set() and "out of memory" in large.error
    assert not small.stop.is_set()
    small.stop.set()


def test_a_refused_file_is_let_go_of_when_memory_is_needed(short_of_memory):
    file = File("numbers.parquet", bytes(2 * MB))
    job = short_of_memory.guest("bystander").reader.start("own-1", Origin(file)).job
    assert job.wait(SOON) and job.result.error
    held = weakref.ref(file)
    del file, job
    with pytest.raises(InputError):
        short_of_memory.admit_upload("large", 20 * MB, others=0)
    assert held() is None
