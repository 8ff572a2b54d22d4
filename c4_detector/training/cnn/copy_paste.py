"""Copy-paste augmentation: people, and things that hide them, are pasted into views."""

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import intersections
from c4_detector.training.examples import Example

# A pair of numbers is the range of a uniform draw, unless it is a size.
PASTE_CHANCE, BACKGROUND_PASTE_CHANCE = 0.3, 0.4  # of adding people to a view
PASTED_PEOPLE = 1, 4
MAX_HIDDEN_SHARE = 0.65  # someone whose box is covered by more than this is ignored

# Who is cut out.
CUTOUT_MAX_ASPECT, CUTOUT_MIN_WIDTH_PX, CUTOUT_MIN_HEIGHT_PX = 0.55, 8, 100

# A pasted person. The height is a share of the view's, and the feet a share of the room left.
PERSON_HEIGHTS, PERSON_FEET, PERSON_STRETCHES = (0.3, 1.1), (-0.05, 1), (0.9, 1.1)
MIN_PERSON_WIDTH_PX = 4
# Most stand beside someone instead: these are in that person's height, and then in their own.
NEIGHBOUR_CHANCE = 0.7
NEIGHBOUR_HEIGHTS, NEIGHBOUR_HEIGHT_LIMITS_PX = (0.85, 1.3), (50, 400)
NEIGHBOUR_GAPS, NEIGHBOUR_DROPS = (0.15, 0.5), (0, 0.08)

# An occluder is a convex piece of another photo.
OCCLUDER_CHANCE = 0.2
OCCLUDER_SOURCE_SHARE = 0.3  # of that photo's sides
OCCLUDER_SIZE_PX, OCCLUDER_POINTS = (48, 96), (5, 30)
OCCLUDER_CORNERS, OCCLUDER_HEIGHTS = (-0.1, 0.7), (0.3, 0.8)  # as shares of the view
OCCLUDER_ASPECTS = 0.15, 0.6
OCCLUDER_SHIFTS_X, OCCLUDER_SHIFTS_Y = (-0.6, 0.6), (0.5, 0.85)  # as shares of a person's box

# A bare background is a coarse grid of similar colours.
BARE_CHANCE = 0.25
BARE_LEVELS, BARE_CONTRASTS, BARE_CELLS, BARE_TINT_SIGMA = (30, 240), (0, 40), (1, 14), 15


class CopyPaste:
    """Pastes people who are cut out of the examples, and pieces of scenery, into views."""

    def __init__(self, examples: list[Example], rng: np.random.Generator) -> None:
        self._examples, self._rng = examples, rng
        self._cutouts = [cutout for example in examples for cutout in _cutouts(example)]

    def paste(self, view: Example, is_background: bool = False) -> Example:
        """Perhaps add an occluder, and people beside and in front of those in the view.

        A background view, which is not about anyone, may be swapped for bare walls with people.
        """
        rng = self._rng
        chance = BACKGROUND_PASTE_CHANCE if is_background else PASTE_CHANCE
        if is_background and self._cutouts and rng.random() < BARE_CHANCE:
            view, chance = _bare_background(view, rng), 1.0
        if rng.random() < OCCLUDER_CHANCE:
            self._paste_occluder(view)
        if self._cutouts and rng.random() < chance:
            for _ in range(rng.integers(*PASTED_PEOPLE)):
                view = self._paste_person(view)
        return view

    def _paste_person(self, view: Example) -> Example:
        """Draw one person into the view's image, and return the view with its labels updated."""
        rng, (view_height, view_width) = self._rng, view.image.shape[:2]
        cutout = self._cutouts[rng.integers(len(self._cutouts))]
        height, x = rng.uniform(*PERSON_HEIGHTS) * view_height, rng.uniform(0, view_width)
        if len(view.people) and rng.random() < NEIGHBOUR_CHANCE:
            left, top, w, h = view.people[rng.integers(len(view.people))]
            height = float(
                np.clip(h * rng.uniform(*NEIGHBOUR_HEIGHTS), *NEIGHBOUR_HEIGHT_LIMITS_PX)
            )
            x = left + w / 2 + rng.choice([-1, 1]) * rng.uniform(*NEIGHBOUR_GAPS) * height
            feet = top + h + (height - h) / 2 + rng.uniform(*NEIGHBOUR_DROPS) * height
        else:
            feet = height + rng.uniform(*PERSON_FEET) * (view_height - height)
        width = height * cutout.shape[1] / cutout.shape[0] * rng.uniform(*PERSON_STRETCHES)
        width = max(width, MIN_PERSON_WIDTH_PX)
        box = np.array([[x - width / 2, feet - height, width, height]]).round()
        direction = rng.choice([-1, 1])
        _blend(view.image, cutout[:, ::direction], box[0])
        areas = view.people[:, 2:].prod(axis=1)
        hidden = intersections(view.people, box)[:, 0] > MAX_HIDDEN_SHARE * areas
        people = np.vstack([view.people[~hidden], box])
        ignored = np.vstack([view.ignored, view.people[hidden]])
        return Example(view.image, people, ignored, view.crowds)

    def _paste_occluder(self, view: Example) -> None:
        """Draw scenery over part of someone. It also teaches that pasted edges mean nothing."""
        rng, (height, width) = self._rng, view.image.shape[:2]
        source = self._examples[rng.integers(len(self._examples))]
        sides = np.array(source.image.shape[1::-1])
        corner = rng.random(2) * (1 - OCCLUDER_SOURCE_SHARE) * sides
        patch = np.r_[corner, OCCLUDER_SOURCE_SHARE * sides + 1].astype(int)
        if intersections(patch[None], np.vstack([source.people, source.ignored])).any():
            return
        x, y, w, h = patch
        occluder = cv2.resize(source.image[y : y + h, x : x + w], OCCLUDER_SIZE_PX)
        occluder = cv2.cvtColor(occluder, cv2.COLOR_BGR2BGRA)
        points = rng.integers(0, OCCLUDER_SIZE_PX, (rng.integers(*OCCLUDER_POINTS), 2), np.int32)
        mask = np.zeros(occluder.shape[:2], np.uint8)
        occluder[..., 3] = cv2.fillConvexPoly(mask, cv2.convexHull(points), (255,))

        x, y = rng.uniform(*OCCLUDER_CORNERS, 2) * (width, height)
        h = rng.uniform(*OCCLUDER_HEIGHTS) * height
        w = h * rng.uniform(*OCCLUDER_ASPECTS)
        if len(view.people):
            left, top, w, person_height = view.people[rng.integers(len(view.people))]
            x = left + rng.uniform(*OCCLUDER_SHIFTS_X) * w
            y = top + rng.uniform(*OCCLUDER_SHIFTS_Y) * person_height
            h = person_height / 2
        _blend(view.image, occluder, np.round([x, y, w, h]))


