"""The `hhm` model: five detectors scan one hierarchy, and their features double each octave."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_detector import grouping, kernels
from c4_detector.c4.pyramid import Search
from c4_detector.c4.window import ASPECT
from c4_detector.calibrated import Calibrated
from c4_detector.hhm import gradients, matrices
from c4_detector.hhm.cascade import Boosted
from c4_detector.hhm.jobs import PERSON, SMALLER, Job, bounds, jobs_of
from c4_detector.hhm.matrices import PATCH

MAX_DETECTORS = 16
SAME_PLACE, PART_OF_ANOTHER = 0.45, 0.65
POWER = 5  # a window votes with this power of its margin over the last threshold
OCTAVE_SAY = 2.4  # doubled features have smaller margins: this makes up for each doubling
MOST_ZOOM = 2.25
PIXELS_A_VOTE = 200  # bounds the time on a texture that fools the cascades everywhere


@dataclass
class Scale:
    """One detector, at one octave."""

    detector: int
    window: tuple[int, int]
    octave: int
    patches: Array  # the whole image's, each `PATCH << octave` pixels a side

    def boxes(self, corners: Array) -> Array:
        """The tight image box of a person who fills the window at each corner."""
        unit, height = PATCH << self.octave, PERSON * self.window[1]
        margins = (self.window[0] - ASPECT * height) / 2, (self.window[1] - height) / 2
        boxes = np.empty((len(corners), 4))
        boxes[:, :2], boxes[:, 2:] = corners[:, :2] + margins, (ASPECT * height, height)
        return boxes * unit


@dataclass
class Hhm(Calibrated):
    detectors: list[Boosted]
    calibration: tuple[float, float] = (1.0, 0.0)

    def __post_init__(self) -> None:
        if not 1 <= len(self.detectors) <= MAX_DETECTORS:
            raise ValueError(f"it must have 1 to {MAX_DETECTORS} detectors")
        self.windows = tuple(each.window for each in self.detectors)

    def places(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and the logarithm of their summed votes, best first."""
        # The detectors begin at one size. Only a `min_height` far from it calls for another image.
        smallest = PERSON * PATCH * min(height for _, height in self.windows)
        zoom, ratio = 1.0, SMALLER * smallest / search.min_height
        if ratio > 1:
            zoom = min(ratio, MOST_ZOOM)
            image = cv2.resize(gradients.grey_of(image), None, fx=zoom, fy=zoom)
        while ratio <= zoom / 2:
            zoom, image = zoom / 2, kernels.halve(image)
        search = Search(zoom * search.min_height, zoom * search.hypotheses, search.strip)
        found = self._places(image, search)
        found[:, :4] /= zoom
        return found

    def _places(self, image: Array, search: Search) -> Array:
        found = [np.empty((0, 5))]
        for scale, corners, scores in self.survivors(image, search):
            margins = scores.astype(float) - self.detectors[scale.detector].thresholds[-1]
            share = OCTAVE_SAY**scale.octave
            found.append(np.column_stack([scale.boxes(corners), share * margins**POWER + 1e-9]))
        votes, most = np.concatenate(found), 500 + image.shape[0] * image.shape[1] // PIXELS_A_VOTE
        if len(votes) > most:
            votes = votes[np.argpartition(-votes[:, 4], most)[:most]]
        return grouping.elect(votes, SAME_PLACE, PART_OF_ANOTHER)

    def survivors(
        self, image: Array, search: Search, step: int = 1
    ) -> Iterator[tuple[Scale, Array, Array]]:
        """The corners and scores of the windows that pass every level, scale by scale."""
        jobs = jobs_of(image.shape[1::-1], self.windows, search.min_height, *search.frozen())
        octaves = [_patches(image, jobs)] if jobs else []
        for job in jobs:
            while len(octaves) <= job.octave:
                octaves.append(kernels.halve(octaves[-1]))
            cells = matrices.hierarchy(matrices.cut(octaves[job.octave], job.area))
            for index, within in job.within():
                corners, scores = self.detectors[index].scan(cells, within, step)
                if len(scores):
                    scale = Scale(index, self.windows[index], job.octave, octaves[job.octave])
                    yield scale, corners + job.area[:2], scores


def _patches(image: Array, jobs: list[Job]) -> Array:
    """The image's patch histograms, computed only where the jobs read them."""
    rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
    needed = reduce(bounds, (job.patches() for job in jobs))
    # One more all round, so that the gradients within are those of the whole image.
    left, top = max(needed[0] - 1, 0), max(needed[1] - 1, 0)
    part = image[PATCH * top : PATCH * (needed[3] + 1), PATCH * left : PATCH * (needed[2] + 1)]
    return matrices.cut(gradients.patch_histograms(part), (-left, -top, columns - left, rows - top))
