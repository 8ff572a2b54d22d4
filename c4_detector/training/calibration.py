"""Turning a model's evidence into probabilities, on photos that it was not fitted to."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from c4_core.errors import InputError
from c4_detector import MIN_HEIGHT, scoring
from c4_detector.c4.pyramid import Search
from c4_detector.calibrated import Calibrated
from c4_detector.training.examples import Example, person_overlaps


def held_out_curve(model: Calibrated, examples: list[Example]) -> scoring.Curve:
    """Scored on upright people of `MIN_HEIGHT` or more. Anyone else counts neither way."""
    results = []
    for example in examples:
        places = model.places(example.image, Search(MIN_HEIGHT))
        wanted = example.standing() & (example.people[:, 3] >= MIN_HEIGHT)
        rest = np.vstack([example.people[~wanted], example.others])
        excused = (person_overlaps(places, rest).max(1, initial=0) >= 0.4) | example.in_crowd(
            places
        )
        counted = scoring.match(places, example.people[wanted]) | ~excused
        results.append((places[counted], example.people[wanted]))
    return scoring.score(results)


def fit_calibration(curve: scoring.Curve) -> tuple[float, float]:
    # The thousands of places with next to no evidence would otherwise decide the slope. One
    # false place below them all gives even a flawless model something to fit.
    top = 4 * int(curve.hits.sum())
    if top:
        scores = np.append(curve.scores[:top], curve.scores[:top].min() - 2)
        fit = LogisticRegression().fit(scores[:, None], np.append(curve.hits[:top], False))
        if fit.coef_[0, 0] > 0:
            return float(fit.coef_[0, 0]), float(fit.intercept_[0])
    raise InputError("the model does no better than chance on the held-out photos: add photos")
