import math
import threading
import time
import weakref

import pytest

from explorer.errors import InputError
from explorer.workspace import jobs as module
from explorer.workspace import turns
from explorer.workspace.jobs import MOST_PER_VISITOR, Jobs

SOON = 30


@pytest.fixture
def jobs():
    made = Jobs()
    yield made
    made.stop_all()


def until_stopped(job):
    job.stop.wait(SOON)


def test_a_job_gives_its_progress_and_result(jobs):
    job = jobs.start(("sum",), "", lambda job: job.say("half") or 42)
    assert job.wait(SOON)
    assert (job.running, job.doing, job.result, job.error) == (False, "half", 42, None)


def test_a_job_that_has_finished_holds_nothing_that_it_worked_on(jobs, monkeypatch):
    def end_slowly(*given, run=module.Job._run):
        run(*given)
        time.sleep(0.1)  # as a thread may on busy cores

    monkeypatch.setattr(module.Job, "_run", end_slowly)
    edges = {"held by the work alone"}
    held, job = weakref.ref(edges), jobs.start(("count",), "", lambda _, given=edges: len(given))
    del edges
    assert job.wait(SOON)
    assert held() is None


@pytest.mark.parametrize(
    ("error", "message"),
    [(InputError("No edges."), "No edges."), (KeyError("/home/secret"), "(KeyError)")],
)
def test_only_the_users_own_errors_are_shown_in_full(jobs, error, message):
    def fail(job):
        raise error

    job = jobs.start(("fail",), "", fail)
    assert job.wait(SOON)
    assert message in job.error
    assert "secret" not in job.error


def test_asking_twice_gives_one_job_and_other_inputs_another(jobs):
    first = jobs.start(("train", "recipes"), "", until_stopped)
    other = jobs.start(("train", "noise"), "", until_stopped)
    assert jobs.start(("train", "recipes"), "", until_stopped) is first
    assert jobs.under("train") == [other, first]
    assert not first.stop.is_set()


def test_work_that_nobody_asked_for_gives_way_to_the_next_in_its_slot_alone(jobs):
    asked = jobs.start(("train", 1), "", until_stopped)
    first = jobs.start(("train", 2), "", until_stopped, slot="tab")
    second = jobs.start(("train", 3), "", until_stopped, slot="tab")
    assert first.wait(SOON)
    assert jobs.under() == [second, asked]
    assert not (asked.stop.is_set() or second.stop.is_set())


def test_a_visitor_has_a_limit(jobs):
    for number in range(MOST_PER_VISITOR):
        jobs.start((str(number),), "", until_stopped)
    with pytest.raises(InputError, match="Stop one"):
        jobs.start(("one more",), "", until_stopped)


def test_jobs_wait_for_a_place_which_a_resting_job_gives_up(jobs, monkeypatch):
    monkeypatch.setattr(turns, "PLACES", 1)
    monkeypatch.setattr(turns, "SMALL_SECONDS", 0)
    began, rest = threading.Event(), threading.Event()

    def work_then_rest(job):
        began.set()
        rest.wait(SOON)
        with job.resting():
            job.stop.wait(SOON)

    first = jobs.start(("first",), "", work_then_rest)
    assert began.wait(SOON)
    second = jobs.start(("second",), "", lambda job: "done")
    assert not second.wait(0.2)
    rest.set()
    assert second.wait(SOON)
    assert (second.result, first.running) == ("done", True)
    first.stop.set()
    assert first.wait(SOON)


def test_a_paced_job_takes_nobodys_place(jobs, monkeypatch):
    for name, value in {"PLACES": 1, "BRIEF_SECONDS": 1000, "SILENT_SECONDS": 1000}.items():
        monkeypatch.setattr(turns, name, value)
    monkeypatch.setattr(turns, "SMALL_SECONDS", 0)
    resumed = threading.Event()

    def rest_then_work(job):
        with job.resting():
            pass
        resumed.set()
        job.stop.wait(10 * SOON)

    jobs.start(("paced",), "", rest_then_work)
    assert resumed.wait(SOON)
    assert Jobs().start(("other",), "", lambda job: "done").wait(SOON)


def endless(job, reports):
    while not job.stop.is_set():
        reports.append(job.key)
        job.say("Training")
        time.sleep(0.002)


def test_small_work_does_not_wait_for_trainings_that_hold_every_place(jobs, monkeypatch):
    monkeypatch.setattr(turns, "SMALL_SECONDS", 0.1)
    monkeypatch.setattr(turns, "SILENT_SECONDS", 1000)
    for number in range(MOST_PER_VISITOR):
        jobs.start((number,), "", lambda job: job.stop.wait(10 * SOON))  # and never reports
    upload = Jobs().start(("read",), "", lambda job: "done")
    assert upload.wait(SOON) and upload.result == "done"


def test_turns_go_to_visitors_alike_however_many_jobs_each_has(jobs, monkeypatch):
    for name, value in {"PLACES": 1, "TURN_SECONDS": 0, "SMALL_SECONDS": 0}.items():
        monkeypatch.setattr(turns, name, value)
    monkeypatch.setattr(turns, "MEMORY_SECONDS", math.inf)
    monkeypatch.setattr(turns.Usage, "add", lambda self, _, add=turns.Usage.add: add(self, 1))
    modest, reports = Jobs(), []
    for number in range(6):
        jobs.start(("greedy", number), "", lambda job: endless(job, reports))
    modest.start(("modest", 0), "", lambda job: endless(job, reports))
    # The visitor who came later gets every turn until they have caught up.
    while len(set(reports)) < 7 or modest.usage.seconds < jobs.usage.seconds - 1:
        time.sleep(0.01)
    start = len(reports)
    while len(reports) < start + 60:
        time.sleep(0.01)
    modest.stop_all()
    taken = reports[start : start + 60]
    assert (taken.count(("modest", 0)), len(set(taken))) == (30, 7)


def test_a_heavy_visitor_gives_way_to_a_crowd_and_a_light_one_does_not(jobs, monkeypatch):
    monkeypatch.setattr(turns, "SMALL_SECONDS", 0)
    monkeypatch.setattr(turns, "PRESENT_SECONDS", 1000)
    crowd = [Jobs() for _ in range(turns.PLACES + 1)]
    jobs.usage.add(100 * turns.HEAVY_SECONDS)
    heavy, light = (each.start(("train",), "", lambda job: "done") for each in (jobs, crowd[0]))
    assert light.wait(SOON) and heavy.running
    monkeypatch.setattr(turns, "PRESENT_SECONDS", 0)
    assert heavy.wait(SOON)


def test_a_job_that_waits_for_a_lock_does_not_keep_its_holder_from_a_turn(jobs, monkeypatch):
    values = {"PLACES": 1, "TURN_SECONDS": 0, "SMALL_SECONDS": 0, "SILENT_SECONDS": 0.2}
    for name, value in values.items():
        monkeypatch.setattr(turns, name, value)
    lock, wanted = threading.Lock(), threading.Event()

    def hold(job):
        with lock:
            others.append(jobs.start(("wait",), "", lambda _: wanted.set() or lock.acquire()))
            while not wanted.is_set():
                job.say("Packing")

    others = []
    assert jobs.start(("hold",), "", hold).wait(SOON) and others[0].wait(SOON)
