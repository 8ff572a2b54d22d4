"""Non-maximum suppression and box voting, which turn many boxes on one person into one.

Boxes here are (N, 5) rows of x, y, w, h and score.
"""

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels

SCORE = 4  # the column
MIN_VOTE = 1e-9  # added to each vote for `box_voting`, which divides by their sum
MAX_LOGIT, MIN_ODDS = 30, 1e-12  # keep the weights of `weighted_nms` finite and positive


def nms(boxes: Array, iou_threshold: float, max_count: int) -> Array:
    """Greedy non-maximum suppression: up to `max_count` boxes, best first."""
    boxes = _best_first(boxes)
    _, leaders = _cluster(boxes, iou_threshold, max_count)
    return boxes[leaders]


def weighted_nms(boxes: Array, iou_threshold: float) -> Array:
    """`nms` on logits, in which each kept box moves to the odds-weighted mean of its cluster."""
    boxes = _best_first(boxes)
    votes = boxes.copy()
    votes[:, SCORE] = np.exp(np.minimum(boxes[:, SCORE], MAX_LOGIT)) + MIN_ODDS
    clusters, leaders = _cluster(votes, iou_threshold, len(boxes))
    clusters[:, SCORE] = boxes[leaders, SCORE]
    return clusters


def box_voting(votes: Array, iou_threshold: float, max_cover: float) -> Array:
    """`merge`, then `suppress_nested`. A score is the logarithm of the summed votes."""
    clusters = merge(votes, iou_threshold)
    clusters[:, SCORE] = np.log(clusters[:, SCORE])
    return suppress_nested(clusters, max_cover)


def merge(votes: Array, iou_threshold: float) -> Array:
    """Cluster boxes with positive scores, and give each cluster's mean box and summed score.

    The best box left gathers all those whose IoU with it is over the threshold.
    """
    clusters, _ = _cluster(_best_first(votes), iou_threshold, len(votes))
    return clusters


def suppress_nested(boxes: Array, max_cover: float) -> Array:
    """The boxes, best first, less any that shares over `max_cover` of the smaller with a better."""
    boxes, kept = _best_first(boxes), np.ones(len(boxes), np.uint8)
    kernels.loops.suppress_nested(boxes, max_cover, kept)
    return boxes[kept.view(bool)]


def overlaps_any(boxes: Array, others: Array, iou_threshold: float) -> Array:
    """For each box, whether its IoU with any of `others` is over the threshold."""
    if min(boxes.shape[1], others.shape[1]) < SCORE:
        raise ValueError("a box needs x, y, w and h")
    out = np.empty(len(boxes), np.uint8)
    kernels.loops.find_overlaps(
        np.ascontiguousarray(boxes, float), np.ascontiguousarray(others, float), iou_threshold, out
    )
    return out.view(bool)


def _cluster(boxes: Array, iou_threshold: float, max_count: int) -> tuple[Array, Array]:
    """Of sorted boxes: each cluster's mean box and summed score, and the index of its best box."""
    clusters, leaders = np.zeros((max_count, 5)), np.empty(max_count, np.intp)
    assigned = np.zeros(len(boxes), np.uint8)
    count = kernels.loops.cluster_boxes(boxes, iou_threshold, assigned, clusters, leaders)
    return clusters[:count], leaders[:count]


def _best_first(boxes: Array) -> Array:
    return np.ascontiguousarray(boxes[(-boxes[:, SCORE]).argsort(kind="stable")], float)
