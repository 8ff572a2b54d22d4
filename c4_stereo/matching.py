"""Disparity from a raw stereo pair, only where the cloud has samples.

This is Hirschmüller's semi-global matching along three paths, on the images' slopes, so that the
cameras need not agree on brightness. Costs are bytes, sixteen disparities at a time. A window is
only two rows tall, since the near floor slants too steeply for a square one.
"""

import math
from dataclasses import replace
from functools import lru_cache

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.camera import Camera
from c4_stereo.frame import Disparity, RightView

MATCH_WIDTH = 320  # each 2x2 pixels give one sample
NEAREST_M = 0.5
# A cost is the sum of four differences in slope, and is under 100.
RULES = {
    "step": 8,  # what a path pays to move by one disparity
    "jump": 56,  # and by more. Paying more would smooth a chair leg away
    "margin": 8,  # disparities that total within this of the best...
    "widest": 3,  # ...must lie within this of each other
    "noise": 2,  # a match is evidence once it costs this much less than a blank view
    "alike": 24,  # sixteenths of a pixel, between neighbours on one surface
    "enough": 20,  # evidence among them
}
SPECK_SAMPLES = 32  # an island of no more than this is a mismatch


def match_pair(image: Array, camera: Camera, right: RightView) -> Disparity:
    matcher = matcher_for(camera, right.camera)
    return matcher.match(*matcher.rectify(image, right.image))


class Matcher:
    """For one pair of cameras. It keeps nothing from frame to frame."""

    def __init__(self, left: Camera, right: Camera) -> None:
        if (left.width, left.height) != (right.width, right.height):
            raise InputError(
                f"the left image is {left.width}x{left.height} "
                f"and the right {right.width}x{right.height}"
            )
        self._size = MATCH_WIDTH, 2 * max(round(left.height * MATCH_WIDTH / left.width / 2), 1)
        self._scaling = cv2.INTER_AREA if left.width >= MATCH_WIDTH else cv2.INTER_LINEAR
        left, right = left.resized(*self._size), right.resized(*self._size)
        self._focal_baseline = left.projection[0, 3] - right.projection[0, 3]
        if not self._focal_baseline > 0:
            raise InputError(
                "the right CameraInfo's P[3] must be -fx * baseline: "
                "calibrate the pair as stereo, and check that left and right are not swapped"
            )
        centred = right.projection.copy()
        centred[0, 2] = left.projection[0, 2]  # so that infinity has no disparity
        self._maps = left.rectifying_maps(), replace(right, projection=centred).rectifying_maps()
        self._inside = [_inside(maps) for maps in self._maps]
        needed = min(self._focal_baseline / NEAREST_M, _loops.MOST_DISPARITIES)
        self._levels = 32 * math.ceil(needed / 32)

    def rectify(self, left: Array, right: Array) -> tuple[Array, Array]:
        """Both views: grey, `MATCH_WIDTH` across, and with their rows in line."""
        views = []
        for image, maps in zip((left, right), self._maps, strict=True):
            grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
            small = cv2.resize(grey, self._size, interpolation=self._scaling)
            views.append(cv2.remap(small, *maps, cv2.INTER_LINEAR))
        return views[0], views[1]

    def match(self, left: Array, right: Array) -> Disparity:
        """Match what `rectify` gave. What is blank, hidden from one view or unsure has none."""
        (width, height), levels = self._size, self._levels
        if not left.shape == right.shape == (height, width):
            raise InputError(f"the views must be rectified first, to {width}x{height} grey")
        views = np.full((2, height, levels + width), _loops.FLAT_SLOPE, np.uint8)
        for image, inside, view in zip((left, right), self._inside, views, strict=True):
            _loops.slopes(np.ascontiguousarray(image), inside, view[:, levels:])
        sixteenths = match_slopes(views, levels)
        cv2.filterSpeckles(sixteenths, 0, SPECK_SAMPLES, RULES["alike"])
        return Disparity(sixteenths * np.float32(1 / 16), self._focal_baseline, 0.0)


matcher_for = lru_cache(maxsize=2)(Matcher)


def match_slopes(views: Array, levels: int) -> Array:
    """Sixteenths of a pixel, or 0, for each 2x2 cell of two views after `levels` blank columns."""
    rows, columns = views.shape[1] // 2, (views.shape[2] - levels) // 2
    matches = np.zeros((2, rows + 2, columns + 2 * _loops.CONFIRM_SIDE), np.int16)
    sums, notes = np.zeros((3, columns, levels + 16), np.uint8), np.empty((3, columns), np.int32)
    _loops.match_cells(views, RULES, sums, notes, matches)
    sixteenths = np.empty((rows, columns), np.int16)
    _loops.confirm(matches, RULES, sixteenths)
    return sixteenths


def _inside(maps: tuple[Array, Array]) -> Array:
    """1 where a rectified pixel and its neighbours come from the image: its border is no edge."""
    whole = cv2.remap(np.full(maps[1].shape, 255, np.uint8), *maps, cv2.INTER_LINEAR) == 255
    return cv2.erode(whole.view(np.uint8), np.ones((3, 3), np.uint8))
