"""Pasting people, and things that hide them, into views."""

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import intersections
from c4_detector.training.examples import Example

HIDDEN = 0.65  # someone whose box is covered by more than this is excused


class Paster:
    def __init__(self, examples: list[Example], random: np.random.Generator) -> None:
        self._examples, self._random = examples, random
        self._cutouts = [cutout for example in examples for cutout in _cutouts(example)]

    def paste(self, view: Example, always: float = 0.0) -> Example:
        """Add people beside and in front of those in the view. `always` is the chance of one."""
        random = self._random
        if always and self._cutouts and random.random() < 0.25:
            view, always = _plain(view, random), 1.0
        if random.random() < 0.2:
            self._paste_thing(view)
        if self._cutouts and random.random() < max(always, 0.3):
            for _ in range(random.integers(1, 4)):
                view = self._paste_person(view)
        return view

    def _paste_person(self, view: Example) -> Example:
        random, (height, width) = self._random, view.image.shape[:2]
        cutout = self._cutouts[random.integers(len(self._cutouts))]
        tall, x, feet = random.uniform(0.3, 1.1) * height, random.uniform(0, width), None
        if len(view.people) and random.random() < 0.7:
            left, top, w, h = view.people[random.integers(len(view.people))]
            tall = float(np.clip(h * random.uniform(0.85, 1.3), 50, 400))
            x = left + w / 2 + random.choice([-1, 1]) * random.uniform(0.15, 0.5) * tall
            feet = top + h + (tall - h) * 0.5 + random.uniform(0, 0.08) * tall
        feet = feet or tall + random.uniform(-0.05, 1) * (height - tall)
        wide = max(tall * cutout.shape[1] / cutout.shape[0] * random.uniform(0.9, 1.1), 4)
        box = np.array([[x - wide / 2, feet - tall, wide, tall]]).round()
        _blend(view.image, cutout[:, :: random.choice([-1, 1])], box[0])
        covered = intersections(view.people, box)[:, 0] > HIDDEN * view.people[:, 2:].prod(axis=1)
        people, others = [view.people[~covered], box], [view.others, view.people[covered]]
        return Example(view.image, np.vstack(people), np.vstack(others), view.crowds)

    def _paste_thing(self, view: Example) -> None:
        """A blob of scenery over part of someone. It also shows that pasted edges mean nothing."""
        random, (height, width) = self._random, view.image.shape[:2]
        source = self._examples[random.integers(len(self._examples))]
        sides = np.array(source.image.shape[1::-1])
        patch = np.r_[random.random(2) * 0.7 * sides, 0.3 * sides + 1].astype(int)
        if intersections(patch[None], np.vstack([source.people, source.others])).any():
            return
        x, y, w, h = patch
        thing = cv2.cvtColor(
            cv2.resize(source.image[y : y + h, x : x + w], (48, 96)), cv2.COLOR_BGR2BGRA
        )
        corners = cv2.convexHull(
            random.integers(0, (48, 96), (random.integers(5, 30), 2), np.int32)
        )
        thing[..., 3] = cv2.fillConvexPoly(np.zeros((96, 48), np.uint8), corners, (255,))
        box = np.r_[
            random.uniform(-0.1, 0.7, 2) * (width, height), 0, random.uniform(0.3, 0.8) * height
        ]
        box[2] = box[3] * random.uniform(0.15, 0.6)
        if len(view.people):
            left, top, w, h = view.people[random.integers(len(view.people))]
            box = np.array(
                [
                    left + random.uniform(-0.6, 0.6) * w,
                    top + random.uniform(0.5, 0.85) * h,
                    w,
                    h / 2,
                ]
            )
        _blend(view.image, thing, box.round())


def _cutouts(example: Example) -> list[Array]:
    """BGRA pictures of the upright people whose outline is in one piece."""
    found = []
    for box, outline, standing in zip(
        example.people, example.outlines, example.standing(0.55), strict=False
    ):
        if standing and len(outline) == 1 and box[3] >= 100 and box[1] > 1 and box[2] >= 8:
            x, y, w, h = box.astype(int)
            cutout = cv2.cvtColor(example.image[y : y + h, x : x + w], cv2.COLOR_BGR2BGRA)
            polygon = (outline[0] - (x, y)).round().astype(np.int32)
            cutout[..., 3] = cv2.blur(
                cv2.fillPoly(np.zeros((h, w), np.uint8), [polygon], (255,)), (2, 2)
            )
            found.append(cutout)
    return found


def _plain(view: Example, random: np.random.Generator) -> Example:
    """Bare walls and floor, which robots see far more of than photographers do."""
    patches = random.uniform(30, 240) + random.normal(
        0, random.uniform(0, 40), (*random.integers(1, 14, 2), 1)
    )
    colours = np.clip(patches + random.normal(0, 15, 3), 0, 255).astype(np.uint8)
    blocky = cv2.INTER_NEAREST if random.random() < 0.5 else cv2.INTER_LINEAR
    nobody = view.people[:0]
    return Example(
        cv2.resize(colours, view.image.shape[1::-1], interpolation=blocky), nobody, nobody, nobody
    )


def _blend(image: Array, picture: Array, box: Array) -> None:
    x, y, w, h = box.astype(int)
    left, top = max(x, 0), max(y, 0)
    right, bottom = min(x + w, image.shape[1]), min(y + h, image.shape[0])
    if right > left and bottom > top:
        sized = cv2.resize(picture, (w, h), interpolation=cv2.INTER_AREA)
        shown = sized[top - y : bottom - y, left - x : right - x]
        opacity, window = shown[..., 3] / np.float32(255), np.s_[top:bottom, left:right]
        colour = cv2.cvtColor(shown, cv2.COLOR_BGRA2BGR)
        image[window] = cv2.blendLinear(colour, image[window], opacity, 1 - opacity)
