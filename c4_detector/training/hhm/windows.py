"""The patches of windows on people, and of those that HHM's cascades let through."""

import math

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_detector import MIN_HEIGHT, kernels
from c4_detector.c4.pyramid import Search
from c4_detector.hhm import gradients, matrices
from c4_detector.hhm.jobs import PERSON
from c4_detector.hhm.matrices import PATCH
from c4_detector.hhm.model import Hhm, Scale
from c4_detector.training.examples import Example
from c4_detector.training.mining import mine

# An octave, and how far a person may be enlarged to fill it: a cascade must not learn that people
# are blurred. Few are large enough for the third, so it is allowed more, and drawn twice as often.
OCTAVES = (0, 1.15), (1, 1.15), (2, 1.15), (2, 1.4)
BACKGROUND_ZOOMS = 0.75, 1.35
SIZE_JITTER, SHIFT_JITTER = 0.09, 0.65  # as a logarithm, and in patches
STRETCH, ROLL = 0.12, 0.04  # standard deviations: of a logarithm, and in radians
SURPLUS = 4  # a photo with many mistakes may give this many times its share


def people_windows(
    examples: list[Example], window: tuple[int, int], count: int, random: np.random.Generator
) -> list[Array]:
    """People at the size of this window or of its doubles, as misaligned as a scan leaves them.

    Doubled features see finer detail than plain ones do, so a detector must learn from both.
    """
    height = PERSON * window[1] * PATCH
    people = [(each.image, box) for each in examples for box in each.people[each.standing()]]
    choices = [
        (image, box, octave)
        for image, box in people
        for octave, most_zoom in OCTAVES
        if height * 2**octave <= most_zoom * box[3]
    ] or [(image, box, 0) for image, box in people]
    drawn = np.resize(random.permutation(len(choices)), count)
    return [_person(*choices[index], window, random) for index in drawn]


def _person(
    image: Array, box: Array, octave: int, window: tuple[int, int], random: np.random.Generator
) -> Array:
    unit, size = PATCH << octave, np.array(window) + 2  # with a patch to spare all round
    zoom = PERSON * window[1] * unit / box[3] * math.exp(random.uniform(-1, 1) * SIZE_JITTER)
    zooms = zoom * np.array([math.exp(random.normal(0, STRETCH)), 1])
    middle = box[:2] + box[2:] / 2 + random.uniform(-1, 1, 2) * SHIFT_JITTER * unit / zoom
    # Whole patches of the photo, around the window and as far as the photo goes.
    corner, sides = middle - size * unit / zooms / 2, np.array(image.shape[1::-1])
    first = np.maximum(np.rint(-corner * zooms / unit), 0).astype(int)
    last = np.minimum(np.rint((sides - corner) * zooms / unit), size).astype(int)
    start, end = (np.rint(corner + each * unit / zooms).astype(int) for each in (first, last))
    part = image[max(start[1], 0) : end[1], max(start[0], 0) : end[0]]
    part = _resized(part, tuple((last - first) * unit))
    roll = cv2.getRotationMatrix2D(
        (part.shape[1] / 2, part.shape[0] / 2), math.degrees(random.normal(0, ROLL)), 1
    )
    if random.random() < 0.5:
        part = cv2.warpAffine(part, roll, part.shape[1::-1], borderMode=cv2.BORDER_REFLECT)
    if random.random() < 0.5:
        part, first[0] = cv2.flip(part, 1), size[0] - last[0]
    patches = gradients.patch_histograms(_relit(part, random))
    for _ in range(octave):
        patches = kernels.halve(patches)
    return matrices.cut(patches, (*(1 - first), *(size - 1 - first)))


def background_windows(
    examples: list[Example], model: Hhm, count: int, step: int, random: np.random.Generator
) -> list[list[Array]]:
    """For each detector, up to `count` windows on no one that pass it, from photos at new sizes."""
    share = math.ceil(SURPLUS * count / len(examples))  # of one scale in one photo

    def suspects(view: Example) -> tuple[Example, list[tuple[Scale, Array]]]:
        view = _zoomed(view, math.exp(random.uniform(*np.log(BACKGROUND_ZOOMS))), random)
        return view, [
            (scale, corners[random.choice(len(corners), min(share, len(corners)), replace=False)])
            for scale, corners, _ in model.survivors(view.image, Search(MIN_HEIGHT), step)
        ]

    found: list[list[Array]] = [[] for _ in model.detectors]
    shuffled = [examples[index] for index in random.permutation(len(examples))]
    for places in mine(shuffled, suspects, random):
        for scale, (x, y) in places:
            if len(found[scale.detector]) < count:
                area = x, y, x + scale.window[0], y + scale.window[1]
                found[scale.detector].append(matrices.cut(scale.patches, area))
        if min(map(len, found)) == count:
            break
    return found


def _zoomed(view: Example, zoom: float, random: np.random.Generator) -> Example:
    size = tuple(max(round(side * zoom), 1) for side in view.image.shape[1::-1])
    image = _relit(_resized(view.image, size), random)
    return Example(image, view.people * zoom, view.others * zoom, view.crowds * zoom)


def _resized(image: Array, size: tuple[int, ...]) -> Array:
    while image.shape[0] > 1.6 * size[1] and min(image.shape[:2]) >= 4:
        image = kernels.halve(image)
    return cv2.resize(image, size)


def _relit(image: Array, random: np.random.Generator) -> Array:
    gamma, exposure = np.exp(random.normal((0, -0.1), (0.2, 0.35)))
    levels = exposure * np.linspace(0, 1, 256) ** gamma
    return cv2.LUT(image, np.minimum(255 * levels + 0.5, 255).astype(np.uint8))
