import time

import pytest

from explorer.runs.make import train
from explorer.ui.pages.train.live import LiveTraining, preview
from explorer.ui.plan import Plan
from explorer.ui.store import Store, example_dataset
from explorer.workspace import run_list

PLAN = Plan(example_dataset("noise"), "lightgcn", layers=2, seed=1, settings={"steps": 30})


def reach(training, phase):
    deadline = time.monotonic() + 30
    while training.phase != phase:
        assert time.monotonic() < deadline, (training.phase, training.job.error)
        time.sleep(0.005)


@pytest.fixture
def store():
    made = Store()
    yield made
    made.jobs.stop_all()


def test_each_press_of_step_takes_one_step_and_shows_it(store):
    training = LiveTraining(PLAN, store, "Slow", steps=1)
    training.step()
    training.step()
    reach(training, "paused")
    recording = training.recording
    assert recording.step == recording.frames[-1].step == recording.curve[-1].step == 3


def test_pausing_and_pacing_give_the_weights_of_a_plain_training(store):
    training = LiveTraining(PLAN, store, "Slow")
    training.pause()
    reach(training, "paused")
    training.pace = "Full speed"
    training.play()
    reach(training, "ended")
    plain = train(PLAN.dataset.graph, layers=2, seed=1, steps=30, refit=False)
    (run,) = store.runs.of(PLAN.dataset.key)
    assert run.model.item_vectors.equal(plain.model.item_vectors)
    assert run.record.test == plain.record.test
    assert {0, run.record.steps, 30} <= {frame.step for frame in training.recording.frames}


@pytest.mark.parametrize(("end", "kept"), [(LiveTraining.stop, 1), (LiveTraining.discard, 0)])
def test_stop_keeps_the_run_and_reset_drops_it(store, end, kept):
    training = LiveTraining(PLAN, store, "Full speed", steps=2)
    reach(training, "paused")
    end(training)
    reach(training, "ended")
    assert training.job.result.record.stopped
    assert training.recording.step <= 3  # the loop notices a stop after its next step
    assert len(store.runs.of(PLAN.dataset.key)) == kept


def test_the_preview_is_the_trainings_first_frame(store):
    training = LiveTraining(PLAN, store, "Full speed")
    reach(training, "ended")
    (first,) = preview(PLAN).frames
    assert first.vectors.items.equal(training.recording.frames[0].vectors.items)


def test_runs_made_unasked_give_way_first(monkeypatch):
    monkeypatch.setattr(run_list, "MOST_RUNS", 3)
    runs, made = (
        run_list.RunList(),
        [train(example_dataset("chain").graph, steps=0) for _ in "abcd"],
    )
    for place, run in enumerate(made):
        runs.add("chain", run, standard=place in (1, 2))
    assert runs.of("chain") == [made[3], made[2], made[0]]
    assert runs.of("another graph") == []
