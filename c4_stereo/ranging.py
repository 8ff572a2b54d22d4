"""Putting detected boxes on the ground, each with its appearance."""

import numpy as np

from c4_core.arrays import Array
from c4_core.rows import DETECTION, depth_sigma, rows
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.appearance import describe
from c4_stereo.camera import Camera
from c4_stereo.depth import Cloud
from c4_stereo.frame import Frame
from c4_stereo.height_map import TYPICAL_HEIGHT_M

RULES = {
    "aspect": 0.41,  # both boxes are given this shape, since stride and arms set their widths
    "least_fit": 0.35,  # IoU
    # Depth is a second witness: a better fit than usual raises a score's log odds.
    "usual_fit": 0.68,
    "fit_weight": 4.0,
    # A sliver at the side of the view is often a wall's end. It shows less than these shares of
    # its own width and of the image's.
    "sliver_doubt": 1.5,
    "sliver_shown": 0.75,
    "sliver_width": 0.125,
}
CUT_OFF_ASPECT = 0.38
BOX_SIGMA, CUT_OFF_SIGMA = 0.07, 0.15  # range errors, as shares of the range
# Without depth, the middle of the box stands in for the person's own pixels.
_ACROSS, _DOWN = np.reshape(
    np.meshgrid(np.linspace(0.3, 0.7, 7), np.linspace(0.12, 0.9, 30)), (2, -1)
)


def range_from_depth(people: Array, hypotheses: Array, camera: Camera) -> Array:
    """Give each (N, 5) detection the position of its hypothesis; drop it if it has none."""
    people = np.asarray(people, float).reshape(len(people), 5)
    order, taken = (-people[:, 4]).argsort(kind="stable"), np.zeros(len(hypotheses), np.uint8)
    places, scored = np.empty(len(people), np.intp), np.empty(people.shape)
    view = camera.width, camera.height
    count = _loops.pair_boxes(people, order, hypotheses["box"], *view, RULES, taken, places, scored)
    chosen = hypotheses.take(places[:count])
    positions = chosen["position"]
    return _detections(scored[:count], positions, depth_sigma(positions), chosen["appearance"])


def depths_in(boxes: Array, cloud: Cloud, camera: Camera) -> Array:
    """The median depth in the middle of each box, or NaN."""
    lines, columns = np.divmod(cloud.pixels, camera.width)
    depths = np.full(len(boxes), np.nan)
    for index, (x, y, w, h) in enumerate(boxes[:, :4].tolist()):
        middle = (np.abs(columns - x - w / 2) < w / 5) & (np.abs(lines - y - 0.4 * h) < h / 5)
        depths[index] = np.median(cloud.points[2][middle]) if middle.any() else np.nan
    return depths


def range_from_box(people: Array, frame: Frame, cloud: Cloud | None = None) -> Array:
    """Place each at its depth in `cloud` or else where a person of typical height would fill it."""
    camera, (x, y, w, h) = frame.camera, people[:, :4].T
    # A box that the frame cuts off is too short, which would put the person too far away.
    above, below = y < 0.02 * h, y + h > camera.height - 0.02 * h
    whole = np.where(above | below, np.maximum(h, w / CUT_OFF_ASPECT), h)
    top = y - (whole - h) * above / np.maximum(above + 1.0 * below, 1)
    heads, feet = (camera.rays(np.column_stack([x + w / 2, row])) for row in (y, y + h))
    forward = TYPICAL_HEIGHT_M * h / whole / np.maximum(feet[:, 1] - heads[:, 1], 1e-3)
    if cloud:
        measured = depths_in(people, cloud, camera)
        forward = np.where(np.isnan(measured), forward, measured)
    positions = np.column_stack([forward, -forward * (heads[:, 0] + feet[:, 0]) / 2])

    columns = (x[:, None] + w[:, None] * _ACROSS).astype(np.intp)
    lines = np.floor(top[:, None] + whole[:, None] * _DOWN).astype(np.intp)
    owners, samples = np.nonzero((lines >= 0) & (lines < camera.height))
    pixels, heights = (lines * camera.width + columns)[owners, samples], 1 - _DOWN[samples]
    unknown = np.full(len(people), np.nan)
    looks = describe(frame.image, pixels, TYPICAL_HEIGHT_M * heights, owners, unknown)
    sigma = forward * np.where(above | below, CUT_OFF_SIGMA, BOX_SIGMA)
    return _detections(people, positions, np.maximum(sigma, 0.1), looks)


def _detections(people: Array, positions: Array, sigma: Array, looks: Array) -> Array:
    columns = {"box": people[:, :4], "score": people[:, 4], "position": positions}
    return rows(DETECTION, len(people), range_sigma=sigma, appearance=looks, **columns)
