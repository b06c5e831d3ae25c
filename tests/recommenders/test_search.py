import math

import numpy as np
import pytest

from explorer.graph.examples import example
from explorer.recommenders.search import Grid, Scale, search
from explorer.training.recipes import settings_for


def searched(metric_at, name="penalty", axis=None, model="lightgcn", **chosen):
    """The value that was found, and those that were tried."""
    start, tried = settings_for(example("noise"), model, choose=[name], **chosen), []

    def measure(settings, _):
        tried.append(getattr(settings, name))
        return np.atleast_1d(metric_at(tried[-1]))

    return getattr(search(start, {name: axis or Scale()}, measure), name), tried


@pytest.mark.parametrize(
    ("peak", "factor", "count"), [(0, 1, 3), (-0.75, 3**-0.75, 4), (1.25, 3**1.25, 3), (9, 27, 4)]
)
def test_a_scale_finds_the_top_of_a_parabola(peak, factor, count):
    best, tried = searched(lambda at: 20 - (math.log(at / 0.01, 3) - peak) ** 2, penalty=0.01)
    assert (best, len(tried)) == (pytest.approx(0.01 * factor, rel=0.005), count)


def test_a_plateau_of_penalties_is_crossed_upwards():
    recalls = {0.01: 0.440, 0.03: 0.439, 0.09: 0.438, 0.27: 0.46}
    assert searched(recalls.get, penalty=0.01) == (0.27, list(recalls))


def test_a_count_stays_whole_and_within_its_limit():
    knn = {"name": "neighbours", "model": "itemknn"}
    assert searched(lambda count: 1 / count, neighbours=90, **knn) == (10, [90, 270, 30, 10])
    assert searched(lambda count: count, neighbours=900, **knn)[0] == 5000


@pytest.mark.parametrize(("gain", "kept"), [(0.5, 2), (0.01, 0)])
def test_a_grid_keeps_a_change_only_if_luck_would_not_explain_it(gain, kept):
    luck = np.tile([1.0, -1.0], 50)
    metrics = {0: 0 * luck, 1: luck + gain / 2, 2: luck + gain, 4: luck}
    found = searched(metrics.get, "tag_weight", Grid((0, 1, 2, 4, 8), first=0.0), tag_weight=1)
    assert found == (kept, [0, 1, 2, 4])
