"""Turns a frame's detections and hypotheses into the tracker's measurements."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Point, Pose
from c4_core.rows import depth_sigma
from c4_follower.tracking.particles import Covariance

MAX_WALL = 0.3  # a hypothesis that continues to both sides by more than this is not followed
SAME_POSITION_M = 0.001  # a detection this close to a hypothesis took its position from it
# A camera measures bearing well: the error across the line of sight is small, and grows slowly.
LATERAL_SIGMA_M, LATERAL_SIGMA_PER_M = 0.07, 0.006
# Rows can come from another process. No camera could have measured one outside these limits.
MIN_RANGE_M, MAX_RANGE_M = 0.05, 200
MIN_RANGE_SIGMA_M, MAX_RANGE_SIGMA_M = 1e-3, 100


@dataclass(slots=True)
class Measurement:
    """One sighting of what may be a person."""

    position: Point  # in the fixed frame, as is the covariance
    covariance: Covariance
    range_m: float  # from the camera
    range_sigma_m: float
    box: list[float]
    detected: bool  # whether the detector takes it for a person; if not, only depth saw it
    score: float  # the detector's


def measure(
    detections: Array, hypotheses: Array, fixed_from_camera: Pose
) -> tuple[list[Measurement], Array]:
    """The frame's measurements, and an array of their descriptors.

    There is one for each detection, and one for each free-standing hypothesis that has none.
    """
    positions = detections["position"].tolist()
    sigmas = detections["range_sigma"].tolist()
    boxes = detections["box"].tolist()
    scores = detections["score"].tolist()
    descriptors = detections["appearance"]
    if indices := _undetected(hypotheses, positions):
        undetected = hypotheses.take(indices)
        positions += undetected["position"].tolist()
        sigmas += depth_sigma(undetected["position"]).tolist()
        boxes += undetected["box"].tolist()
        scores += [0.0] * len(undetected)
        descriptors = np.concatenate([descriptors, undetected["appearance"]])

    rotation = Pose(yaw=fixed_from_camera.yaw)
    measurements, kept = [], []
    for index, (forward, left) in enumerate(positions):
        range_m, sigma_m = math.hypot(forward, left), sigmas[index]
        box, score = boxes[index], scores[index]
        if not _is_plausible(range_m, sigma_m, box, score):
            continue
        dx, dy = rotation.point(forward, left)
        position = fixed_from_camera.x + dx, fixed_from_camera.y + dy
        covariance = _covariance(dx, dy, range_m, sigma_m)
        # A box that the detector has no belief in says no more than a hypothesis does.
        detected = index < len(detections) and score > 0
        measurements.append(
            Measurement(position, covariance, range_m, sigma_m, box, detected, score)
        )
        kept.append(index)
    return measurements, descriptors.take(kept, axis=0)


def _undetected(hypotheses: Array, detected_positions: list[list[float]]) -> list[int]:
    """The indices of the hypotheses that stand free of walls and that gave no detection."""
    walls = hypotheses["wall"].tolist()
    # In a crowd, comparing every pair would be slow. Sorted, only a few can be near in forward.
    detected = sorted(position for position in detected_positions if math.isfinite(position[0]))
    indices = []
    for index, position in enumerate(hypotheses["position"].tolist()):
        if not walls[index] < MAX_WALL:
            continue
        first = bisect_left(detected, [position[0] - SAME_POSITION_M])
        last = bisect_left(detected, [position[0] + SAME_POSITION_M], first)
        if not any_within(detected[first:last], position, SAME_POSITION_M):
            indices.append(index)
    return indices


def any_within(
    positions: Iterable[Sequence[float]], centre: Sequence[float], radius_m: float
) -> bool:
    """Whether any of `positions` is nearer to `centre` than `radius_m`."""
    return any(math.dist(position, centre) < radius_m for position in positions)


def _is_plausible(range_m: float, sigma_m: float, box: list[float], score: float) -> bool:
    _, _, width, height = box
    return (
        MIN_RANGE_M < range_m < MAX_RANGE_M
        and MIN_RANGE_SIGMA_M < sigma_m < MAX_RANGE_SIGMA_M
        and 0 <= score <= 1
        and math.isfinite(sum(box))
        and width > 0
        and height > 0
    )


def _covariance(dx: float, dy: float, range_m: float, range_sigma_m: float) -> Covariance:
    """The covariance of a point at (dx, dy) from the camera, stretched along the line of sight."""
    lateral = (LATERAL_SIGMA_M + LATERAL_SIGMA_PER_M * range_m) ** 2
    stretch = (range_sigma_m * range_sigma_m - lateral) / range_m**2
    return Covariance(lateral + stretch * dx * dx, stretch * dx * dy, lateral + stretch * dy * dy)
