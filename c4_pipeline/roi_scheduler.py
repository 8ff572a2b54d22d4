"""Chooses the regions of each frame to search: around people always, and the rest in turn."""

import math
from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_detector.grouping import overlaps_any

SWEEP_S = 0.22  # the whole view is searched within this, which is 0.3 s less one 15 Hz frame
MAX_STRIPS = 4
WATCH_S = 0.6  # a region is searched in every frame for this long after a detection in it
MAX_WATCHED = 4  # depth alone carries the further people from one sweep to the next
WATCHED_IOU, REPLACED_IOU = 0.15, 0.3
SWEEP_END, LAST_MIDDLE = 0.999, 0.998  # just short of the right edge, as shares of the width


class Regions(NamedTuple):
    """Where `Detector.detect` is to search: its `hypotheses` and `strip`. Neither means all."""

    boxes: Array | None = None
    strip: tuple[float, float] | None = None


class RoiScheduler:
    """Plans each frame's search.

    It needs only its own detections, so the detector node does not wait for the tracker.
    """

    def __init__(self) -> None:
        self._watched = np.empty((0, 5))  # the box of each recent detection, and its time
        self._time_s = -math.inf
        self._swept = 0.0  # the share of the width that this sweep has covered

    def plan(self, time_s: float, width: int, hypotheses: Array | None) -> Regions:
        """Choose among the (N, 4) `hypotheses` or, if depth gives none, a strip of the image."""
        elapsed_s, self._time_s = time_s - self._time_s, time_s
        if len(self._watched):
            self._watched = self._watched[np.abs(time_s - self._watched[:, 4]) <= WATCH_S]
        strips = min(int(SWEEP_S / elapsed_s), MAX_STRIPS) if elapsed_s > 0 else 1
        if strips <= 1 or not len(self._watched):
            return Regions(hypotheses)

        start = self._swept if self._swept < SWEEP_END else 0.0
        self._swept = end = min(start + 1 / strips, 1.0)
        if hypotheses is None:
            return Regions(self._watched[:, :4], (start, end))
        middles = (hypotheses[:, 0] + hypotheses[:, 2] / 2) / width
        middles = np.minimum(np.maximum(middles, 0), LAST_MIDDLE)
        watched = overlaps_any(hypotheses, self._watched, WATCHED_IOU)
        if np.count_nonzero(watched) > MAX_WATCHED:
            tallest_first = (-hypotheses[:, 3] * watched).argsort()
            watched[tallest_first[MAX_WATCHED:]] = False
        return Regions(hypotheses[watched | ((middles >= start) & (middles < end))])

    def remember(self, boxes: Array) -> None:
        """Watch this frame's (N, 4) detections, in place of older ones that they overlap."""
        if len(boxes):
            replaced = overlaps_any(self._watched, boxes, REPLACED_IOU)
            new = np.empty((len(boxes), 5))
            new[:, :4], new[:, 4] = boxes, self._time_s
            self._watched = np.concatenate([self._watched[~replaced], new])
