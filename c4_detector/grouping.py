"""Turning many (N, 5) scored boxes on one person into one."""

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels


def merge(votes: Array, overlap: float) -> Array:
    """Pool boxes with positive weights into places: the mean box and the summed weight.

    The heaviest box left gathers all those whose IoU with it is over `overlap`.
    """
    return _gather(_best_first(votes), overlap, len(votes))[0]


def elect(votes: Array, overlap: float, cover: float) -> Array:
    """`merge`, then `suppress`: places and the logarithm of their summed votes, best first."""
    places = merge(votes, overlap)
    places[:, 4] = np.log(places[:, 4])
    return suppress(places, cover)


def distinct(boxes: Array, overlap: float, most: int) -> Array:
    """Non-maximum suppression: up to `most` boxes, best first, that no better one overlaps."""
    boxes = _best_first(boxes)
    return boxes[_gather(boxes, overlap, most)[1]]


def pool(boxes: Array, overlap: float) -> Array:
    """Like `distinct`, for log odds, but each box moves to the mean of those that it suppresses."""
    boxes = _best_first(boxes)
    votes = boxes.copy()
    votes[:, 4] = np.exp(np.minimum(boxes[:, 4], 30)) + 1e-12
    places, leaders = _gather(votes, overlap, len(boxes))
    places[:, 4] = boxes[leaders, 4]
    return places


def suppress(boxes: Array, cover: float) -> Array:
    """Best first, less any box that shares over `cover` of the smaller with a better one."""
    boxes, kept = _best_first(boxes), np.ones(len(boxes), np.uint8)
    kernels.loops.suppress(boxes, cover, kept)
    return boxes[kept.view(bool)]


def _gather(votes: Array, overlap: float, most: int) -> tuple[Array, Array]:
    places, leaders = np.zeros((most, 5)), np.empty(most, np.intp)
    found = kernels.loops.merge(votes, overlap, np.zeros(len(votes), np.uint8), places, leaders)
    return places[:found], leaders[:found]


def _best_first(boxes: Array) -> Array:
    return np.ascontiguousarray(boxes[(-boxes[:, 4]).argsort(kind="stable")], float)
