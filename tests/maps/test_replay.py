from itertools import pairwise

import numpy as np
import plotly.graph_objects as go
import pytest

from explorer import theme
from explorer.errors import InputError
from explorer.graph.examples import example
from explorer.maps import replay
from explorer.maps.replay import Replay
from explorer.recommenders.gradient import GradientRecommender
from explorer.recommenders.ranking import rank
from explorer.recommenders.registry import MODELS
from explorer.runs.make import train
from explorer.testing import suited
from explorer.training.curves import curves_figure


def record(graph, model="lightgcn", also=lambda progress: None, **settings):
    recording = Replay()

    def report(progress):
        if progress.phase != "train":
            return
        recording.note(progress)
        recording.capture(progress.model, progress.step)
        recording.validate(progress.model)
        also(progress)

    return recording, train(suited(graph, model), model, refit=False, report=report, **settings)


@pytest.mark.parametrize("model", MODELS)
def test_each_frame_keeps_the_list_that_the_model_gave_at_its_step(model):
    steps = {"steps": 4} if issubclass(MODELS[model], GradientRecommender) else {}
    live = []
    recording, _ = record(
        example("supper-club"), model, lambda at: live.append(rank(at.model, [2], 4)), **steps
    )
    assert len(recording.frames) == len(live) == steps.get("steps", 0) + 1
    for frame, ranking in zip(recording.frames, live, strict=True):
        listing = frame.snapshot.listing(2, 4)
        assert listing.scores == pytest.approx(ranking.scores[0], abs=1e-5)
        assert listing.items.tolist() == ranking.items[0].tolist()


def test_recording_changes_no_weight():
    _, watched = record(example("noise"), steps=12)
    alone = train(example("noise"), refit=False, steps=12)
    assert watched.model.user_vectors.equal(alone.model.user_vectors)


def test_ranks_are_given_for_validation_items_and_never_for_test_items():
    recording, run = record(example("noise"), steps=3)
    frame, user = recording.frames[-1].snapshot, int(run.split.validation.users[0])
    scores = (frame.vectors.items @ frame.vectors.users[user]).numpy()
    scores[run.split.train.history(user)] = -np.inf
    hidden = run.split.validation.targets.history(user)
    expected = {item: 1 + (scores > scores[item]).sum() for item in hidden}
    assert frame.listing(user, 10, expected).held_out == expected


def test_a_long_training_is_thinned_but_keeps_both_ends(monkeypatch):
    monkeypatch.setattr(replay, "MOST_FRAMES", 10)
    monkeypatch.setattr("explorer.training.recording.MOST_LOSSES", 8)
    recording, _ = record(example("chain"), steps=100)
    steps = [frame.step for frame in recording.frames]
    assert (len(steps), steps[0], steps[-1]) == (10, 0, 100)
    assert np.diff(steps).max() < 40
    assert len(recording.losses) == 8
    assert recording.losses[-1][0] == 100
    assert np.diff([0] + [step for step, _ in recording.losses]).max() < 50


def test_every_frame_keeps_its_map_when_only_a_few_models_fit(monkeypatch):
    monkeypatch.setattr(replay, "MOST_BYTES", 0)
    recording, run = record(example("chain"), steps=50)
    frames = recording.frames
    assert len({frame.map for frame in frames}) == 51
    assert len({frame.snapshot for frame in frames}) == replay.FEWEST_SNAPSHOTS
    assert all(frame.snapshot.step <= frame.step for frame in frames)
    recording.finish(run.model, 20)
    assert (recording.kept.snapshot.step, recording.frames) == (20, frames)
    settled = recording.last_map.work()
    assert np.corrcoef(settled.points.ravel(), frames[-1].map.points.ravel())[0, 1] > 0.8


def test_the_curves_draw_popularity_at_its_own_level_in_each_panel():
    recording, _ = record(example("noise"), steps=1)
    figure = go.Figure(theme.styled(curves_figure(recording)))
    levels = {shape.yref: shape.y0 for shape in figure.layout.shapes}
    assert levels == {"y2": recording.baseline.recall, "y3": recording.baseline.ndcg}


def test_the_map_never_flips_between_frames():
    frames = record(example("supper-club"), steps=40)[0].frames
    for earlier, later in pairwise(frames[5:]):
        for axis in range(2):
            assert np.corrcoef(earlier.map.points[:, axis], later.map.points[:, axis])[0, 1] > 0.8


def test_a_diverging_training_ends_with_advice():
    with pytest.raises(InputError, match="learning rate"):
        record(example("chain"), learning_rate=1e30)
