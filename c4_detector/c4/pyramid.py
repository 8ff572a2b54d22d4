"""Where a search looks: the scales, the region at each, and their census codes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.c4.window import Window

SCALE_STEP = 0.8
# Fills the codes beyond the image. It is rare in real pictures, so its weights learn to act as
# a bias for each amount of overhang.
OUTSIDE = 0b01011010

# How wrong a hypothesis may be: a factor in height, and a shift as a share of the height.
HEIGHT_SLACK = 1.3
SHIFT_SLACK = 0.14

Region = tuple[float, float, float, float]  # left, top, right, bottom, in image pixels
Boxes = tuple[tuple[float, ...], ...]
Strip = tuple[float, ...] | None


@dataclass
class Search:
    min_height: float
    hypotheses: Array = field(
        default_factory=lambda: np.empty((0, 4))
    )  # (N, 4) boxes to look around
    strip: tuple[float, float] | None = (0, 1)  # and all between these shares of the width

    def frozen(self) -> tuple[Boxes, Strip]:
        """The hypotheses and the strip, in a form that a cache can look up."""
        return tuple(map(tuple, self.hypotheses.tolist())), self.strip and tuple(self.strip)


@dataclass
class Level:
    """The census codes of one region at one scale."""

    codes: Array
    window: Window
    origin: tuple[float, float]  # image position of the top left of codes[0, 0]
    pixel: float  # image pixels a code

    def boxes(self, corners: Array) -> Array:
        """The tight image box of a person who fills the window at each corner."""
        return scored_boxes([(self, corners)], 0.0)[:, :4]


def scored_boxes(found: list[tuple[Level, Array]], scores: Array | float) -> Array:
    """(N, 5) for the corners of several levels. One pass over all costs far less than one each."""
    frames = []
    for level, _ in found:
        (span_x, span_y), (width, height) = level.window.span, level.window.person
        (x, y), pixel = level.origin, level.pixel
        left, top = x + (span_x - width) / 2 * pixel, y + (span_y - height) / 2 * pixel
        frames.append((left, top, width * pixel, height * pixel, pixel))
    boxes = np.array(frames).repeat([len(corners) for _, corners in found], axis=0)
    boxes[:, :2] += np.concatenate([corners for _, corners in found])[:, :2] * boxes[:, 4:]
    boxes[:, 4] = scores
    return boxes


class Pyramid:
    """Samples an image at any scale. Nothing is computed until a region asks for it."""

    def __init__(self, image: Array) -> None:
        self.height, self.width = image.shape[:2]
        self._octaves = [image]
        self._greys: dict[int, Array] = {}

    def levels(self, window: Window, search: Search, step: float = SCALE_STEP) -> Iterator[Level]:
        """The regions and scales that the search needs, and no others."""
        size = self.width, self.height
        for sampling in _samplings(size, window, search.min_height, *search.frozen(), step):
            yield self._sample(window, sampling)

    def level(self, window: Window, region: Region, scale: float) -> Level:
        """The codes of one region, which must overlap the image."""
        return self._sample(window, _sampling((self.width, self.height), window, region, scale))

    def _sample(self, window: Window, sampling: "_Sampling") -> Level:
        octave, grid, outside, origin, pixel = sampling
        codes = kernels.contour_codes(kernels.resample(self._grey(octave), *grid))
        if any(outside):
            codes = cv2.copyMakeBorder(codes, *outside, cv2.BORDER_CONSTANT, value=(OUTSIDE,))
        return Level(codes, window, origin, pixel)

    def octave(self, index: int) -> Array:
        """The image, halved `index` times."""
        while len(self._octaves) <= index:
            self._octaves.append(kernels.halve(self._octaves[-1]))
        return self._octaves[index]

    def _grey(self, index: int) -> Array:
        if index not in self._greys:
            finer = self._greys.get(index - 1)
            image = self.octave(index) if finer is None else kernels.halve(finer)
            self._greys[index] = (
                image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
            )
        return self._greys[index]


class _Sampling(NamedTuple):
    octave: int
    grid: tuple[float, float, float, tuple[int, int]]  # for `kernels.resample`
    outside: tuple[int, int, int, int]  # codes above, below, before and after the image
    origin: tuple[float, float]
    pixel: float


@lru_cache(maxsize=16)  # a camera asks for the same whole-frame search every time
def _samplings(
    size: tuple[int, int],
    window: Window,
    min_height: float,
    boxes: Boxes,
    strip: Strip,
    step: float,
) -> list[_Sampling]:
    (width, height), (over_x, over_y) = size, window.overhang
    patch_x, patch_y = (side + 2 * kernels.CODE_BORDER for side in window.span)
    scale, found = window.person[1] / min_height, []
    # Half of a window at least must be in the image.
    while min(height * scale / patch_y, width * scale / patch_x) >= 0.5:
        reach = patch_x / 2 / scale, patch_y / 2 / scale
        for region in regions_of(boxes, strip, width, window.person[1] / scale, reach):
            left, top = max(region[0], -over_x / scale), max(region[1], -over_y / scale)
            right = min(region[2], width + over_x / scale)
            bottom = min(region[3], height + over_y / scale)
            if (right - left) * scale >= patch_x and (bottom - top) * scale >= patch_y:
                found.append(_sampling(size, window, (left, top, right, bottom), scale))
        scale *= step
    return found


def _sampling(size: tuple[int, int], window: Window, region: Region, scale: float) -> _Sampling:
    (left, top, right, bottom), pixel = region, 1 / scale
    gaps = -top, bottom - size[1], -left, right - size[0]
    above, below, before, after = (max(round(gap * scale) - window.mirrored, 0) for gap in gaps)
    rows = round((bottom - top) * scale) - above - below
    columns = round((right - left) * scale) - before - after
    # Bilinear sampling aliases below half size, so start from the nearest larger octave.
    octave = max(0, math.floor(-math.log2(scale)))
    x = (left + (before + 0.5) * pixel) / 2**octave - 0.5
    y = (top + (above + 0.5) * pixel) / 2**octave - 0.5
    grid, border = (x, y, pixel / 2**octave, (rows, columns)), kernels.CODE_BORDER * pixel
    return _Sampling(
        octave, grid, (above, below, before, after), (left + border, top + border), pixel
    )


def regions_of(
    boxes: Boxes, strip: Strip, width: int, height: float, reach: tuple[float, float]
) -> list[Region]:
    """What people of about this `height` need, joined where that saves pixels."""
    start, end = math.inf, -math.inf
    if strip:
        start = strip[0] * width if strip[0] > 0 else -math.inf
        end = strip[1] * width if strip[1] < 1 else math.inf
    across, down = (side + SHIFT_SLACK * height for side in reach)
    centres = sorted(
        (x + w / 2, y + h / 2)
        for x, y, w, h in boxes
        if 1 / HEIGHT_SLACK <= h / height <= HEIGHT_SLACK and not start <= x + w / 2 <= end
    )
    regions: list[Region] = []
    for x, y in centres:
        region = x - across, y - down, x + across, y + down
        if regions:
            last = regions[-1]
            joined = last[0], min(last[1], region[1]), region[2], max(last[3], region[3])
            if _area(joined) < _area(last) + _area(region):
                regions[-1] = joined
                continue
        regions.append(region)
    if strip:
        regions.append((start - reach[0], -math.inf, end + reach[0], math.inf))
    return regions


def _area(region: Region) -> float:
    return (region[2] - region[0]) * (region[3] - region[1])
