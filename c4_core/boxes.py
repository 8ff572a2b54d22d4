"""Geometry of image boxes, which are rows that begin x, y, width, height, in pixels."""

import numpy as np

from c4_core.arrays import Array

_MIN_UNION = 1e-9  # keeps two empty boxes from dividing by zero
# Width over height. Boxes get this shape before they are compared, as in pedestrian benchmarks,
# since a stride or an arm sets their width.
PERSON_ASPECT = 0.41


def intersections(first: Array, second: Array) -> Array:
    """Return the area shared by each pair, as a (len(first), len(second)) matrix."""
    a, b = first[:, None], second[None]
    ends = np.minimum(a[..., :2] + a[..., 2:4], b[..., :2] + b[..., 2:4])
    sides = np.maximum(ends - np.maximum(a[..., :2], b[..., :2]), 0)
    return sides[..., 0] * sides[..., 1]


def iou(first: Array, second: Array) -> Array:
    """Return the intersection over union of each pair, as a (len(first), len(second)) matrix."""
    shared = intersections(first, second)
    union = (first[:, 2] * first[:, 3])[:, None] + second[:, 2] * second[:, 3] - shared
    return shared / np.maximum(union, _MIN_UNION)


def with_aspect(boxes: Array, aspect: float) -> Array:
    """Return the boxes with each width set to `aspect` times the height, about the centre."""
    result = boxes.astype(float)
    result[:, 2] = aspect * boxes[:, 3]
    result[:, 0] += (boxes[:, 2] - result[:, 2]) / 2
    return result


def clipped(boxes: Array, width: int, height: int) -> Array:
    """Return the part of each box that lies in the image."""
    result = boxes.astype(float)
    corners = result[:, :4]
    corners[:, 2:] += corners[:, :2]
    np.minimum(np.maximum(corners, 0), np.array([width, height, width, height], float), out=corners)
    corners[:, 2:] -= corners[:, :2]
    return result
