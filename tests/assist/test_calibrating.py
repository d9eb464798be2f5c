import random

import pytest

from hran.assist.calibrating import fit_curve, with_threshold
from hran.models.calibration import Calibration, Curve

USUAL = Calibration().suggestions


def cases_of(truth, count=4000):
    rng = random.Random(0)
    estimates = [rng.random() for _ in range(count)]
    return [(estimate, rng.random() < truth(estimate)) for estimate in estimates]


def test_a_curve_is_recovered_from_its_cases():
    found = fit_curve(cases_of(Curve(1.4, 0.5, 0)), USUAL)
    assert (found.slope, found.bias) == pytest.approx((1.4, 0.5), abs=0.12)


@pytest.mark.parametrize("cases", [[], [(1.0, True)] * 500, [(0.0, True), (1.0, False)] * 500])
def test_odd_cases_still_give_a_rising_curve(cases):
    curve = with_threshold(fit_curve(cases, USUAL), cases, 0.8)
    assert 0 < curve(0) < curve(1) < 1


def test_the_threshold_is_the_lowest_that_is_right_often_enough():
    truth = Curve(1.0, 0.0, 0)
    cases = cases_of(truth)
    least = with_threshold(truth, cases, 0.8).least
    shown = [right for estimate, right in cases if truth(estimate) >= least]
    assert sum(shown) / len(shown) == pytest.approx(0.8, abs=0.02)
