"""Where to look in each frame: around people always, and through the rest of the view in turn."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import iou

SWEEP_S = 0.22  # all of the view is searched within this, which leaves a frame to spare of 0.3 s
MOST_PARTS = 4
FOCUS_S = 0.6  # a place stays under watch this long after a detection
MOST_WATCHED = 4
NEAR = 0.15  # IoU with such a place


class RoiScheduler:
    """It needs only its own detections, so the detector node does not wait for the tracker."""

    def __init__(self) -> None:
        self._recent = np.empty((0, 5))  # box and stamp
        self._stamp = -math.inf
        self._swept = 0.0

    def plan(
        self, stamp: float, width: int, hypotheses: Array | None
    ) -> tuple[Array | None, tuple[float, float] | None]:
        """The `hypotheses` and `strip` for `Detector.detect`."""
        elapsed, self._stamp = stamp - self._stamp, stamp
        self._recent = self._recent[np.abs(stamp - self._recent[:, 4]) <= FOCUS_S]
        parts = min(int(SWEEP_S / elapsed), MOST_PARTS) if elapsed > 0 else 1
        if parts <= 1 or not len(self._recent):
            return hypotheses, None
        start = self._swept if self._swept < 0.999 else 0.0
        self._swept = end = min(start + 1 / parts, 1.0)
        if hypotheses is None:
            return self._recent[:, :4], (start, end)
        middles = np.clip((hypotheses[:, 0] + hypotheses[:, 2] / 2) / width, 0, 0.998)
        watched = iou(hypotheses, self._recent).max(axis=1) > NEAR
        if watched.sum() > MOST_WATCHED:  # depth alone carries the far ones between sweeps
            watched[(-hypotheses[:, 3] * watched).argsort()[MOST_WATCHED:]] = False
        return hypotheses[watched | ((middles >= start) & (middles < end))], None

    def note(self, people: Array) -> None:
        """Remember this frame's (N, 4) detections."""
        if len(people):
            replaced = iou(self._recent, people).max(axis=1) > 0.3
            fresh = np.column_stack([people, np.full(len(people), self._stamp)])
            self._recent = np.vstack([self._recent[~replaced], fresh])
