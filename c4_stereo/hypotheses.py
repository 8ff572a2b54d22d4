"""Where a person could be standing, and the box that they would fill."""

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

HALF_WIDTH_M = 0.24
HALF_BODY_M = 0.1  # depth sees the near side of a person
ASPECT = 0.35


def find_hypotheses(
    cloud: Cloud, points: Array, ground: Ground, frame: Frame, reach_m: float, shortest_m: float
) -> Array:
    """One `HYPOTHESIS` for each peak of upright surface that is of a person's height.

    `points` are the cloud's, in the ground frame.
    """
    plan, camera = HeightMap(cloud, points, reach_m), frame.camera
    cells, peaks = plan.peaks()
    over_heads = camera.project(ground.to_optical(peaks[:, :2], peaks[:, 2] + 0.15))[:, 1].tolist()
    focal, _, centre = camera.matrix[0].tolist()
    view = centre / focal, (camera.width - centre) / focal
    kept, people = [], []
    for index, (forward, left, top, wall) in enumerate(peaks.tolist()):
        head_cut_off = over_heads[index] < 0
        assumed, stature = (max(top, TYPICAL_HEIGHT_M), math.nan) if head_cut_off else (top, top)
        if assumed >= shortest_m:
            left += _hidden_shift(forward * view[0] - left, forward * view[1] + left)
            deeper = 1 + HALF_BODY_M / math.hypot(forward, left)
            kept.append(index)
            people.append((forward, left, assumed, stature, wall, forward * deeper, left * deeper))
    table = np.array(people).reshape(-1, 7)
    owners = plan.owners(cells.take(kept))
    return rows(
        HYPOTHESIS,
        len(table),
        box=standing_boxes(table[:, :2], table[:, 2], ground, camera),
        position=table[:, 5:],
        wall=table[:, 4],
        appearance=describe(frame.image, cloud.pixels, points[2], owners, table[:, 3]),
    )


def standing_boxes(positions: Array, heights: Array, ground: Ground, camera: Camera) -> Array:
    """The image box of a person of each height at each ground position."""
    ends = ground.to_optical(positions, np.multiply.outer((0.0, 1.0), heights))
    feet, heads = camera.project(ends.reshape(-1, 3)).reshape(2, -1, 2)
    tall = np.maximum(feet[:, 1] - heads[:, 1], 1)
    wide = ASPECT * tall
    return np.array([(feet[:, 0] + heads[:, 0] - wide) / 2, heads[:, 1], wide, tall]).T


def _hidden_shift(left_gap: float, right_gap: float) -> float:
    """Where a side of the view cuts someone off, their middle is further out than it looks."""
    if left_gap >= HALF_WIDTH_M <= right_gap:
        return 0.0
    half = min(HALF_WIDTH_M, (left_gap + right_gap) / 2)
    return min(max(half - left_gap, 0), half) - min(max(half - right_gap, 0), half)
