import numpy as np
import pytest
from scipy import stats

from explorer.comparison.intervals import Gain, paired_gain


def test_with_one_seed_it_is_the_paired_t_interval():
    scores, base = np.random.default_rng(0).random((2, 1, 30))
    gain = paired_gain(scores, base)
    assert (gain.low, gain.high) == pytest.approx(
        stats.ttest_rel(scores[0], base[0]).confidence_interval()
    )


def test_where_only_seeds_differ_it_is_their_t_interval():
    by_seed = np.array([0.03, -0.01, 0.04])
    gain = paired_gain(0.5 + by_seed[:, None] * np.ones(1000), np.full((1, 1000), 0.5))
    assert (gain.low, gain.high) == pytest.approx(
        stats.ttest_1samp(by_seed, 0).confidence_interval()
    )
    assert gain.sign == 0


@pytest.mark.parametrize(("seed_spread", "least"), [(0, 0.93), (0.005, 0.93), (0.03, 0.87)])
def test_the_interval_holds_the_truth_about_95_times_in_100(seed_spread, least):
    random, held = np.random.default_rng(1), []
    for _ in range(600):
        differences = random.normal(0.02, 0.1, 200) + random.normal(0, seed_spread, (3, 1))
        gain = paired_gain(differences + random.normal(0, 0.1, (3, 200)), np.zeros((3, 200)))
        held.append(gain.low < 0.02 < gain.high)
    assert least < np.mean(held) < 0.99


def test_equal_scores_and_single_users_are_unclear():
    same = np.random.default_rng(0).random((3, 20))
    assert paired_gain(same, same).sign == 0
    assert paired_gain(np.ones((3, 1)), np.zeros((3, 1))).sign == 0


def test_a_gain_reads_as_a_share_of_the_base():
    assert Gain(0.5, 0.03, 0.02, 0.04).text(signed=False) == "6% (4% to 8%)"
    assert Gain(0.5, 0.005, -0.002, 0.012).text() == "+1.0% (−0.4% to +2.4%)"
    assert Gain(0.0, 0.02, 0.01, 0.03).text() == "+0.020 (+0.010 to +0.030)"
    assert Gain(0.002, 0.08, 0.07, 0.09).text() == "+0.080 (+0.070 to +0.090)"
