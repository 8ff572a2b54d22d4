"""The CENTRIST descriptors that the SVMs learn from: people, and hard negatives."""

import math
from collections.abc import Callable

import numpy as np
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector import MIN_HEIGHT
from c4_detector.c4 import kernels
from c4_detector.c4.pyramid import SCALE_STEP, Level, Pyramid
from c4_detector.c4.window import Window
from c4_detector.search import Search
from c4_detector.training.examples import Example
from c4_detector.training.mining import mine_negatives
from c4_detector.training.truncation import truncation_rows

TRUNCATE_CHANCE = 0.5  # for a window that overhangs
MAX_SHIFT = 1.2  # in codes: a little over half the scan's stride


def positive_descriptors(
    examples: list[Example], window: Window, copies: int, rng: np.random.Generator
) -> Array:
    """Descriptors of each person and their mirror image, as misaligned as a scan leaves them."""
    descriptors = [np.empty((0, kernels.BINS), np.uint16)]
    half_size = np.array(window.span) / 2 + kernels.CODE_BORDER
    for example in tqdm(examples, "cutting out people", leave=False):
        for view in example, example.mirrored():
            whole = Pyramid(view.image)
            for x, y, w, h in np.repeat(view.people[view.standing()], copies, axis=0):
                pyramid = whole
                if window.overhangs and rng.random() < TRUNCATE_CHANCE:
                    top, bottom = truncation_rows(y, h, len(view.image), rng)
                    pyramid, y = Pyramid(view.image[top:bottom]), y - top
                scale = window.person_size[1] / h * SCALE_STEP ** rng.uniform(-0.5, 0.5)
                shift = rng.uniform(-MAX_SHIFT, MAX_SHIFT, 2) / scale
                centre = np.array([x + w / 2, y + h / 2]) + shift
                region = (*(centre - half_size / scale), *(centre + half_size / scale))
                codes = pyramid.level(window, region, scale).codes
                descriptors.append(kernels.centrist_descriptors(codes, window, np.zeros((1, 2))))
    return np.concatenate(descriptors)


def negative_descriptors(
    examples: list[Example],
    window: Window,
    propose: Callable[[Array], Array],
    count: int,
    rng: np.random.Generator,
    hardness: Callable[[Array], Array] | None = None,
) -> Array:
    """Up to about `count` background windows among the corners that `propose` finds in codes.

    Each photo gives at most its share: its hardest, or else a random choice. Every call sees
    the photos at new scales, and half of them mirrored.
    """
    share = math.ceil(count / len(examples))
    descriptors = [np.empty((0, kernels.BINS), np.uint16)]

    def scan(view: Example) -> tuple[Example, list[tuple[Level, Array]]]:
        search = Search(MIN_HEIGHT * SCALE_STEP ** rng.random())
        levels = Pyramid(view.image).levels(window, search)
        return view, [(level, propose(level.codes)) for level in levels]

    for windows in mine_negatives(examples, scan, rng):
        if hardness is None:
            descriptors.append(_describe(windows[:share]))
        else:
            counts = _describe(windows)
            descriptors.append(counts[np.argsort(-hardness(counts))[:share]])
    return np.concatenate(descriptors)


def _describe(windows: list[tuple[Level, Array]]) -> Array:
    """The descriptor of each (level, corner)."""
    counts = np.empty((len(windows), kernels.BINS), np.uint16)
    for row, (level, corner) in enumerate(windows):
        counts[row] = kernels.centrist_descriptors(level.codes, level.window, corner[None])[0]
    return counts
