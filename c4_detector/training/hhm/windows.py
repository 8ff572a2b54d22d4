"""The windows that HHM's cascades learn from, as patch histograms: people, and hard negatives."""

import math

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_detector import MIN_HEIGHT, images
from c4_detector.hhm import gradients, matrices
from c4_detector.hhm.jobs import PERSON_HEIGHT_SHARE
from c4_detector.hhm.matrices import PATCH
from c4_detector.hhm.model import HhmModel, Scale
from c4_detector.search import Search
from c4_detector.training.examples import Example
from c4_detector.training.mining import mine_negatives

# An octave, and how far a person may be enlarged to fill it: a cascade must not learn that people
# are blurred. Few are large enough for the third, so it is allowed more, and drawn twice as often.
OCTAVES = (0, 1.15), (1, 1.15), (2, 1.15), (2, 1.4)
BACKGROUND_ZOOMS = 0.75, 1.35
SIZE_JITTER, SHIFT_JITTER = 0.09, 0.65  # as a logarithm, and in patches
LOG_STRETCH_SIGMA, ROLL_SIGMA_RAD = 0.12, 0.04
LOG_GAMMA_NORMAL, LOG_EXPOSURE_NORMAL = (0, 0.2), (-0.1, 0.35)  # mean and sigma
MAX_BILINEAR_SHRINK = 1.6  # beyond this an image is halved first, against aliasing
SURPLUS = 4  # a photo with many false positives may give this many times its share


def positive_windows(
    examples: list[Example], window: tuple[int, int], count: int, rng: np.random.Generator
) -> list[Array]:
    """Windows on people, at this size or its doubles, as misaligned as a scan leaves them.

    Doubled features see finer detail than plain ones do, so a cascade must learn from both.
    """
    height = PERSON_HEIGHT_SHARE * window[1] * PATCH
    people = [
        (example.image, box) for example in examples for box in example.people[example.standing()]
    ]
    choices = [
        (image, box, octave)
        for image, box in people
        for octave, max_zoom in OCTAVES
        if height * 2**octave <= max_zoom * box[3]
    ]
    if not choices:
        choices = [(image, box, 0) for image, box in people]
    drawn = np.resize(rng.permutation(len(choices)), count)
    return [_positive_window(*choices[index], window, rng) for index in drawn]


def _positive_window(
    image: Array, box: Array, octave: int, window: tuple[int, int], rng: np.random.Generator
) -> Array:
    """The patches of one window on a person, jittered, and perhaps rolled and mirrored."""
    patch_px, size = PATCH << octave, np.array(window) + 2  # with a patch to spare all round
    person_height = PERSON_HEIGHT_SHARE * window[1] * patch_px
    zoom = person_height / box[3] * math.exp(rng.uniform(-1, 1) * SIZE_JITTER)
    zooms = zoom * np.array([math.exp(rng.normal(0, LOG_STRETCH_SIGMA)), 1])
    centre = box[:2] + box[2:] / 2 + rng.uniform(-1, 1, 2) * SHIFT_JITTER * patch_px / zoom
    # Whole patches of the photo, around the window and as far as the photo goes.
    corner, sides = centre - size * patch_px / zooms / 2, np.array(image.shape[1::-1])
    first = np.maximum(np.rint(-corner * zooms / patch_px), 0).astype(int)
    last = np.minimum(np.rint((sides - corner) * zooms / patch_px), size).astype(int)
    start, end = (np.rint(corner + patch * patch_px / zooms).astype(int) for patch in (first, last))
    part = image[max(start[1], 0) : end[1], max(start[0], 0) : end[0]]
    part = _resized(part, tuple((last - first) * patch_px))
    roll = cv2.getRotationMatrix2D(
        (part.shape[1] / 2, part.shape[0] / 2), math.degrees(rng.normal(0, ROLL_SIGMA_RAD)), 1
    )
    if rng.random() < 0.5:
        part = cv2.warpAffine(part, roll, part.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.5:
        part, first[0] = cv2.flip(part, 1), size[0] - last[0]
    patches = gradients.patch_histograms(_relit(part, rng))
    for _ in range(octave):
        patches = images.halve(patches)
    return matrices.crop(patches, (*(1 - first), *(size - 1 - first)))


def negative_windows(
    examples: list[Example], model: HhmModel, count: int, step: int, rng: np.random.Generator
) -> list[list[Array]]:
    """For each cascade, up to `count` windows on no one that pass it, from photos at new sizes."""
    share = math.ceil(SURPLUS * count / len(examples))  # of one scale in one photo

    def scan(view: Example) -> tuple[Example, list[tuple[Scale, Array]]]:
        view = _zoomed(view, math.exp(rng.uniform(*np.log(BACKGROUND_ZOOMS))), rng)
        return view, [
            (scale, corners[rng.choice(len(corners), min(share, len(corners)), replace=False)])
            for scale, corners, _ in model.survivors(view.image, Search(MIN_HEIGHT), step)
        ]

    negatives: list[list[Array]] = [[] for _ in model.cascades]
    shuffled = [examples[index] for index in rng.permutation(len(examples))]
    for windows in mine_negatives(shuffled, scan, rng):
        for scale, (x, y) in windows:
            if len(negatives[scale.cascade_index]) < count:
                area = x, y, x + scale.window[0], y + scale.window[1]
                negatives[scale.cascade_index].append(matrices.crop(scale.patches, area))
        if min(map(len, negatives)) == count:
            break
    return negatives


def _zoomed(view: Example, zoom: float, rng: np.random.Generator) -> Example:
    """The example, resized and relit."""
    size = tuple(max(round(side * zoom), 1) for side in view.image.shape[1::-1])
    image = _relit(_resized(view.image, size), rng)
    return view.transformed(image, lambda boxes: boxes * zoom)


def _resized(image: Array, size: tuple[int, ...]) -> Array:
    """The image at this (width, height)."""
    while (
        image.shape[0] > MAX_BILINEAR_SHRINK * size[1]
        and min(image.shape[:2]) >= 2 * images.MIN_SIDE
    ):
        image = images.halve(image)
    return cv2.resize(image, size)


def _relit(image: Array, rng: np.random.Generator) -> Array:
    """The image with a random gamma and exposure."""
    gamma, exposure = np.exp([rng.normal(*LOG_GAMMA_NORMAL), rng.normal(*LOG_EXPOSURE_NORMAL)])
    levels = exposure * np.linspace(0, 1, 256) ** gamma
    return cv2.LUT(image, np.minimum(255 * levels + 0.5, 255).astype(np.uint8))
