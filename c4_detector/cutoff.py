"""The cut-off test: is a person still found when the frame loses their head, or their legs?"""

from collections.abc import Iterable

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import iou
from c4_detector.detector import Detector

FPPI = 0.3  # the test runs at the threshold that gives this on whole photos
HEAD_SHARE, LEG_SHARE = 0.35, 0.4
MIN_OVERLAP = 0.4


def found_cut_off(
    detector: Detector, photos: Iterable[tuple[Array, Array]], threshold: float
) -> tuple[float, float]:
    """The share of each (image, people)'s tallest person found without head, and without legs."""
    hits = []
    for image, people in photos:
        if len(people):
            x, y, w, h = people[people[:, 3].argmax()]
            top, bottom = max(round(y + HEAD_SHARE * h), 0), round(y + (1 - LEG_SHARE) * h)
            crops = (image[top:], (x, 0, w, y + h - top)), (image[:bottom], (x, y, w, bottom - y))
            hits.append(
                [
                    iou(detector.detect(crop, threshold), np.array([part])).max(initial=0)
                    for crop, part in crops
                ]
            )
    head, legs = np.mean(np.array(hits) >= MIN_OVERLAP, axis=0)
    return float(head), float(legs)
