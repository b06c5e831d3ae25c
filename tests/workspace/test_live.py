import time

import pytest

from explorer.runs.make import train
from explorer.training.metrics import Check
from explorer.workspace.dataset import example_dataset
from explorer.workspace.live import LiveTraining, preview
from explorer.workspace.plan import Plan
from explorer.workspace.visitor import Visitor

PLAN = Plan(example_dataset("noise"), "lightgcn", layers=2, seed=1, settings={"steps": 30})


def reach(training, phase):
    deadline = time.monotonic() + 30
    while training.phase != phase:
        assert time.monotonic() < deadline, (training.phase, training.job.error)
        time.sleep(0.005)


@pytest.fixture
def visitor():
    made = Visitor()
    yield made
    made.jobs.stop_all()


def test_each_press_of_step_takes_one_step_and_shows_it(visitor):
    training = visitor.trainings.start(PLAN, "Slow", steps=1)
    training.step()
    training.step()
    reach(training, "paused")
    recording = training.recording
    assert recording.step == recording.frames[-1].step == recording.curve[-1].step == 3


def test_pausing_and_pacing_give_the_weights_of_a_plain_training(visitor):
    training = visitor.trainings.start(PLAN, "Slow")
    training.pause()
    reach(training, "paused")
    training.pace = "Full speed"
    training.play()
    reach(training, "ended")
    plain = train(PLAN.dataset.graph, layers=2, seed=1, steps=30, refit=False)
    run = visitor.run_of(PLAN)
    assert run.model.item_vectors.equal(plain.model.item_vectors)
    assert run.record.test == plain.record.test
    first, *_, last = training.recording.frames
    assert (first.step, last.step, training.recording.kept.step) == (0, 30, run.record.steps)


def test_pause_holds_the_trials_that_choose_a_setting(visitor):
    training = visitor.trainings.start(
        Plan(example_dataset("recipes"), "lightgcn", 1, 0), "Slow", steps=0
    )
    reach(training, "paused")
    assert "λ" in training.aside and not training.recording.frames


@pytest.mark.parametrize(("end", "kept"), [(LiveTraining.stop, 1), (LiveTraining.discard, 0)])
def test_stop_keeps_the_run_and_reset_drops_it(visitor, end, kept):
    training = visitor.trainings.start(PLAN, "Full speed", steps=2)
    reach(training, "paused")
    end(training)
    reach(training, "ended")
    assert training.job.result.record.stopped
    assert training.recording.step <= 3  # the loop notices a stop after its next step
    assert len(visitor.workspace.runs(PLAN.dataset)) == kept


def test_the_preview_is_the_trainings_first_frame(visitor):
    training = visitor.trainings.start(PLAN, "Full speed")
    reach(training, "ended")
    (first,) = preview(PLAN).frames
    assert first.snapshot.vectors.items.equal(training.recording.frames[0].snapshot.vectors.items)


def test_after_a_stop_in_the_trials_the_model_on_show_is_the_one_that_is_kept(visitor, monkeypatch):
    hear, ended = LiveTraining._hear, []

    def stopping_early_in_the_second_trial(training, job, doing, share, taken):
        hear(training, job, doing, share, taken)
        if taken and taken.step == taken.total:
            ended.append(taken.model)
        elif taken and ended:
            job.stop.set()

    monkeypatch.setattr(LiveTraining, "_hear", stopping_early_in_the_second_trial)
    training = visitor.trainings.start(Plan(example_dataset("recipes"), "lightgcn", 2, 0), "Slow")
    reach(training, "ended")
    run, shown = training.job.result, training.recording
    assert run.model is ended[0]
    assert shown.curve == [Check.of(run.model, shown.validation, run.record.steps)]
    assert shown.kept.snapshot.vectors.items.equal(run.model.embeddings().items)
