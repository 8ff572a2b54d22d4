import numpy as np
import pytest

from c4_detector import scoring

PEOPLE = np.array([[0, 0, 41, 100], [200, 0, 41, 100]], float)


def test_each_person_is_claimed_once_by_the_best_score_whatever_the_width():
    found = np.array([[0, 0, 41, 100, 0.5], [-40, 0, 121, 100, 0.9], [230, 0, 41, 100, 0.7]])
    assert scoring.match(found, PEOPLE).tolist() == [False, True, False]


def test_the_curve_of_a_worked_example():
    found = np.array(
        [
            [0, 0, 41, 100, 0.9],
            [400, 0, 30, 79, 0.85],  # unmatched and short: ignored
            [500, 0, 41, 100, 0.8],
            [200, 0, 41, 100, 0.7],
        ]
    )
    curve = scoring.score([(found, PEOPLE), (found[:0], PEOPLE)])
    assert (curve.recall_at(0.1), curve.recall_at(1)) == (0.25, 0.5)
    assert curve.at_threshold(0.75) == (0.25, 0.5)
    assert curve.threshold_at(0.3) == 0.9
    assert curve.miss_rate == pytest.approx((0.75**7 * 0.5**2) ** (1 / 9))
