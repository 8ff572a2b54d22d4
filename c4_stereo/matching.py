"""Disparity from a raw stereo pair, only where the cloud has samples.

This is Hirschmüller's semi-global matching along three paths, on the images' horizontal
gradients, so that the cameras need not agree on brightness. Costs are bytes, sixteen disparities at
a time. A window is only two rows tall, since the near floor slants too steeply for a square one.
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
MIN_DEPTH_M = 0.5  # the search reaches in to here, if `MAX_DISPARITIES` allows
# A cost is the sum of four absolute differences of gradients, and is under 100.
PARAMETERS = {
    "step_penalty": 8,  # P1: what a path pays to move by one disparity
    "jump_penalty": 56,  # P2: and by more. Paying more would smooth a chair leg away
    "uniqueness_margin": 8,  # disparities whose total cost is within this of the best...
    "uniqueness_span": 3,  # ...must lie within this of each other
    "noise_cost": 2,  # a match is evidence once it costs this much less than a blank view
    "max_neighbour_difference": 24,  # sixteenths of a pixel, between neighbours on one surface
    "min_evidence": 20,  # summed over a match and those neighbours
}
MAX_SPECKLE_SAMPLES = 32  # an island of no more than this is a mismatch


def match_pair(image: Array, camera: Camera, right: RightView) -> Disparity:
    """Rectifies and matches a raw pair, given the left image and its camera."""
    matcher = _cached_matcher(camera, right.camera)
    return matcher.match(*matcher.rectify(image, right.image))


class Matcher:
    """The stereo matcher for one pair of cameras. It keeps nothing from frame to frame."""

    def __init__(self, left: Camera, right: Camera) -> None:
        if (left.width, left.height) != (right.width, right.height):
            raise InputError(
                f"the left image is {left.width}x{left.height} "
                f"and the right {right.width}x{right.height}"
            )
        self._size = MATCH_WIDTH, 2 * max(round(left.height * MATCH_WIDTH / left.width / 2), 1)
        self._interpolation = cv2.INTER_AREA if left.width >= MATCH_WIDTH else cv2.INTER_LINEAR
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
        self._valid_masks = [_valid_mask(maps) for maps in self._maps]
        needed = min(self._focal_baseline / MIN_DEPTH_M, _loops.MAX_DISPARITIES)
        self._levels = _loops.DISPARITY_STEP * math.ceil(needed / _loops.DISPARITY_STEP)

    def rectify(self, left: Array, right: Array) -> tuple[Array, Array]:
        """Returns both views in grey, `MATCH_WIDTH` across, and with their rows in line."""
        views = []
        for image, maps in zip((left, right), self._maps, strict=True):
            grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
            small = cv2.resize(grey, self._size, interpolation=self._interpolation)
            views.append(cv2.remap(small, *maps, cv2.INTER_LINEAR))
        return views[0], views[1]

    def match(self, left: Array, right: Array) -> Disparity:
        """Matches rectified views. What is blank, occluded or ambiguous gets no disparity."""
        width, height = self._size
        levels = self._levels
        if not left.shape == right.shape == (height, width):
            raise InputError(f"the views must be rectified first, to {width}x{height} grey")
        views = np.full((2, height, levels + width), _loops.ZERO_GRADIENT, np.uint8)
        for image, valid, view in zip((left, right), self._valid_masks, views, strict=True):
            _loops.x_gradients(np.ascontiguousarray(image), valid, view[:, levels:])
        sixteenths = match_gradients(views, levels)
        max_difference = PARAMETERS["max_neighbour_difference"]
        cv2.filterSpeckles(sixteenths, 0, MAX_SPECKLE_SAMPLES, max_difference)
        pixels = sixteenths * np.float32(1 / _loops.DISPARITY_SCALE)
        return Disparity(pixels, self._focal_baseline, 0.0)


_cached_matcher = lru_cache(maxsize=2)(Matcher)


def match_gradients(views: Array, levels: int) -> Array:
    """The disparity of each 2x2 cell in sixteenths of a pixel, or 0 where it has no match.

    `views` are the two images' gradients, each after `levels` blank columns.
    """
    rows, columns = views.shape[1] // 2, (views.shape[2] - levels) // 2
    border_rows, border_columns = _loops.SUPPORT_BORDER
    matches = np.zeros((2, rows + 2 * border_rows, columns + 2 * border_columns), np.int16)
    records = np.zeros((3, columns, levels + _loops.RECORD_PADDING), np.uint8)
    scratch = np.empty((3, columns), np.int32)
    _loops.match_cells(views, PARAMETERS, records, scratch, matches)
    sixteenths = np.empty((rows, columns), np.int16)
    _loops.keep_supported(matches, PARAMETERS, sixteenths)
    return sixteenths


def _valid_mask(maps: tuple[Array, Array]) -> Array:
    """A mask of the rectified pixels that come from inside the image, with all their neighbours.

    Without it, the image's own border would be matched as an edge.
    """
    white = np.full(maps[1].shape, 255, np.uint8)
    inside = cv2.remap(white, *maps, cv2.INTER_LINEAR) == 255
    return cv2.erode(inside.view(np.uint8), np.ones((3, 3), np.uint8))
