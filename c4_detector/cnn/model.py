"""The `default` model: C4's linear scan proposes boxes, and two networks score and refine them."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_detector import grouping
from c4_detector.c4 import kernels
from c4_detector.c4.pyramid import Pyramid, scored_boxes
from c4_detector.c4.svm import PEAK_RADIUS, LinearSvm
from c4_detector.calibrated import UNCALIBRATED, CalibratedModel, Calibration
from c4_detector.cnn.network import Network
from c4_detector.grouping import SCORE
from c4_detector.search import Search

# The budgets below are for 640x480 pixels at a `min_height` of 100, and grow with the workload.
REFERENCE_AREA = 6.4 * 4.8  # that image, in units of `min_height`
PROPOSALS = 48
BATCH = 4  # boxes
SECOND_STAGE_BATCHES = 3
WORKLOAD_TOLERANCE = 0.25  # a workload this far over a whole number does not enlarge the batch

# The networks correct a box's size, so the scan can start higher and take larger steps.
FIRST_SCALE, SCALE_STEP = 1.1, 0.76
MIN_VISIBLE_HEIGHT = 0.4  # of `min_height`: the visible part of someone who is cut off
MIN_HYPOTHESIS_WIDTH_PX = 4
MIN_FIRST_STAGE_LOGIT, STRONG_LOGIT = -2.0, -0.7
FIRST_STAGE_WEIGHT = 0.25  # its share of the final logit
PROPOSAL_NMS_IOU, FIRST_STAGE_NMS_IOU, FINAL_NMS_IOU = 0.55, 0.6, 0.45


class Proposals(NamedTuple):
    """The boxes for the first stage."""

    boxes: Array  # (N, 4)
    workload: float  # the size of the search, where a whole reference image is 1


@dataclass
class CnnModel(CalibratedModel):
    """A cascade of a linear SVM, a small network and a larger one. Its stored kind is `refined`."""

    linear: LinearSvm
    first_stage: Network
    second_stage: Network
    calibration: Calibration = UNCALIBRATED

    def raw_detections(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and their uncalibrated logits, best first."""
        pyramid = Pyramid(image)
        proposals, workload = propose(self.linear, pyramid, search)
        batch = BATCH * math.ceil(max(workload, 1) - WORKLOAD_TOLERANCE)
        budget = SECOND_STAGE_BATCHES * batch
        candidates = self.select_candidates(pyramid, proposals, budget)
        # The last batch is kept for a second pass over the best boxes, once they fit. A crowd
        # needs it for more candidates instead, and hypotheses fit well from the start.
        crowded = (candidates[:, SCORE] > STRONG_LOGIT).sum() > budget - batch
        reserved = 0 if crowded or search.strip is None else batch
        candidates = candidates[: budget - reserved]
        if not len(candidates):
            return candidates
        refined = self.second_stage.refine(pyramid, candidates)
        refined[:, SCORE] += FIRST_STAGE_WEIGHT * (candidates[:, SCORE] - refined[:, SCORE])
        tall_enough = refined[:, 3] >= MIN_VISIBLE_HEIGHT * search.min_height
        detections = grouping.weighted_nms(refined[tall_enough], FINAL_NMS_IOU)
        return self._second_pass(pyramid, detections, reserved)

    def select_candidates(self, pyramid: Pyramid, proposals: Array, max_count: int) -> Array:
        """Run the first stage: the best proposals, refined and with their logits."""
        if not len(proposals):
            return np.empty((0, 5))
        refined = self.first_stage.refine(pyramid, proposals)
        likely = refined[refined[:, SCORE] > MIN_FIRST_STAGE_LOGIT]
        return grouping.nms(likely, FIRST_STAGE_NMS_IOU, max_count)

    def _second_pass(self, pyramid: Pyramid, detections: Array, max_count: int) -> Array:
        """Refine up to `max_count` strong detections again, and average their two logits."""
        count = min(max_count, int((detections[:, SCORE] > STRONG_LOGIT).sum()))
        if not count:
            return detections
        refined = self.second_stage.refine(pyramid, detections[:count])
        refined[:, SCORE] = (refined[:, SCORE] + detections[:count, SCORE]) / 2
        detections[:count] = refined
        return grouping.nms(detections, FINAL_NMS_IOU, len(detections))


def propose(linear: LinearSvm, pyramid: Pyramid, search: Search) -> Proposals:
    """The search's hypotheses, and the best peaks of a linear scan of its strip.

    A hypothesis needs no scan: the networks are trained on boxes that are as loose.
    """
    hypotheses = search.hypotheses
    if len(hypotheses):
        hypotheses = clipped(hypotheses, pyramid.width, pyramid.height)
        tall_enough = hypotheses[:, 3] >= MIN_VISIBLE_HEIGHT * search.min_height
        hypotheses = hypotheses[tall_enough & (hypotheses[:, 2] >= MIN_HYPOTHESIS_WIDTH_PX)]
    if search.strip is None:
        return Proposals(hypotheses, len(hypotheses) / PROPOSALS)
    scan = Search(FIRST_SCALE * search.min_height, strip=search.strip)
    windows = [
        (level, kernels.peaks(linear.scan(level.codes), PEAK_RADIUS))
        for level in pyramid.levels(linear.window, scan, SCALE_STEP)
    ]
    if not windows:
        return Proposals(hypotheses, 0.0)
    scores = np.concatenate([peaks for _, peaks in windows])[:, kernels.PEAK_SCORE]
    scanned = clipped(scored_boxes(windows, scores), pyramid.width, pyramid.height)
    area = pyramid.width * pyramid.height / search.min_height**2 / REFERENCE_AREA
    workload = max(area, 1) * (search.strip[1] - search.strip[0])
    best = grouping.nms(scanned, PROPOSAL_NMS_IOU, round(PROPOSALS * workload))
    boxes = np.concatenate([hypotheses, best[:, :4]])
    return Proposals(boxes, workload + len(hypotheses) / PROPOSALS)
