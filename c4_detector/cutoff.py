"""The cut-off test, which measures recall on people whose head or legs are out of the frame."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import iou
from c4_detector.detector import Detector

FPPI = 0.3  # the test runs at the threshold that gives this on whole photos
HEAD_SHARE, LEG_SHARE = 0.35, 0.4  # of a person's height, cropped away
MIN_IOU = 0.4  # with the part that is left


class CutOffRecall(NamedTuple):
    """The share of people found in each of the two crops."""

    without_head: float
    without_legs: float


def cut_off_recall(
    detector: Detector, photos: Iterable[tuple[Array, Array]], threshold: float
) -> CutOffRecall:
    """Run the test on the tallest person of each (image, people) pair."""

    def is_found(crop: Array, visible_box: tuple[float, ...]) -> bool:
        detections = detector.detect(crop, threshold)
        return iou(detections, np.array([visible_box])).max(initial=0) >= MIN_IOU

    without_head, without_legs = [], []
    for image, people in photos:
        if len(people):
            x, y, w, h = people[people[:, 3].argmax()]
            top, bottom = max(round(y + HEAD_SHARE * h), 0), round(y + (1 - LEG_SHARE) * h)
            without_head.append(is_found(image[top:], (x, 0, w, y + h - top)))
            without_legs.append(is_found(image[:bottom], (x, y, w, bottom - y)))
    return CutOffRecall(float(np.mean(without_head)), float(np.mean(without_legs)))
