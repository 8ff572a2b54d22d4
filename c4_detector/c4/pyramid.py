"""The image pyramid, which computes census codes only where a search needs them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_detector import images
from c4_detector.c4 import kernels
from c4_detector.c4.window import Window
from c4_detector.grouping import SCORE
from c4_detector.search import BoxTuples, Region, Search, Strip, search_regions

SCALE_STEP = 0.8
MIN_VISIBLE_SHARE = 0.5  # the pyramid ends once the image is smaller than this share of a window
# Fills the codes beyond the image. It is rare in real pictures, so its weights learn to act as
# a bias for each amount of overhang.
PADDING_CODE = 0b01011010


@dataclass
class Level:
    """The census codes of one region at one scale."""

    codes: Array
    window: Window
    origin: tuple[float, float]  # image position of the top left of codes[0, 0]
    pixels_per_code: float

    def boxes(self, corners: Array) -> Array:
        """The tight image box of a person who fills the window at each corner."""
        return scored_boxes([(self, corners)], 0.0)[:, :4]


def scored_boxes(windows: list[tuple[Level, Array]], scores: Array | float) -> Array:
    """The (N, 5) image boxes of the window corners of several levels, with the given scores.

    One pass over all the levels costs far less than a pass for each.
    """
    first_boxes = []  # at each level's corner (0, 0), with its pixels per code in the last column
    for level, _ in windows:
        (span_x, span_y), (width, height) = level.window.span, level.window.person_size
        (x, y), step = level.origin, level.pixels_per_code
        left, top = x + (span_x - width) / 2 * step, y + (span_y - height) / 2 * step
        first_boxes.append((left, top, width * step, height * step, step))
    boxes = np.array(first_boxes).repeat([len(corners) for _, corners in windows], axis=0)
    boxes[:, :2] += np.concatenate([corners for _, corners in windows])[:, :2] * boxes[:, -1:]
    boxes[:, SCORE] = scores
    return boxes


class _Sampling(NamedTuple):
    """How to compute one level."""

    octave: int
    grid: tuple[float, float, float, tuple[int, int]]  # the arguments of `images.resample`
    padding: tuple[int, int, int, int]  # codes above, below, left of and right of the image
    origin: tuple[float, float]
    pixels_per_code: float


class Pyramid:
    """Samples an image at any scale. Nothing is computed until a region asks for it."""

    def __init__(self, image: Array) -> None:
        self.height, self.width = image.shape[:2]
        self._octaves = [image]
        self._grey_octaves: dict[int, Array] = {}

    def levels(self, window: Window, search: Search, step: float = SCALE_STEP) -> Iterator[Level]:
        """The codes of each region and scale that the search needs."""
        size = self.width, self.height
        for sampling in _samplings(size, window, search.min_height, *search.cache_key(), step):
            yield self._sample(window, sampling)

    def level(self, window: Window, region: Region, scale: float) -> Level:
        """The codes of one region, which must overlap the image."""
        return self._sample(window, _sampling((self.width, self.height), window, region, scale))

    def octave(self, index: int) -> Array:
        """The image, halved `index` times."""
        while len(self._octaves) <= index:
            self._octaves.append(images.halve(self._octaves[-1]))
        return self._octaves[index]

    def _sample(self, window: Window, sampling: _Sampling) -> Level:
        """Resample one region, and take its census codes."""
        octave, grid, padding, origin, pixels_per_code = sampling
        codes = kernels.sobel_census(images.resample(self._grey_octave(octave), *grid))
        if any(padding):
            codes = cv2.copyMakeBorder(codes, *padding, cv2.BORDER_CONSTANT, value=(PADDING_CODE,))
        return Level(codes, window, origin, pixels_per_code)

    def _grey_octave(self, index: int) -> Array:
        """An octave in grey. Halving the grey one before it, if there is one, is the cheaper."""
        if index not in self._grey_octaves:
            finer = self._grey_octaves.get(index - 1)
            image = self.octave(index) if finer is None else images.halve(finer)
            self._grey_octaves[index] = images.to_grey(image)
        return self._grey_octaves[index]


@lru_cache(maxsize=16)  # a camera asks for the same whole-frame search every time
def _samplings(
    size: tuple[int, int],
    window: Window,
    min_height: float,
    hypotheses: BoxTuples,
    strip: Strip | None,
    step: float,
) -> list[_Sampling]:
    """Plan the levels of a search, from the finest scale to the coarsest."""
    (width, height), (overhang_x, overhang_y) = size, window.overhang
    window_width, window_height = (side + 2 * kernels.CODE_BORDER for side in window.span)
    scale = window.person_size[1] / min_height
    samplings = []
    while min(height * scale / window_height, width * scale / window_width) >= MIN_VISIBLE_SHARE:
        margin = window_width / 2 / scale, window_height / 2 / scale
        person_height = window.person_size[1] / scale
        regions = search_regions(hypotheses, strip, width, person_height, margin)
        for left, top, right, bottom in regions:
            left, top = max(left, -overhang_x / scale), max(top, -overhang_y / scale)
            right = min(right, width + overhang_x / scale)
            bottom = min(bottom, height + overhang_y / scale)
            if (right - left) * scale >= window_width and (bottom - top) * scale >= window_height:
                samplings.append(_sampling(size, window, (left, top, right, bottom), scale))
        scale *= step
    return samplings


def _sampling(size: tuple[int, int], window: Window, region: Region, scale: float) -> _Sampling:
    """Plan one level. What lies beyond the image's reflected border is padding."""
    (left, top, right, bottom), step = region, 1 / scale
    overhangs = -top, bottom - size[1], -left, right - size[0]
    above, below, before, after = (
        max(round(overhang * scale) - window.reflected_border, 0) for overhang in overhangs
    )
    rows = round((bottom - top) * scale) - above - below
    columns = round((right - left) * scale) - before - after
    # Bilinear sampling aliases below half size, so start from the nearest larger octave.
    octave = max(0, math.floor(-math.log2(scale)))
    x = (left + (before + 0.5) * step) / 2**octave - 0.5
    y = (top + (above + 0.5) * step) / 2**octave - 0.5
    grid = x, y, step / 2**octave, (rows, columns)
    border = kernels.CODE_BORDER * step
    origin = left + border, top + border
    return _Sampling(octave, grid, (above, below, before, after), origin, step)
