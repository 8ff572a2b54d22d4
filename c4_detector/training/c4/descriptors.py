"""CENTRIST descriptors of people, and of what an SVM mistakes for people."""

import math
from collections.abc import Callable

import numpy as np
from tqdm import tqdm

from c4_core.arrays import Array
from c4_detector import MIN_HEIGHT, kernels
from c4_detector.c4.pyramid import SCALE_STEP, Level, Pyramid, Search
from c4_detector.c4.window import Window
from c4_detector.training.examples import Example
from c4_detector.training.mining import mine

CUT_OFF_SHARE = 0.5  # of the copies, for a window that hangs


def positives(
    examples: list[Example], window: Window, copies: int, random: np.random.Generator
) -> Array:
    """Each person and their mirror image, misaligned as much as the scan may misalign them."""
    found = [np.empty((0, kernels.BINS), np.uint16)]
    half = np.array(window.span) / 2 + kernels.CODE_BORDER
    for example in tqdm(examples, "cutting out people", leave=False):
        for view in example, example.mirrored():
            whole = Pyramid(view.image)
            for x, y, w, h in np.repeat(view.people[view.standing()], copies, axis=0):
                pyramid = whole
                if window.hangs and random.random() < CUT_OFF_SHARE:
                    top, bottom = cut_lines(y, h, random)
                    pyramid, y = Pyramid(view.image[top:bottom]), y - top
                scale = window.person[1] / h * SCALE_STEP ** random.uniform(-0.5, 0.5)
                centre = np.array([x + w / 2, y + h / 2]) + random.uniform(-1.2, 1.2, 2) / scale
                region = (*(centre - half / scale), *(centre + half / scale))
                codes = pyramid.level(window, region, scale).codes
                found.append(kernels.histograms(codes, window, np.zeros((1, 2))))
    return np.concatenate(found)


def cut_lines(y: float, height: float, random: np.random.Generator) -> tuple[int, int | None]:
    """The rows between which a frame would show a person without head, legs, or both."""
    share, kind = random.uniform(0.1, 0.45), random.random()
    of_top = 1 if kind < 0.42 else 0 if kind < 0.84 else random.random()
    top = round(y + share * of_top * height) if of_top else 0
    return top, round(y + height - share * (1 - of_top) * height) if of_top < 1 else None


def negatives(
    examples: list[Example],
    window: Window,
    propose: Callable[[Array], Array],
    count: int,
    random: np.random.Generator,
    hardness: Callable[[Array], Array] | None = None,
) -> Array:
    """Up to about `count` background windows among the corners that `propose` finds in codes.

    Each photo gives at most its share: its hardest, or else a random choice. Every call sees
    the photos at new scales, and half of them mirrored.
    """
    share = math.ceil(count / len(examples))
    found = [np.empty((0, kernels.BINS), np.uint16)]

    def suspects(view: Example) -> tuple[Example, list[tuple[Level, Array]]]:
        search = Search(MIN_HEIGHT * SCALE_STEP ** random.random())
        levels = Pyramid(view.image).levels(window, search)
        return view, [(level, propose(level.codes)) for level in levels]

    for places in mine(examples, suspects, random):
        drawn = places[: None if hardness else share]
        each = [kernels.histograms(level.codes, window, corner[None]) for level, corner in drawn]
        counts = np.concatenate([found[0], *each])
        found.append(counts[np.argsort(-hardness(counts))[:share]] if hardness else counts)
    return np.concatenate(found)
