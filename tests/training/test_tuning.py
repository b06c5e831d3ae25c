import math

import pytest

from explorer.datasets.examples import example
from explorer.training.recipes import settings_for
from explorer.training.tuning import Search, tuned_setting


def searched(recall_at, model="lightgcn", **chosen):
    start = settings_for(example("noise"), model, **chosen)
    search = Search(start, tuned_setting(start))
    while settings := search.propose():
        search.record(recall_at(getattr(settings, search.setting or "seed")))
    return search


@pytest.mark.parametrize("peak", [0.0012, 0.003, 0.006, 0.01, 0.02, 0.05, 0.1, 0.25])
def test_four_trials_come_near_a_peak_on_either_side(peak):
    search = searched(lambda value: 1 - 0.05 * math.log(value / peak) ** 2, penalty=0.01)
    values = [value for value, _ in search.tried]
    assert len(set(values)) == 4
    best = max(search.tried, key=lambda trial: trial[1])[0]
    assert 1 / 1.75 < best / peak < 1.75


def test_a_plateau_is_crossed_upwards():
    recalls = {0.01: 0.440, 0.03: 0.439, 0.09: 0.438, 0.27: 0.46}
    assert dict(searched(recalls.get, penalty=0.01).tried) == recalls


def test_each_kind_of_model_tunes_its_own_setting():
    knn = searched(lambda count: 1 / count, "itemknn", neighbours=90)
    assert [value for value, _ in knn.tried] == [90, 270, 30, 10]
    assert max(searched(lambda count: count, "itemknn", neighbours=900).tried)[0] == 5000
    assert searched(lambda _: 0.5, "ease").setting == "penalty"
    popularity = searched(lambda _: 0.5, "popularity")
    assert (popularity.trials, popularity.tried) == (1, [])
