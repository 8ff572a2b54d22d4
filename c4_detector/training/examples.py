"""Photos in memory, with what is known about the people in them."""

from dataclasses import dataclass, field

import cv2
import numpy as np
from tqdm import tqdm

from c4_core.arrays import Array
from c4_core.boxes import clipped, intersections, iou, with_aspect
from c4_core.errors import InputError
from c4_detector.dataset import Photo, read_image
from c4_detector.scoring import ASPECT

RUN = 10  # neighbouring photos often show the same people, so they are held out together


@dataclass
class Example:
    image: Array
    people: Array  # (N, 4), to be found
    others: Array  # (N, 4) people who count neither as hits nor as background
    crowds: Array  # (N, 4) regions of such people
    outlines: list[list[Array]] = field(default_factory=list)  # polygons of each of `people`

    @classmethod
    def read(cls, photo: Photo, trusting: bool = False) -> "Example":
        """If `trusting`, confident model-labelled people join those of the set's authors."""
        image, people = read_image(photo.path), photo.people
        if trusting:
            new = person_overlaps(photo.confident, people).max(1, initial=0) < 0.4
            people = np.vstack([people, photo.confident[new]])
        others = photo.others[person_overlaps(photo.others, people).max(1, initial=0) < 0.5]
        size = image.shape[1::-1]
        return cls(
            image, clipped(people, *size), clipped(others, *size), photo.crowds, photo.outlines
        )

    def mirrored(self) -> "Example":
        flipped = [boxes.copy() for boxes in (self.people, self.others, self.crowds)]
        for boxes in flipped:
            boxes[:, 0] = self.image.shape[1] - boxes[:, 0] - boxes[:, 2]
        return Example(cv2.flip(self.image, 1), flipped[0], flipped[1], flipped[2])

    def standing(self, widest: float = 0.65) -> Array:
        """Which people look whole and upright, and are large enough to learn from."""
        _, y, w, h = self.people.T
        return (h >= 70) & (w < widest * h) & (y + h < self.image.shape[0] - 1)

    def in_crowd(self, boxes: Array) -> Array:
        return intersections(boxes, self.crowds).sum(axis=1) > boxes[:, 2] * boxes[:, 3] / 2


def person_overlaps(boxes: Array, others: Array) -> Array:
    """IoU that forgives a stride or an arm: the larger of the plain and the benchmark's."""
    narrowed = iou(with_aspect(boxes, ASPECT), with_aspect(others, ASPECT))
    return np.maximum(iou(boxes, others), narrowed)


def split(
    photos: list[Photo], hold_out: int, trusting: bool
) -> tuple[list[Example], list[Example]]:
    """Read the photos, and return those to fit and the one in `hold_out` that is kept back."""
    run = max(min(RUN, len(photos) // (2 * hold_out)), 1)
    fitted: list[Example] = []
    held: list[Example] = []
    for index, photo in enumerate(tqdm(photos, "reading photos", leave=False)):
        if index // run % hold_out == 1:
            held.append(Example.read(photo))
        else:
            fitted.append(Example.read(photo, trusting))
    if not all(any(each.standing().any() for each in part) for part in (fitted, held)):
        raise InputError("too few photos with a whole, upright person at least 70 px tall")
    return fitted, held
