"""The networks' training samples: crops of the boxes that each stage would see, with targets."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped, iou
from c4_detector import MIN_HEIGHT, grouping
from c4_detector.c4.pyramid import Pyramid
from c4_detector.cnn.crops import crop_boxes
from c4_detector.cnn.model import FIRST_STAGE_NMS_IOU, CnnModel, propose
from c4_detector.cnn.network import encode_boxes
from c4_detector.grouping import SCORE
from c4_detector.search import Search
from c4_detector.training.examples import Example


class Quota(NamedTuple):
    """The most crops of each class to take from one image."""

    positives: int
    negatives: int


FIRST_STAGE_QUOTA, SECOND_STAGE_QUOTA = Quota(7, 9), Quota(8, 7)
POSITIVE_IOU = 0.28  # a box with this IoU is to be corrected onto the person
PEOPLE_PER_VIEW = 4
CANDIDATES = 16  # the first stage passes this many boxes on
SCAN_MIN_HEIGHTS_PX = 56, MIN_HEIGHT
MIN_BOX_WIDTH_PX, MIN_BOX_HEIGHT_PX = 6, 20

# Random boxes stand in for stereo hypotheses, most of which are on no one.
RANDOM_BOXES, RANDOM_BOX_ASPECT = 4, 0.35
RANDOM_BOX_MIN_HEIGHT_PX, RANDOM_BOX_HEIGHT_RANGE = 70, 1.5  # the range is in image heights

# Standard deviations of the jitter, and the share of it that each part of a box gets.
LOOSE_JITTER, TIGHT_JITTER = 0.28, 0.12
SHIFT_JITTER, ASPECT_JITTER, SIZE_JITTER = (0.8, 0.3), (0.6, 0), 0.7


@dataclass
class CropSet:
    """Crops with their training targets."""

    crops: Array
    box_targets: Array  # (N, 4), from `encode_boxes`; zeros for a negative
    is_positive: Array

    @classmethod
    def concatenate(cls, parts: Iterable["CropSet"]) -> "CropSet":
        parts = list(parts)
        return cls(
            np.concatenate([part.crops for part in parts]),
            np.concatenate([part.box_targets for part in parts]),
            np.concatenate([part.is_positive for part in parts]),
        )


class StageCrops(NamedTuple):
    """The samples for each of the two networks."""

    first_stage: CropSet
    second_stage: CropSet


def mine_crops(model: CnnModel, view: Example, rng: np.random.Generator) -> StageCrops:
    """Mine one view for both stages, with the model as it now stands."""
    pyramid = Pyramid(view.image)
    people = view.people[rng.permutation(len(view.people))[:PEOPLE_PER_VIEW]]

    scanned = propose(model.linear, pyramid, Search(rng.uniform(*SCAN_MIN_HEIGHTS_PX))).boxes
    anywhere = _random_boxes(pyramid, rng)
    loose = _jittered(np.repeat(people, 2, axis=0), LOOSE_JITTER, rng)
    boxes = _visible(np.vstack([scanned, loose, anywhere]), pyramid)
    refined = model.first_stage.refine(pyramid, boxes)
    scored = np.column_stack([boxes, refined[:, SCORE]])
    first = select_crops(view, pyramid, scored, FIRST_STAGE_QUOTA, model.first_stage.crop_size, rng)

    candidates = grouping.nms(refined, FIRST_STAGE_NMS_IOU, CANDIDATES)
    tight = np.column_stack([_jittered(people, TIGHT_JITTER, rng), np.zeros(len(people))])
    scored = _visible(np.vstack([candidates, tight]), pyramid)
    second = select_crops(
        view, pyramid, scored, SECOND_STAGE_QUOTA, model.second_stage.crop_size, rng
    )
    return StageCrops(first, second)


def select_crops(
    view: Example,
    pyramid: Pyramid,
    boxes: Array,
    quota: Quota,
    crop_size: tuple[int, int],
    rng: np.random.Generator,
) -> CropSet:
    """Of (N, 5) boxes with logits, crop random positives and mostly the hardest negatives."""
    people = np.vstack([view.people, np.zeros((1, 4))])  # so that every box has a nearest
    overlap = iou(boxes, people)
    person_iou, ignored_iou = overlap.max(axis=1), iou(boxes, view.ignored).max(axis=1, initial=0)
    is_positive = (person_iou >= POSITIVE_IOU) & (person_iou >= ignored_iou)
    is_negative = (np.maximum(person_iou, ignored_iou) < POSITIVE_IOU) & ~view.in_crowd(boxes)
    # With Gumbel noise, sorting samples the boxes in proportion to their odds.
    hardest = np.argsort(-boxes[:, SCORE] - rng.gumbel(size=len(boxes)))
    chosen = np.r_[
        rng.permutation(np.flatnonzero(is_positive))[: quota.positives],
        hardest[is_negative[hardest]][: quota.negatives],
    ]
    anchors, crops = crop_boxes(pyramid, boxes[chosen], crop_size)
    nearest = people[overlap[chosen].argmax(axis=1)]
    box_targets = encode_boxes(anchors, nearest) * is_positive[chosen, None]
    return CropSet(crops, box_targets.astype(np.float32), is_positive[chosen])


def _random_boxes(pyramid: Pyramid, rng: np.random.Generator) -> Array:
    """Person-shaped boxes anywhere in the image, with log-uniform heights."""
    tallest = RANDOM_BOX_HEIGHT_RANGE * pyramid.height + RANDOM_BOX_MIN_HEIGHT_PX
    log_heights = rng.uniform(np.log(RANDOM_BOX_MIN_HEIGHT_PX), np.log(tallest), (RANDOM_BOXES, 1))
    sizes = np.exp(log_heights) * (RANDOM_BOX_ASPECT, 1)
    centres = rng.random((RANDOM_BOXES, 2)) * (pyramid.width, pyramid.height)
    return np.hstack([centres - sizes / 2, sizes])


def _jittered(boxes: Array, sigma: float, rng: np.random.Generator) -> Array:
    """The boxes, shifted and resized at random."""
    noise = rng.normal(0, sigma, (len(boxes), 4))
    sizes = boxes[:, 2:] * np.exp(noise[:, 2:] * ASPECT_JITTER + noise[:, 3:] * SIZE_JITTER)
    centres = boxes[:, :2] + boxes[:, 2:] * (0.5 + noise[:, :2] * SHIFT_JITTER)
    return np.hstack([centres - sizes / 2, sizes])


def _visible(boxes: Array, pyramid: Pyramid) -> Array:
    """The boxes clipped to the image, less those that are then too small."""
    boxes = clipped(boxes, pyramid.width, pyramid.height)
    return boxes[(boxes[:, 2] >= MIN_BOX_WIDTH_PX) & (boxes[:, 3] >= MIN_BOX_HEIGHT_PX)]
