"""Hard negative mining: finding the windows that a model passes but that are on no one."""

from collections.abc import Callable, Iterator
from typing import Protocol, TypeVar

import numpy as np
from tqdm import tqdm

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_detector.training.examples import Example, lenient_iou

MAX_NEGATIVE_IOU = 0.3  # a window on a leg, or around two people, is a negative


class ScannedScale(Protocol):
    """One scale of a scan: a C4 pyramid level, or an HHM cascade at one octave."""

    def boxes(self, corners: Array) -> Array:
        """The tight image box of a person who fills the window at each corner."""


Scale = TypeVar("Scale", bound=ScannedScale)


def mine_negatives(
    examples: list[Example],
    scan: Callable[[Example], tuple[Example, list[tuple[Scale, Array]]]],
    rng: np.random.Generator,
) -> Iterator[list[tuple[Scale, Array]]]:
    """Yield the scale and corner of each false positive, shuffled, one photo at a time.

    Half of the photos are mirrored. `scan` returns the example as it scanned it, and the corners
    that passed at each scale.
    """
    for example in tqdm(examples, "mining", leave=False):
        view, passed = scan(example.mirrored() if rng.random() < 0.5 else example)
        windows = [(scale, corner) for scale, corners in passed for corner in corners]
        boxes = np.vstack([np.empty((0, 4)), *(scale.boxes(corners) for scale, corners in passed)])
        boxes = clipped(boxes, *view.image.shape[1::-1])
        overlap = lenient_iou(boxes, np.vstack([view.people, view.ignored])).max(1, initial=0)
        false_positives = np.flatnonzero((overlap < MAX_NEGATIVE_IOU) & ~view.in_crowd(boxes))
        yield [windows[index] for index in rng.permutation(false_positives)]
