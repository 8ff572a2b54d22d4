"""Data augmentation. A *view* is a random warp of a training photo, with its labels."""

import math

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_detector.training.cnn.copy_paste import CopyPaste
from c4_detector.training.cnn.photometric import distort
from c4_detector.training.examples import Example
from c4_detector.training.truncation import truncation_rows

VIEW_SIZE_PX, MIN_SIDE_PX = (352, 320), 32
UPRIGHT_ASPECT = 0.6  # a box narrower than this is of someone upright
# Narrow boxes are the walkers, so they are drawn more often. Wide ones often sit, or are hidden.
WALKER_ASPECT, WALKER_WEIGHT = 0.45, 4.0

# Most views are centred near one person. A background view is of any part of any photo.
PERSON_HEIGHTS_PX, MAX_PERSON_ZOOM = (64, 280), 1.6
MAX_OFF_CENTRE = 0.25  # as a share of the view
BACKGROUND_CHANCE, BACKGROUND_ZOOMS = 0.2, (0.5, 1.4)

ROLL_SIGMA_RAD, LOG_STRETCH_SIGMA, MAX_KEYSTONE = 0.05, 0.09, 0.3
MIN_BILINEAR_ZOOM = 0.6  # below this the photo is halved first, against aliasing
MIN_HOMOGENEOUS_W = 0.1  # keeps points near the warp's horizon finite
# A box is warped by the middles of its sides, since a person does not reach its corners.
SIDE_MIDDLES = np.array([[0.5, 0], [0.5, 1], [0, 0.5], [1, 0.5]])

TRUNCATE_CHANCE, TRUNCATE_SIDE_CHANCE, MAX_SIDE_TRUNCATION = 0.33, 0.15, 0.5
MIN_TRUNCATED_WIDTH_PX = 8

# What must be visible of a person who is to be learnt from.
MIN_VISIBLE_HEIGHT_PX, MIN_VISIBLE_SHARE = 36, 0.35
MAX_VISIBLE_ASPECT, MAX_VISIBLE_ASPECT_UPRIGHT = 0.66, 1.15


