"""The `c4` model: the linear scan proposes, the HIK layer votes, and votes are pooled."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import grouping, kernels
from c4_detector.c4.pyramid import Pyramid, Search, scored_boxes
from c4_detector.c4.svm import HikLayer, LinearLayer
from c4_detector.calibrated import Calibrated

VOTE_OFFSET = 0.25  # windows a little on the wrong side of the HIK layer still count a little
VOTE_SHARPNESS = 8.0
SAME_PLACE = 0.35
PART_OF_ANOTHER = 0.7


@dataclass
class Cascade(Calibrated):
    linear: LinearLayer
    hik: HikLayer
    calibration: tuple[float, float] = (1.0, 0.0)

    def places(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and the logarithm of their summed votes, best first."""
        found, margins = [], []
        for level in Pyramid(image).levels(self.linear.window, search):
            peaks = self.linear.propose(level.codes)
            if len(peaks):
                # Neighbouring windows share most of their pixels, so the costly layer judges
                # only the best, which then votes for all of them.
                found.append((level, peaks))
                margins.append(
                    self.hik.margins(kernels.histograms(level.codes, level.window, peaks))
                )
        if not found:
            return np.empty((0, 5))
        each = (
            np.logaddexp(0, VOTE_SHARPNESS * (np.concatenate(margins) + VOTE_OFFSET))
            / VOTE_SHARPNESS
        )
        windows = np.concatenate([peaks for _, peaks in found])[:, 3]
        return grouping.elect(
            scored_boxes(found, windows * each + 1e-9), SAME_PLACE, PART_OF_ANOTHER
        )
