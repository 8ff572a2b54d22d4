"""The base of the trained models, which turns raw scores into probabilities by Platt scaling."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_detector.grouping import SCORE
from c4_detector.search import Search


class Calibration(NamedTuple):
    """The line that maps a raw score to log odds."""

    slope: float
    intercept: float


UNCALIBRATED = Calibration(1.0, 0.0)


class CalibratedModel(ABC):
    """A model whose raw scores have been fitted to probabilities on held-out photos."""

    calibration: Calibration

    @abstractmethod
    def raw_detections(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and their uncalibrated scores, best first."""

    def detect(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and the probability that each is a person, best first."""
        detections = self.raw_detections(image, search)
        detections[:, SCORE] = self.probability(detections[:, SCORE])
        return detections

    def probability(self, raw_score: Array | float) -> Array:
        """The probability that a box with this raw score is a person."""
        slope, intercept = self.calibration
        return sigmoid(slope * raw_score + intercept)


def sigmoid(logit: Array | float) -> Array:
    """The logistic function, in a form that cannot overflow."""
    return (1 + np.tanh(logit / 2)) / 2
