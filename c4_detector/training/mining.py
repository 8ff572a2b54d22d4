"""Finding the windows that a model takes for people, but that are on no one."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

import numpy as np
from tqdm import tqdm

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_detector.training.examples import Example, person_overlaps

NEGATIVE_OVERLAP = 0.3  # a window on a leg, or around two people, is a negative


class Scanned(Protocol):
    def boxes(self, corners: Array) -> Array:
        """The tight image box of a person who fills the window at each corner."""


Scale = TypeVar("Scale", bound=Scanned)


def mine(
    examples: list[Example],
    suspects: Callable[[Example], tuple[Example, list[tuple[Scale, Array]]]],
    random: np.random.Generator,
) -> Iterator[list[tuple[Scale, Array]]]:
    """For each photo, half of them mirrored, the scale and corner of each mistake, shuffled.

    `suspects` gives the view that it scanned, and the corners that passed at each scale.
    """
    for example in tqdm(examples, "mining", leave=False):
        view, found = suspects(example.mirrored() if random.random() < 0.5 else example)
        places = [(scale, corner) for scale, corners in found for corner in corners]
        boxes = np.vstack([np.empty((0, 4)), *(scale.boxes(corners) for scale, corners in found)])
        boxes = clipped(boxes, *view.image.shape[1::-1])
        overlap = person_overlaps(boxes, np.vstack([view.people, view.others])).max(1, initial=0)
        mistakes = np.flatnonzero((overlap < NEGATIVE_OVERLAP) & ~view.in_crowd(boxes))
        yield [places[index] for index in random.permutation(mistakes)]