class Augmenter:
    """Makes random views of the examples, as other cameras in other places would have seen them."""

    def __init__(self, examples: list[Example], rng: np.random.Generator) -> None:
        self._examples, self._rng = examples, rng
        self._copy_paste = CopyPaste(examples, rng)
        self._people = [
            (example, box)
            for example in examples
            for box in example.people[example.standing(UPRIGHT_ASPECT)]
        ]
        is_walker = [w < WALKER_ASPECT * h for _, (_, _, w, h) in self._people]
        weights = np.where(is_walker, WALKER_WEIGHT, 1.0)
        self._cumulative_chances = np.cumsum(weights) / max(weights.sum(), 1)

    def sample(self) -> Example:
        """A new view: warped, pasted into, perhaps truncated and mirrored, and distorted."""
        rng = self._rng
        if not self._people or rng.random() < BACKGROUND_CHANCE:
            view = self._copy_paste.paste(self._background_view(), is_background=True)
        else:
            view = self._copy_paste.paste(self._person_view())
        if rng.random() < TRUNCATE_CHANCE:
            view = self._truncated(view)
        if rng.random() < 0.5:
            view = view.mirrored()
        view.image = distort(view.image, rng)
        return _relabelled(view)

    def _background_view(self) -> Example:
        """A view of any part of any example."""
        example = self._examples[self._rng.integers(len(self._examples))]
        centre = self._rng.random(2) * example.image.shape[1::-1]
        return self._warped(example, centre, self._rng.uniform(*BACKGROUND_ZOOMS))

    def _person_view(self) -> Example:
        """A view with one of the people near its middle, at a log-uniform height."""
        rng = self._rng
        example, (x, y, w, h) = self._people[
            np.searchsorted(self._cumulative_chances, rng.random())
        ]
        zoom = min(math.exp(rng.uniform(*np.log(PERSON_HEIGHTS_PX))) / h, MAX_PERSON_ZOOM)
        offset = rng.uniform(-MAX_OFF_CENTRE, MAX_OFF_CENTRE, 2) * VIEW_SIZE_PX / zoom
        return self._warped(example, np.array([x + w / 2, y + h / 2]) + offset, zoom)

    def _warped(self, example: Example, centre: Array, zoom: float) -> Example:
        """Zoom, stretch, roll and keystone about `centre`, as from a low or a raised camera."""
        rng, image = self._rng, example.image
        sides = np.array(image.shape[1::-1])
        size = np.maximum(np.minimum(VIEW_SIZE_PX, sides * zoom), MIN_SIDE_PX).astype(int)
        centre = np.clip(centre, size / zoom / 2, sides - size / zoom / 2)
        roll, stretch = rng.normal(0, ROLL_SIGMA_RAD), math.exp(rng.normal(0, LOG_STRETCH_SIGMA))
        cos, sin = zoom * math.cos(roll), zoom * math.sin(roll)
        keystone = rng.uniform(-MAX_KEYSTONE, MAX_KEYSTONE) * zoom / VIEW_SIZE_PX[1]
        about_origin = np.array([[cos * stretch, -sin, 0], [sin, cos, 0], [0, keystone, 1]])
        homography = _translation(size / 2) @ about_origin @ _translation(-centre)
        shrink = 2 if zoom < MIN_BILINEAR_ZOOM else 1
        source = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        # OpenCV counts from pixel centres, and boxes from pixel corners.
        matrix = _translation(-0.5) @ homography @ np.diag([shrink, shrink, 1]) @ _translation(0.5)
        warped = cv2.warpPerspective(source, matrix, tuple(size), borderMode=cv2.BORDER_REPLICATE)
        return example.transformed(warped, lambda boxes: _warped_boxes(boxes, homography))

    def _truncated(self, view: Example) -> Example:
        """Move the frame's edge through the tallest person."""
        visible = clipped(view.people, *view.image.shape[1::-1])
        if not len(visible):
            return view
        heights = np.where(visible[:, 2] > MIN_TRUNCATED_WIDTH_PX, visible[:, 3], 0)
        x, y, w, h = view.people[heights.argmax()]
        top, bottom = truncation_rows(y, h, len(view.image), self._rng)
        left = 0
        if self._rng.random() < TRUNCATE_SIDE_CHANCE:
            left = round(x + w * self._rng.uniform(0, MAX_SIDE_TRUNCATION))
        top, bottom, left = max(top, 0), max(bottom, 0), max(left, 0)
        image = np.ascontiguousarray(view.image[top:bottom, left:])
        if min(image.shape[:2]) < MIN_SIDE_PX:
            return view
        return view.transformed(image, lambda boxes: boxes - (left, top, 0, 0))


def _translation(offset: Array | float) -> Array:
    matrix = np.eye(3)
    matrix[:2, 2] = offset
    return matrix


def _warped_boxes(boxes: Array, homography: Array) -> Array:
    """The boxes of the same people after a warp."""
    middles = boxes[:, None, :2] + boxes[:, None, 2:] * SIDE_MIDDLES
    points = middles @ homography[:, :2].T + homography[:, 2]
    points = points[..., :2] / np.maximum(points[..., 2:], MIN_HOMOGENEOUS_W)
    return np.hstack([points.min(axis=1), np.ptp(points, axis=1)])


def _relabelled(view: Example) -> Example:
    """Clip the boxes, and ignore people who are too small, too wide or too far out of frame."""
    size = view.image.shape[1::-1]
    visible = clipped(view.people, *size)
    (w, h), (whole_w, whole_h) = visible[:, 2:].T, view.people[:, 2:].T
    upright = whole_w < UPRIGHT_ASPECT * whole_h
    max_aspect = np.where(upright, MAX_VISIBLE_ASPECT_UPRIGHT, MAX_VISIBLE_ASPECT)
    wanted = (h >= MIN_VISIBLE_HEIGHT_PX) & (w < max_aspect * h)
    wanted &= w * h > MIN_VISIBLE_SHARE * (whole_w * whole_h)
    ignored = np.vstack([visible[~wanted], clipped(view.ignored, *size)])
    return Example(view.image, visible[wanted], ignored, view.crowds)
