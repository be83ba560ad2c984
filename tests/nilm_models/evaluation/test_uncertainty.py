import numpy as np
import pytest

from benchmarks.calibration import rates
from nilm_models.evaluation.uncertainty import paired_p_value, score_interval


def test_intervals_cover_the_truth_and_equal_models_are_seldom_told_apart():
    _, covered, two_differ, any_differs = rates(houses=25, skill=2.5, trials=300, models=4)
    assert 0.92 <= covered <= 0.98
    assert two_differ <= 0.07
    assert any_differs <= 0.07


def test_a_perfect_score_on_few_houses_is_not_certain():
    assert score_interval(1.0, np.ones(1000), units=8) == pytest.approx((0.59, 1), abs=0.01)


def test_one_house_says_nothing_of_others():
    assert score_interval(0.9, np.full(1000, 0.9), units=1) == (0, 1)


def test_pairing_finds_a_small_steady_gain_unless_it_is_the_best_of_very_many():
    random = np.random.default_rng(0)
    houses = random.normal(0.8, 0.05, 1000)
    better = houses + random.normal(0.01, 0.003, 1000)
    assert (
        paired_p_value(0.01, better, houses, units=50)
        < 0.05
        < paired_p_value(0.01, better, houses, 50, among=100)
    )
