"""Data association: which measurement belongs to which track."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Point
from c4_follower.reid.descriptor import distances
from c4_follower.tracking.measurements import Measurement
from c4_follower.tracking.track import Track

# However unsure a track is, it takes nothing further off than this, plus so many range sigmas.
MAX_JUMP_M, MAX_JUMP_SIGMAS = 0.7, 3.0
RECENT_S = 0.3  # a track is unbroken if the previous frame saw it, no longer ago than this
# A measurement from depth alone is taken for clutter if earlier clutter is nearer to it than the
# track is. For a broken track, it also is if earlier clutter lies within this.
CLUTTER_RADIUS_M = 0.2

# Costs are squared distances in sigmas.
GATE = 16.0
APPEARANCE_WEIGHT = 0.6
UNKNOWN_APPEARANCE_DISTANCE = 4.0  # for descriptors that cannot be compared
MAX_UNBROKEN_APPEARANCE_COST = 9.0  # since someone who stayed in view may have turned round
UNDETECTED_COST = 2.0
TENTATIVE_COST = 30.0  # so that confirmed tracks choose first

# The image row counts only for distant people whose range is vague, as it is from a box.
ROW_MIN_RANGE_M = 3
ROW_MIN_SIGMA_SHARE = 0.06  # of the range
ROW_SIGMA, ROW_SIGMA_PER_S = 0.08, 0.25  # in box heights


def associate(
    tracks: list[Track],
    measurements: list[Measurement],
    descriptors: Array,
    clutter: Array,
    stamp: float,
) -> list[tuple[Track, int]]:
    """Pairs tracks with the indices of measurements, by gated and greedy nearest neighbours.

    `descriptors` are the measurements'. `clutter` is (N, 2) positions that lately held no one.
    """
    if not (tracks and measurements):
        return []
    remembered = np.array([track.mean_descriptor for track in tracks])
    appearance_distances = distances(remembered, descriptors, UNKNOWN_APPEARANCE_DISTANCE)
    candidates = []
    for row, column in _pairs_in_reach(tracks, measurements):
        track, measurement = tracks[row], measurements[column]
        if not (track.confirmed or measurement.detected):
            continue
        x, y, _, _, xx, xy, yy = track.filter.estimate
        measured_x, measured_y = measurement.position
        measured_xx, measured_xy, measured_yy = measurement.covariance
        # The innovation, its covariance, and from them the squared Mahalanobis distance.
        dx, dy = measured_x - x, measured_y - y
        xx, xy, yy = xx + measured_xx, xy + measured_xy, yy + measured_yy
        determinant = xx * yy - xy * xy
        cost = (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / determinant

        unbroken = track.frames_since_seen <= 1 and track.last_seen >= stamp - RECENT_S
        appearance_cost = APPEARANCE_WEIGHT * appearance_distances.item(row, column)
        cost += min(appearance_cost, MAX_UNBROKEN_APPEARANCE_COST) if unbroken else appearance_cost
        if measurement.detected:
            cost += _image_row_cost(track, measurement, stamp - track.last_seen)
        elif _is_clutter(measurement.position, clutter, math.hypot(dx, dy), unbroken):
            continue
        else:
            cost += UNDETECTED_COST
        if cost < GATE:
            cost += math.log(determinant)  # or a vague track would outbid a sure one
            if not track.confirmed:
                cost += TENTATIVE_COST
            candidates.append((cost, row, column))

    pairs, used_rows, used_columns = [], set(), set()
    for _, row, column in sorted(candidates):
        if row not in used_rows and column not in used_columns:
            pairs.append((tracks[row], column))
            used_rows.add(row)
            used_columns.add(column)
    return pairs


def _pairs_in_reach(tracks: list[Track], measurements: list[Measurement]) -> list[list[int]]:
    """The indices of each track and measurement that are near enough to be worth a cost."""
    predicted = np.array([(track.filter.estimate.x, track.filter.estimate.y) for track in tracks])
    x, y, max_jump_m = np.array(
        [(*m.position, MAX_JUMP_M + MAX_JUMP_SIGMAS * m.range_sigma_m) for m in measurements]
    ).T
    return np.argwhere(np.hypot(predicted[:, :1] - x, predicted[:, 1:] - y) < max_jump_m).tolist()


def _image_row_cost(track: Track, measurement: Measurement, unseen_s: float) -> float:
    """The cost of a box's move up or down the image.

    A raised camera tells people apart by image row, which a range from the box leaves out.
    """
    range_m = measurement.range_m
    if measurement.range_sigma_m < ROW_MIN_SIGMA_SHARE * range_m or range_m < ROW_MIN_RANGE_M:
        return 0.0
    _, old_y, _, old_height = track.last.box
    _, new_y, _, new_height = measurement.box
    shift_px = new_y + new_height / 2 - old_y - old_height / 2
    sigma_px = max(old_height, new_height) * (ROW_SIGMA + ROW_SIGMA_PER_S * unseen_s)
    return (shift_px / sigma_px) ** 2


def _is_clutter(position: Point, clutter: Array, track_distance_m: float, unbroken: bool) -> bool:
    """Whether an unmatched measurement, such as a pillar, was lately at `position`."""
    if not len(clutter):
        return False
    x, y = position
    radius_m = track_distance_m if unbroken else max(track_distance_m, CLUTTER_RADIUS_M)
    return bool(np.hypot(clutter[:, 0] - x, clutter[:, 1] - y).min() < radius_m)
