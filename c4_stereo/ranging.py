"""Turns detected boxes into `DETECTION` rows, each with a ground position and a descriptor."""

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import PERSON_ASPECT
from c4_core.rows import DETECTION, depth_sigma, rows
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.appearance import describe
from c4_stereo.camera import Camera
from c4_stereo.depth import Cloud
from c4_stereo.frame import Frame
from c4_stereo.height_map import TYPICAL_HEIGHT_M

# Matching detections to hypotheses.
PARAMETERS = {
    "aspect": PERSON_ASPECT,
    "min_iou": 0.35,
    # Depth is independent evidence: a better IoU than is typical raises a score's log odds.
    "typical_iou": 0.68,
    "iou_weight": 4.0,
    # A sliver at the side of the view is often a wall's end, so it loses this much log odds. It is
    # a box that shows less than these shares of its own width and of the image's.
    "sliver_penalty": 1.5,
    "sliver_box_share": 0.75,
    "sliver_image_share": 0.125,
}

# Ranging from a box alone.
CUT_OFF_MARGIN = 0.02  # a box is cut off if it ends within this share of its height from an edge
CUT_OFF_ASPECT = 0.38  # the width over the height that such a box would have had
MIN_ANGULAR_HEIGHT_RAD = 1e-3
RANGE_SIGMA_SHARE, CUT_OFF_RANGE_SIGMA_SHARE = 0.07, 0.15  # of the range
MIN_RANGE_SIGMA_M = 0.1
TORSO_Y = 0.4  # the torso's centre, as a share of the way down a box
TORSO_DIVISOR = 5  # it reaches the box's width and height over this, to each side
# Without depth, a grid over the middle of the box stands in for the person's own pixels.
_GRID_X, _GRID_Y = np.reshape(
    np.meshgrid(np.linspace(0.3, 0.7, 7), np.linspace(0.12, 0.9, 30)), (2, -1)
)


def range_from_depth(people: Array, hypotheses: Array, camera: Camera) -> Array:
    """Gives each of (N, 5) scored boxes the position of its hypothesis, and drops the rest."""
    people = np.asarray(people, float).reshape(len(people), 5)
    best_first = (-people[:, 4]).argsort(kind="stable")
    taken = np.zeros(len(hypotheses), np.uint8)
    indices, rescored = np.empty(len(people), np.intp), np.empty(people.shape)
    image_size = camera.width, camera.height
    count = _loops.match_boxes(
        people, best_first, hypotheses["box"], *image_size, PARAMETERS, taken, indices, rescored
    )
    matched = hypotheses.take(indices[:count])
    positions = matched["position"]
    return _detections(rescored[:count], positions, depth_sigma(positions), matched["appearance"])


def depths_in(boxes: Array, cloud: Cloud, camera: Camera) -> Array:
    """The median depth of the torso in each box, or NaN where the cloud has no point on it."""
    pixel_y, pixel_x = np.divmod(cloud.pixels, camera.width)
    depths = np.full(len(boxes), np.nan)
    for index, (x, y, w, h) in enumerate(boxes[:, :4].tolist()):
        on_torso = np.abs(pixel_x - x - w / 2) < w / TORSO_DIVISOR
        on_torso &= np.abs(pixel_y - y - TORSO_Y * h) < h / TORSO_DIVISOR
        if on_torso.any():
            depths[index] = np.median(cloud.points[2][on_torso])
    return depths


def range_from_box(people: Array, frame: Frame, cloud: Cloud | None = None) -> Array:
    """Places each of (N, 5) scored boxes where a person of typical height would fill it.

    A box that has depth in `cloud` is placed at that depth instead.
    """
    camera = frame.camera
    x, y, w, h = people[:, :4].T
    # A box that the image cuts off is too short, which would put the person too far away.
    cut_above = y < CUT_OFF_MARGIN * h
    cut_below = y + h > camera.height - CUT_OFF_MARGIN * h
    cut_off = cut_above | cut_below
    full_h = np.where(cut_off, np.maximum(h, w / CUT_OFF_ASPECT), h)
    # What is missing lies beyond the edge that cuts it, or half beyond each.
    full_y = y - (full_h - h) * cut_above / np.where(cut_above & cut_below, 2, 1)

    head_rays = camera.rays(np.column_stack([x + w / 2, y]))
    foot_rays = camera.rays(np.column_stack([x + w / 2, y + h]))
    angular_height = np.maximum(foot_rays[:, 1] - head_rays[:, 1], MIN_ANGULAR_HEIGHT_RAD)
    forward = TYPICAL_HEIGHT_M * h / full_h / angular_height
    if cloud:
        measured = depths_in(people, cloud, camera)
        forward = np.where(np.isnan(measured), forward, measured)
    positions = np.column_stack([forward, -forward * (head_rays[:, 0] + foot_rays[:, 0]) / 2])
    sigmas = forward * np.where(cut_off, CUT_OFF_RANGE_SIGMA_SHARE, RANGE_SIGMA_SHARE)
    descriptors = _describe_boxes(frame, x, full_y, w, full_h)
    return _detections(people, positions, np.maximum(sigmas, MIN_RANGE_SIGMA_M), descriptors)


def _describe_boxes(frame: Frame, x: Array, y: Array, w: Array, h: Array) -> Array:
    """The descriptor of each head-to-foot box, which may run off the image's top or bottom."""
    camera = frame.camera
    pixel_x = (x[:, None] + w[:, None] * _GRID_X).astype(np.intp)
    pixel_y = np.floor(y[:, None] + h[:, None] * _GRID_Y).astype(np.intp)
    owners, samples = np.nonzero((pixel_y >= 0) & (pixel_y < camera.height))
    pixels = (pixel_y * camera.width + pixel_x)[owners, samples]
    heights_m = TYPICAL_HEIGHT_M * (1 - _GRID_Y[samples])
    unmeasured_heights = np.full(len(x), np.nan)
    return describe(frame.image, pixels, heights_m, owners, unmeasured_heights)


def _detections(people: Array, positions: Array, sigmas: Array, descriptors: Array) -> Array:
    return rows(
        DETECTION,
        len(people),
        box=people[:, :4],
        score=people[:, 4],
        position=positions,
        range_sigma=sigmas,
        appearance=descriptors,
    )
