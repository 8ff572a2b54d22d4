"""Random views of the training photos: what other cameras, in other places, would have seen."""

import math

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_detector.training.c4.descriptors import cut_lines
from c4_detector.training.cnn.copy_paste import Paster
from c4_detector.training.cnn.photometric import degraded
from c4_detector.training.examples import Example

SIZE = 352, 320
HEIGHTS = 64, 280  # of the person whom a view is about
EMPTY_SHARE = 0.2


class Views:
    def __init__(self, examples: list[Example], random: np.random.Generator) -> None:
        self._examples, self._random = examples, random
        self._paster = Paster(examples, random)
        self._people = [(each, box) for each in examples for box in each.people[each.standing(0.6)]]
        # Narrow boxes are the walkers; wide ones often sit, or are half hidden.
        weights = np.array([4.0 if box[2] < 0.45 * box[3] else 1.0 for _, box in self._people])
        self._chances = np.cumsum(weights) / max(weights.sum(), 1)

    def draw(self) -> Example:
        random = self._random
        if not self._people or random.random() < EMPTY_SHARE:
            example = self._examples[random.integers(len(self._examples))]
            centre, zoom = random.random(2) * example.image.shape[1::-1], random.uniform(0.5, 1.4)
            view = self._paster.paste(self._warped(example, centre, zoom), always=0.4)
        else:
            example, (x, y, w, h) = self._people[np.searchsorted(self._chances, random.random())]
            zoom = min(math.exp(random.uniform(*np.log(HEIGHTS))) / h, 1.6)
            centre = np.array([x + w / 2, y + h / 2]) + random.uniform(-0.25, 0.25, 2) * SIZE / zoom
            view = self._paster.paste(self._warped(example, centre, zoom))
        view = self._cut_off(view) if random.random() < 0.33 else view
        view = view.mirrored() if random.random() < 0.5 else view
        view.image = degraded(view.image, random)
        return _sorted_out(view)

    def _warped(self, example: Example, centre: Array, zoom: float) -> Example:
        """Zoom, stretch, roll and keystone about `centre`, as from a low or a raised camera."""
        random, image = self._random, example.image
        sides = np.array(image.shape[1::-1])
        size = np.maximum(np.minimum(SIZE, sides * zoom), 32).astype(int)
        centre = np.clip(centre, size / zoom / 2, sides - size / zoom / 2)
        roll, stretch = random.normal(0, 0.05), math.exp(random.normal(0, 0.09))
        cos, sin = zoom * math.cos(roll), zoom * math.sin(roll)
        keystone = random.uniform(-0.3, 0.3) * zoom / SIZE[1]
        middle = np.array([[cos * stretch, -sin, 0], [sin, cos, 0], [0, keystone, 1]])
        warp = _shift(size / 2) @ middle @ _shift(-centre)
        shrink = 2 if zoom < 0.6 else 1
        source = cv2.resize(image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
        pixels = _shift(-0.5) @ warp @ np.diag([shrink, shrink, 1]) @ _shift(0.5)
        warped = cv2.warpPerspective(source, pixels, tuple(size), borderMode=cv2.BORDER_REPLICATE)

        def moved(boxes: Array) -> Array:
            # The middles of the sides, not the corners: a person does not fill their box.
            marks = boxes[:, None, :2] + boxes[:, None, 2:] * [
                [0.5, 0],
                [0.5, 1],
                [0, 0.5],
                [1, 0.5],
            ]
            points = marks @ warp[:, :2].T + warp[:, 2]
            points = points[..., :2] / np.maximum(points[..., 2:], 0.1)
            return np.hstack([points.min(axis=1), np.ptp(points, axis=1)])

        return Example(warped, moved(example.people), moved(example.others), moved(example.crowds))

    def _cut_off(self, view: Example) -> Example:
        """Move the frame's edge through the tallest person."""
        shown = clipped(view.people, *view.image.shape[1::-1])
        if not len(shown):
            return view
        x, y, w, h = view.people[(shown[:, 3] * (shown[:, 2] > 8)).argmax()]
        top, bottom = cut_lines(y, h, self._random)
        left = round(x + w * self._random.uniform(0, 0.5)) if self._random.random() < 0.15 else 0
        top, left = max(top, 0), max(left, 0)
        image = view.image[top : None if bottom is None else max(bottom, 0), left:]
        if min(image.shape[:2]) < 32:
            return view
        people, others, crowds = (
            b - (left, top, 0, 0) for b in (view.people, view.others, view.crowds)
        )
        return Example(np.ascontiguousarray(image), people, others, crowds)


def _shift(offset: Array | float) -> Array:
    matrix = np.eye(3)
    matrix[:2, 2] = offset
    return matrix


def _sorted_out(view: Example) -> Example:
    """Clip the boxes, and excuse people who are too small, too wide or too far out of frame."""
    size = view.image.shape[1::-1]
    shown = clipped(view.people, *size)
    (w, h), whole = shown[:, 2:].T, view.people[:, 2] * view.people[:, 3]
    upright = view.people[:, 2] < 0.6 * view.people[:, 3]
    wanted = (h >= 36) & (w < np.where(upright, 1.15, 0.66) * h) & (w * h > 0.35 * whole)
    others = np.vstack([shown[~wanted], clipped(view.others, *size)])
    return Example(view.image, shown[wanted], others, view.crowds)
