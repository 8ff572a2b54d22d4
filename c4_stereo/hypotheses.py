"""Hypotheses: where a person could be standing, and the image box that they would fill."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_core.rows import HYPOTHESIS, rows
from c4_stereo.appearance import describe
from c4_stereo.camera import Camera
from c4_stereo.depth import Cloud
from c4_stereo.frame import Frame
from c4_stereo.ground import Ground
from c4_stereo.height_map import TYPICAL_HEIGHT_M, HeightMap

SHOULDER_HALF_WIDTH_M = 0.24
SURFACE_TO_CENTRE_M = 0.1  # depth sees the near side of a person
HEAD_CLEARANCE_M = 0.15  # a top is known to be a head only if this much above it is in view
BOX_ASPECT = 0.35  # width over height

_CANDIDATE = np.dtype(
    [
        ("peak", np.intp),
        ("surface", float, 2),  # the position of the side that faces the camera
        ("centre", float, 2),
        ("box_height_m", float),
        ("measured_height_m", float),  # as a descriptor holds it: NaN if it was not seen
    ]
)


def find_hypotheses(
    cloud: Cloud,
    points: Array,
    ground: Ground,
    frame: Frame,
    max_range_m: float,
    min_height_m: float,
) -> Array:
    """One `HYPOTHESIS` for each peak of upright surface that is of a person's height.

    `points` are the cloud's, in the ground frame.
    """
    camera = frame.camera
    height_map = HeightMap(cloud, points, max_range_m)
    peaks = height_map.peaks()
    if not len(peaks.cells):
        return rows(HYPOTHESIS)
    above_tops = camera.project(ground.to_optical(peaks.positions, peaks.tops + HEAD_CLEARANCE_M))
    rows_above_tops, tops = above_tops[:, 1].tolist(), peaks.tops.tolist()
    focal_x, _, centre_x = camera.matrix[0].tolist()
    left_edge_slope, right_edge_slope = centre_x / focal_x, (camera.width - centre_x) / focal_x

    found = []
    for peak, (forward, left) in enumerate(peaks.positions.tolist()):
        box_height_m = measured_height_m = tops[peak]
        if rows_above_tops[peak] < 0:  # the top of the view may cut their head off
            box_height_m, measured_height_m = max(tops[peak], TYPICAL_HEIGHT_M), math.nan
        if box_height_m < min_height_m:
            continue
        left += _cut_off_shift(forward * left_edge_slope - left, forward * right_edge_slope + left)
        scale = 1 + SURFACE_TO_CENTRE_M / math.hypot(forward, left)
        centre = forward * scale, left * scale
        found.append((peak, (forward, left), centre, box_height_m, measured_height_m))
    if not found:
        return rows(HYPOTHESIS)
    candidates = np.array(found, _CANDIDATE)

    kept = candidates["peak"]
    owners = height_map.owners(peaks.cells[kept])
    heights_m = candidates["measured_height_m"]
    return rows(
        HYPOTHESIS,
        len(candidates),
        box=standing_boxes(candidates["surface"], candidates["box_height_m"], ground, camera),
        position=candidates["centre"],
        wall=peaks.walls[kept],
        appearance=describe(frame.image, cloud.pixels, points[2], owners, heights_m),
    )


def standing_boxes(positions: Array, heights: Array, ground: Ground, camera: Camera) -> Array:
    """The image box of a person of each height at each ground position."""
    feet_and_heads = ground.to_optical(positions, np.multiply.outer((0.0, 1.0), heights))
    feet, heads = camera.project(feet_and_heads.reshape(-1, 3)).reshape(2, -1, 2)
    height_px = np.maximum(feet[:, 1] - heads[:, 1], 1)
    width_px = BOX_ASPECT * height_px
    x = (feet[:, 0] + heads[:, 0] - width_px) / 2
    return np.array([x, heads[:, 1], width_px, height_px]).T


def _cut_off_shift(left_gap_m: float, right_gap_m: float) -> float:
    """How far left of their visible part someone's middle is, if a side of the view cuts them off.

    The gaps run from the middle of that part to each side of the view.
    """
    if left_gap_m >= SHOULDER_HALF_WIDTH_M and right_gap_m >= SHOULDER_HALF_WIDTH_M:
        return 0.0
    half_width_m = min(SHOULDER_HALF_WIDTH_M, (left_gap_m + right_gap_m) / 2)
    leftward_m = min(max(half_width_m - left_gap_m, 0), half_width_m)
    rightward_m = min(max(half_width_m - right_gap_m, 0), half_width_m)
    return leftward_m - rightward_m
