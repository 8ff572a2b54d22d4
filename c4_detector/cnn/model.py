"""The `default` model: C4's linear scan proposes, a small network sifts and a larger decides."""

import math
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_detector import grouping, kernels
from c4_detector.c4.pyramid import Pyramid, Search, scored_boxes
from c4_detector.c4.svm import PEAK_REACH, LinearLayer
from c4_detector.calibrated import Calibrated
from c4_detector.cnn.network import Network

PROPOSALS = 48  # for 640x480 pixels at the default `min_height`; it grows with the area scanned
# The networks correct a box's size, so the scan can start higher and take larger steps.
FIRST_SCALE, SCALE_STEP = 1.1, 0.76
SIFT_LOG_ODDS, STRONG_LOG_ODDS = -2.0, -0.7
BATCH = 4  # the judge gets three of these for the usual search
SIFTER_SAY = 0.25
SAME_PROPOSAL, SAME_FINALIST, SAME_PERSON = 0.55, 0.6, 0.45
SMALLEST = 0.4  # of `min_height`: the visible part of someone who is cut off


@dataclass
class Refiner(Calibrated):
    linear: LinearLayer
    sifter: Network
    judge: Network
    calibration: tuple[float, float] = (1.0, 0.0)

    def places(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and their uncalibrated log odds, best first."""
        pyramid = Pyramid(image)
        boxes, load = propose(self.linear, pyramid, search)
        batch = BATCH * math.ceil(max(load, 1) - 0.25)
        boxes = sift(self.sifter, pyramid, boxes, 3 * batch)
        # In a crowd, all three of the judge's batches go to first looks. Otherwise the last gives
        # the best a second look, once their boxes fit. Hypotheses fit well from the start.
        crowded = (boxes[:, 4] > STRONG_LOG_ODDS).sum() > 2 * batch
        again = 0 if crowded or search.strip is None else batch
        boxes = boxes[: 3 * batch - again]
        if not len(boxes):
            return boxes
        judged = self.judge.judge(pyramid, boxes)
        judged[:, 4] += SIFTER_SAY * (boxes[:, 4] - judged[:, 4])
        places = grouping.pool(judged[judged[:, 3] >= SMALLEST * search.min_height], SAME_PERSON)
        again = min(again, int((places[:, 4] > STRONG_LOG_ODDS).sum()))
        if not again:
            return places
        second = self.judge.judge(pyramid, places[:again])
        second[:, 4] = (second[:, 4] + places[:again, 4]) / 2
        places[:again] = second
        return grouping.distinct(places, SAME_PERSON, len(places))


def propose(linear: LinearLayer, pyramid: Pyramid, search: Search) -> tuple[Array, float]:
    """Boxes to sift, and the size of the search as a multiple of the usual one.

    A hypothesis needs no scan: the networks are trained on boxes that are as loose.
    """
    boxes = search.hypotheses
    if len(boxes):
        boxes = clipped(boxes, pyramid.width, pyramid.height)
        boxes = boxes[(boxes[:, 3] >= SMALLEST * search.min_height) & (boxes[:, 2] >= 4)]
    if search.strip is None:
        return boxes, len(boxes) / PROPOSALS
    levels = pyramid.levels(
        linear.window, Search(FIRST_SCALE * search.min_height, strip=search.strip), SCALE_STEP
    )
    found = [(level, kernels.peaks(linear.scan(level.codes), PEAK_REACH)) for level in levels]
    if not found:
        return boxes, 0.0
    scanned = scored_boxes(found, np.concatenate([peaks for _, peaks in found])[:, 2])
    area = pyramid.width * pyramid.height / search.min_height**2 / (6.4 * 4.8)
    load = max(area, 1) * (search.strip[1] - search.strip[0])
    scanned = clipped(scanned, pyramid.width, pyramid.height)
    best = grouping.distinct(scanned, SAME_PROPOSAL, round(PROPOSALS * load))
    return np.concatenate([boxes, best[:, :4]]), load + len(boxes) / PROPOSALS


def sift(sifter: Network, pyramid: Pyramid, boxes: Array, most: int) -> Array:
    """The `most` best boxes that could be people, corrected, with their log odds."""
    if not len(boxes):
        return np.empty((0, 5))
    judged = sifter.judge(pyramid, boxes)
    return grouping.distinct(judged[judged[:, 4] > SIFT_LOG_ODDS], SAME_FINALIST, most)
