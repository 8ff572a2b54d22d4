"""What the trained models share: evidence becomes a probability in one way."""

from abc import ABC, abstractmethod

import numpy as np

from c4_core.arrays import Array
from c4_detector.c4.pyramid import Search


class Calibrated(ABC):
    calibration: tuple[float, float]  # the logistic curve's slope and intercept

    @abstractmethod
    def places(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and the evidence that each is a person, best first."""

    def people(self, image: Array, search: Search) -> Array:
        found = self.places(image, search)
        found[:, 4] = self.probability(found[:, 4])
        return found

    def probability(self, evidence: Array | float) -> Array:
        slope, intercept = self.calibration
        return (1 + np.tanh((slope * evidence + intercept) / 2)) / 2
