"""The `hhm` model: five cascades scan one hierarchy, and their features double each octave."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_detector import grouping, images
from c4_detector.c4.window import TIGHT_BOX_ASPECT
from c4_detector.calibrated import UNCALIBRATED, CalibratedModel, Calibration
from c4_detector.hhm import gradients, matrices
from c4_detector.hhm.cascade import BoostedCascade
from c4_detector.hhm.jobs import MIN_RELATIVE_HEIGHT, PERSON_HEIGHT_SHARE, Job, plan_jobs, union
from c4_detector.hhm.matrices import PATCH
from c4_detector.search import Search

MAX_CASCADES = 16
MAX_ZOOM = 2.25
VOTING_IOU = 0.45
MAX_COVER = 0.65  # of the smaller box: above this, it is a part of the same person
VOTE_EXPONENT = 5  # a window votes with this power of its margin over the last threshold
OCTAVE_GAIN = 2.4  # doubled features have smaller margins: this makes up for each doubling
# These cap the votes, and so the time, on a texture that fools the cascades everywhere.
BASE_VOTES, PIXELS_PER_VOTE = 500, 200


@dataclass
class Scale:
    """One cascade, at one octave."""

    cascade_index: int
    window: tuple[int, int]  # width and height, in patches
    octave: int
    patches: Array  # the whole image's, each `PATCH << octave` pixels a side

    def boxes(self, corners: Array) -> Array:
        """The tight image box of a person who fills the window at each corner."""
        height = PERSON_HEIGHT_SHARE * self.window[1]
        width = TIGHT_BOX_ASPECT * height
        margins = (self.window[0] - width) / 2, (self.window[1] - height) / 2
        boxes = np.empty((len(corners), 4))
        boxes[:, :2], boxes[:, 2:] = corners[:, :2] + margins, (width, height)
        return boxes * (PATCH << self.octave)


@dataclass
class HhmModel(CalibratedModel):
    """Boosted cascades whose window sizes cover one octave, so that no pyramid is needed."""

    cascades: list[BoostedCascade]
    calibration: Calibration = UNCALIBRATED

    def __post_init__(self) -> None:
        if not 1 <= len(self.cascades) <= MAX_CASCADES:
            raise ValueError(f"it must have 1 to {MAX_CASCADES} cascades")
        self.windows = tuple(cascade.window for cascade in self.cascades)

    def raw_detections(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and the logarithm of their summed votes, best first."""
        # The cascades begin at one size. Only a `min_height` far from it needs a resized image.
        smallest_person = PERSON_HEIGHT_SHARE * PATCH * min(height for _, height in self.windows)
        ideal_zoom = MIN_RELATIVE_HEIGHT * smallest_person / search.min_height
        zoom = 1.0
        if ideal_zoom > 1:
            zoom = min(ideal_zoom, MAX_ZOOM)
            image = cv2.resize(images.to_grey(image), None, fx=zoom, fy=zoom)
        while ideal_zoom <= zoom / 2:
            zoom, image = zoom / 2, images.halve(image)
        search = Search(zoom * search.min_height, zoom * search.hypotheses, search.strip)
        detections = grouping.box_voting(self._votes(image, search), VOTING_IOU, MAX_COVER)
        detections[:, :4] /= zoom
        return detections

    def _votes(self, image: Array, search: Search) -> Array:
        """The (N, 5) box and vote of each window that passes."""
        by_scale = [np.empty((0, 5))]
        for scale, corners, scores in self.survivors(image, search):
            margins = scores.astype(float) - self.cascades[scale.cascade_index].thresholds[-1]
            weights = OCTAVE_GAIN**scale.octave * margins**VOTE_EXPONENT + grouping.MIN_VOTE
            by_scale.append(np.column_stack([scale.boxes(corners), weights]))
        votes = np.concatenate(by_scale)
        max_count = BASE_VOTES + image.shape[0] * image.shape[1] // PIXELS_PER_VOTE
        if len(votes) > max_count:
            votes = votes[np.argpartition(-votes[:, grouping.SCORE], max_count)[:max_count]]
        return votes

    def survivors(
        self, image: Array, search: Search, step: int = 1
    ) -> Iterator[tuple[Scale, Array, Array]]:
        """The corners and scores of the windows that pass every level, scale by scale."""
        jobs = plan_jobs(image.shape[1::-1], self.windows, search.min_height, *search.cache_key())
        if not jobs:
            return
        octaves = [_needed_patches(image, jobs)]
        for job in jobs:
            while len(octaves) <= job.octave:
                octaves.append(images.halve(octaves[-1]))
            cells = matrices.hierarchy(matrices.crop(octaves[job.octave], job.area))
            for index, local_corners in job.local_scans():
                corners, scores = self.cascades[index].scan(cells, local_corners, step)
                if len(scores):
                    scale = Scale(index, self.windows[index], job.octave, octaves[job.octave])
                    yield scale, corners + job.area[:2], scores


def _needed_patches(image: Array, jobs: list[Job]) -> Array:
    """The image's patch histograms, computed only where the jobs read them."""
    rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
    left, top, right, bottom = reduce(union, (job.first_octave_area() for job in jobs))
    # One more patch all round, so that the gradients within are those of the whole image.
    left, top, right, bottom = max(left - 1, 0), max(top - 1, 0), right + 1, bottom + 1
    part = image[PATCH * top : PATCH * bottom, PATCH * left : PATCH * right]
    whole_image = -left, -top, columns - left, rows - top
    return matrices.crop(gradients.patch_histograms(part), whole_image)
