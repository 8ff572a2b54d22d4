"""The networks' lessons: crops of what each would be shown, with the right answers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped, iou
from c4_detector import grouping
from c4_detector.c4.pyramid import Pyramid, Search
from c4_detector.cnn.model import SAME_FINALIST, Refiner, propose
from c4_detector.cnn.network import corrections_to, cut
from c4_detector.training.examples import Example

ON_SOMEONE = 0.28  # a box with this IoU is to be corrected onto the person
PEOPLE_A_VIEW = 4


@dataclass
class Lesson:
    crops: Array
    corrections: Array  # (N, 4), where `on_someone`
    on_someone: Array

    @classmethod
    def joined(cls, parts: Iterable["Lesson"]) -> "Lesson":
        columns = zip(*((e.crops, e.corrections, e.on_someone) for e in parts), strict=True)
        return cls(*map(np.concatenate, columns))


def lessons(model: Refiner, view: Example, random: np.random.Generator) -> tuple[Lesson, Lesson]:
    """For the sifter and for the judge, mined with the model as it now stands."""
    pyramid = Pyramid(view.image)
    people = view.people[random.permutation(len(view.people))[:PEOPLE_A_VIEW]]
    scanned, _ = propose(model.linear, pyramid, Search(random.uniform(56, 100)))
    # Stereo hypotheses are loose, and most are on no one.
    height = np.exp(random.uniform(np.log(70), np.log(1.5 * pyramid.height + 70), (4, 1)))
    anywhere = np.hstack(
        [random.random((4, 2)) * (pyramid.width, pyramid.height), height * (0.35, 1)]
    )
    anywhere[:, :2] -= anywhere[:, 2:] / 2
    loose = _jittered(np.repeat(people, 2, axis=0), 0.28, random)
    boxes = _visible(np.vstack([scanned, loose, anywhere]), pyramid)

    sifted = model.sifter.judge(pyramid, boxes)
    for_sifter = lesson_of(view, pyramid, boxes, sifted[:, 4], (7, 9), model.sifter.size, random)
    finalists = grouping.distinct(sifted, SAME_FINALIST, 16)
    tight = np.column_stack([_jittered(people, 0.12, random), np.zeros(len(people))])
    boxes = _visible(np.vstack([finalists, tight]), pyramid)
    return for_sifter, lesson_of(
        view, pyramid, boxes, boxes[:, 4], (8, 7), model.judge.size, random
    )


def _jittered(boxes: Array, looseness: float, random: np.random.Generator) -> Array:
    noise = random.normal(0, looseness, (len(boxes), 4))
    sizes = boxes[:, 2:] * np.exp(noise[:, 2:] * (0.6, 0) + noise[:, 3:] * 0.7)
    centres = boxes[:, :2] + boxes[:, 2:] * (0.5 + noise[:, :2] * (0.8, 0.3))
    return np.hstack([centres - sizes / 2, sizes])


def _visible(boxes: Array, pyramid: Pyramid) -> Array:
    boxes = clipped(boxes, pyramid.width, pyramid.height)
    return boxes[(boxes[:, 2] >= 6) & (boxes[:, 3] >= 20)]


def lesson_of(
    view: Example,
    pyramid: Pyramid,
    boxes: Array,
    log_odds: Array,
    quotas: tuple[int, int],
    size: tuple[int, int],
    random: np.random.Generator,
) -> Lesson:
    """Boxes on people at random, and mostly the hardest of those on no one."""
    people = np.vstack([view.people, np.zeros((1, 4))])  # so that every box has a nearest
    overlap = iou(boxes, people)
    best, excused = overlap.max(axis=1), iou(boxes, view.others).max(axis=1, initial=0)
    on_someone = (best >= ON_SOMEONE) & (best >= excused)
    on_no_one = (np.maximum(best, excused) < ON_SOMEONE) & ~view.in_crowd(boxes)
    hardest = np.argsort(-log_odds - random.gumbel(size=len(boxes)))
    chosen = np.r_[
        random.permutation(np.flatnonzero(on_someone))[: quotas[0]],
        hardest[on_no_one[hardest]][: quotas[1]],
    ]
    frames, crops = cut(pyramid, boxes[chosen], size)
    nearest = people[overlap[chosen].argmax(axis=1)]
    corrections = corrections_to(frames, nearest) * on_someone[chosen, None]
    return Lesson(crops, corrections.astype(np.float32), on_someone[chosen])
