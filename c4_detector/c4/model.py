"""The `c4` model: a linear SVM proposes windows, an HIK SVM scores them, and they vote."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import grouping
from c4_detector.c4 import kernels
from c4_detector.c4.pyramid import Pyramid, scored_boxes
from c4_detector.c4.svm import HikSvm, LinearSvm
from c4_detector.calibrated import UNCALIBRATED, CalibratedModel, Calibration
from c4_detector.search import Search

# A vote is the softplus of the HIK margin, offset so that a near miss still counts a little.
VOTE_OFFSET = 0.25
VOTE_SHARPNESS = 8.0
VOTING_IOU = 0.35
MAX_COVER = 0.7  # of the smaller box: above this, it is a part of the same person


@dataclass
class C4Model(CalibratedModel):
    """The paper's cascade of two SVMs on CENTRIST descriptors."""

    linear: LinearSvm
    hik: HikSvm
    calibration: Calibration = UNCALIBRATED

    def raw_detections(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and the logarithm of their summed votes, best first."""
        proposals, margins = [], []
        for level in Pyramid(image).levels(self.linear.window, search):
            peaks = self.linear.propose(level.codes)
            if len(peaks):
                # Neighbouring windows share most of their pixels, so the costly SVM scores
                # only the best, which then votes for all of them.
                proposals.append((level, peaks))
                descriptors = kernels.centrist_descriptors(level.codes, level.window, peaks)
                margins.append(self.hik.margins(descriptors))
        if not proposals:
            return np.empty((0, 5))
        sharpened = VOTE_SHARPNESS * (np.concatenate(margins) + VOTE_OFFSET)
        votes = np.logaddexp(0, sharpened) / VOTE_SHARPNESS
        support = np.concatenate([peaks for _, peaks in proposals])[:, kernels.PEAK_SUPPORT]
        boxes = scored_boxes(proposals, support * votes + grouping.MIN_VOTE)
        return grouping.box_voting(boxes, VOTING_IOU, MAX_COVER)
