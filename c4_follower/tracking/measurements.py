"""One frame's detections and bare hypotheses, as the tracker weighs them."""

import math
from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_core.rows import APPEARANCE, depth_sigma

WALL = 0.3  # a hypothesis that continues to both sides by more than this is not followed


@dataclass
class Measurement:
    place: tuple[float, float, float, float, float]  # x, y and covariance, in the fixed frame
    sigma: float  # along the line of sight
    range_m: float
    box: list[float]
    score: float  # 0 if only depth saw it


def gather(
    detections: Array, hypotheses: Array | None, camera: Pose
) -> tuple[list[Measurement], Array]:
    """The measurements, and their appearances. `camera` is its pose in the fixed frame."""
    names = "position", "range_sigma", "box", "score"
    found = list(zip(*(detections[name].tolist() for name in names), strict=True))
    looks = [detections["appearance"]]
    if hypotheses is not None:
        detected, positions = {tuple(row[0]) for row in found}, hypotheses["position"].tolist()
        walls = hypotheses["wall"].tolist()
        bare = [
            i for i, at in enumerate(positions) if walls[i] < WALL and tuple(at) not in detected
        ]
        if bare:
            boxes, sigmas = hypotheses["box"].tolist(), depth_sigma(hypotheses["position"]).tolist()
            found += [(positions[i], sigmas[i], boxes[i], 0.0) for i in bare]
            looks.append(hypotheses["appearance"][bare])

    turn = Pose(yaw=camera.yaw)
    measurements, usable = [], []
    for index, ((forward, left), sigma, box, score) in enumerate(found):
        range_m = math.hypot(forward, left)
        # Rows can come from another process: leave out what no camera could have measured.
        if not (0.05 < range_m < 200 and 1e-3 < sigma < 100 and 0 <= score <= 1):
            continue
        if not (math.isfinite(sum(box)) and box[2] > 0 and box[3] > 0):
            continue
        x, y = turn.point(forward, left)
        # A camera measures bearing well, and range less well.
        across = (0.07 + 0.006 * range_m) ** 2
        extra = (sigma * sigma - across) / range_m**2
        place = (
            camera.x + x,
            camera.y + y,
            across + extra * x * x,
            extra * x * y,
            across + extra * y * y,
        )
        measurements.append(Measurement(place, sigma, range_m, box, score))
        usable.append(index)
    return measurements, np.concatenate(looks).reshape(-1, APPEARANCE)[usable]
