"""Fitting a model's raw scores to probabilities, on photos that it was not trained on."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from c4_core.errors import InputError
from c4_detector import MIN_HEIGHT, scoring
from c4_detector.calibrated import CalibratedModel, Calibration
from c4_detector.search import Search
from c4_detector.training.examples import Example, lenient_iou

IGNORED_IOU = 0.4
DETECTIONS_PER_HIT = 4  # the fit uses only this many of the best detections
EXTRA_NEGATIVE_GAP = 2  # in raw score


def held_out_curve(model: CalibratedModel, examples: list[Example]) -> scoring.Curve:
    """The model's curve on upright people of `MIN_HEIGHT` or more. Others count neither way."""
    results = []
    for example in examples:
        detections = model.raw_detections(example.image, Search(MIN_HEIGHT))
        wanted = example.standing() & (example.people[:, 3] >= MIN_HEIGHT)
        ignored = np.vstack([example.people[~wanted], example.ignored])
        on_ignored = lenient_iou(detections, ignored).max(1, initial=0) >= IGNORED_IOU
        on_ignored |= example.in_crowd(detections)
        counted = scoring.match(detections, example.people[wanted]) | ~on_ignored
        results.append((detections[counted], example.people[wanted]))
    return scoring.score(results)


def fit_calibration(curve: scoring.Curve) -> Calibration:
    """Fit a logistic curve to the outcomes of the best detections (Platt scaling)."""
    # The thousands of detections with very low scores would otherwise decide the slope. One
    # extra negative below the rest gives even a flawless model something to fit.
    count = DETECTIONS_PER_HIT * int(curve.hits.sum())
    if count:
        scores = np.append(curve.scores[:count], curve.scores[:count].min() - EXTRA_NEGATIVE_GAP)
        fit = LogisticRegression().fit(scores[:, None], np.append(curve.hits[:count], False))
        if fit.coef_[0, 0] > 0:
            return Calibration(float(fit.coef_[0, 0]), float(fit.intercept_[0]))
    raise InputError("the model does no better than chance on the held-out photos: add photos")
