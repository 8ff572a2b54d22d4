"""Training examples: photos in memory with their labels, and their split for calibration."""

from collections.abc import Callable
from dataclasses import dataclass, field

import cv2
import numpy as np
from tqdm import tqdm

from c4_core.arrays import Array
from c4_core.boxes import clipped, intersections, iou
from c4_core.errors import InputError
from c4_detector.dataset import Photo, read_image
from c4_detector.scoring import benchmark_iou

HOLD_OUT_RUN = 10  # neighbouring photos often show the same people, so they are held out together
MIN_PERSON_HEIGHT_PX = 70
MAX_STANDING_ASPECT = 0.65
# With these IoUs, a model-labelled box is of someone who already has a label.
PSEUDO_LABEL_DUPLICATE_IOU, IGNORED_DUPLICATE_IOU = 0.4, 0.5


@dataclass
class Example:
    """An image and its labels."""

    image: Array
    people: Array  # (N, 4), to be found
    ignored: Array  # (N, 4) people who count neither as hits nor as background
    crowds: Array  # (N, 4) regions of such people
    outlines: list[list[Array]] = field(default_factory=list)  # polygons of each of `people`

    @classmethod
    def read(cls, photo: Photo, use_pseudo_labels: bool = False) -> "Example":
        """Load a photo. With `use_pseudo_labels`, confident model-labelled people count too."""
        image, people = read_image(photo.path), photo.people
        if use_pseudo_labels:
            new = (
                lenient_iou(photo.pseudo_labels, people).max(1, initial=0)
                < PSEUDO_LABEL_DUPLICATE_IOU
            )
            people = np.vstack([people, photo.pseudo_labels[new]])
        overlap = lenient_iou(photo.ignored, people).max(1, initial=0)
        ignored = photo.ignored[overlap < IGNORED_DUPLICATE_IOU]
        size = image.shape[1::-1]
        return cls(
            image, clipped(people, *size), clipped(ignored, *size), photo.crowds, photo.outlines
        )

    def transformed(self, image: Array, move: Callable[[Array], Array]) -> "Example":
        """An example of a transformed image, in which `move` gives the new place of each box."""
        return Example(image, move(self.people), move(self.ignored), move(self.crowds))

    def mirrored(self) -> "Example":
        """The example, flipped from left to right."""

        def flip(boxes: Array) -> Array:
            flipped = boxes.copy()
            flipped[:, 0] = self.image.shape[1] - boxes[:, 0] - boxes[:, 2]
            return flipped

        return self.transformed(cv2.flip(self.image, 1), flip)

    def standing(self, max_aspect: float = MAX_STANDING_ASPECT) -> Array:
        """Which people look whole and upright, and are large enough to learn from."""
        _, y, w, h = self.people.T
        return (
            (h >= MIN_PERSON_HEIGHT_PX) & (w < max_aspect * h) & (y + h < self.image.shape[0] - 1)
        )

    def in_crowd(self, boxes: Array) -> Array:
        """Which boxes lie mostly in crowd regions."""
        return intersections(boxes, self.crowds).sum(axis=1) > boxes[:, 2] * boxes[:, 3] / 2


def lenient_iou(first: Array, second: Array) -> Array:
    """The larger of the plain IoU and the benchmark's, so that a stride or an arm is forgiven."""
    return np.maximum(iou(first, second), benchmark_iou(first, second))


def split(
    photos: list[Photo], hold_out: int, use_pseudo_labels: bool
) -> tuple[list[Example], list[Example]]:
    """Read the photos, and return the training examples and the one in `hold_out` held out."""
    run = max(min(HOLD_OUT_RUN, len(photos) // (2 * hold_out)), 1)
    training: list[Example] = []
    held_out: list[Example] = []
    for index, photo in enumerate(tqdm(photos, "reading photos", leave=False)):
        if index // run % hold_out == 1:
            held_out.append(Example.read(photo))
        else:
            training.append(Example.read(photo, use_pseudo_labels))
    if not all(any(example.standing().any() for example in part) for part in (training, held_out)):
        raise InputError(
            f"too few photos with a whole, upright person at least {MIN_PERSON_HEIGHT_PX} px tall"
        )
    return training, held_out