def _cutouts(example: Example) -> list[Array]:
    """BGRA pictures of the upright people whose outline is in one piece."""
    cutouts = []
    for box, outline, standing in zip(
        example.people, example.outlines, example.standing(CUTOUT_MAX_ASPECT), strict=False
    ):
        large = box[2] >= CUTOUT_MIN_WIDTH_PX and box[3] >= CUTOUT_MIN_HEIGHT_PX
        head_in_frame = box[1] > 1
        if standing and len(outline) == 1 and large and head_in_frame:
            x, y, w, h = box.astype(int)
            cutout = cv2.cvtColor(example.image[y : y + h, x : x + w], cv2.COLOR_BGR2BGRA)
            polygon = (outline[0] - (x, y)).round().astype(np.int32)
            mask = cv2.fillPoly(np.zeros((h, w), np.uint8), [polygon], (255,))
            cutout[..., 3] = cv2.blur(mask, (2, 2))
            cutouts.append(cutout)
    return cutouts


def _bare_background(view: Example, rng: np.random.Generator) -> Example:
    """A view of bare walls and floor, which robots see far more of than photographers do."""
    level, contrast = rng.uniform(*BARE_LEVELS), rng.uniform(*BARE_CONTRASTS)
    cells = level + rng.normal(0, contrast, (*rng.integers(*BARE_CELLS, 2), 1))
    colours = np.clip(cells + rng.normal(0, BARE_TINT_SIGMA, 3), 0, 255).astype(np.uint8)
    interpolation = cv2.INTER_NEAREST if rng.random() < 0.5 else cv2.INTER_LINEAR
    image = cv2.resize(colours, view.image.shape[1::-1], interpolation=interpolation)
    no_boxes = view.people[:0]
    return Example(image, no_boxes, no_boxes, no_boxes)


def _blend(image: Array, picture: Array, box: Array) -> None:
    """Draw a BGRA picture into a box of the image, which may reach past its borders."""
    x, y, w, h = box.astype(int)
    left, top = max(x, 0), max(y, 0)
    right, bottom = min(x + w, image.shape[1]), min(y + h, image.shape[0])
    if right > left and bottom > top:
        resized = cv2.resize(picture, (w, h), interpolation=cv2.INTER_AREA)
        visible = resized[top - y : bottom - y, left - x : right - x]
        opacity, region = visible[..., 3] / np.float32(255), np.s_[top:bottom, left:right]
        colour = cv2.cvtColor(visible, cv2.COLOR_BGRA2BGR)
        image[region] = cv2.blendLinear(colour, image[region], opacity, 1 - opacity)
