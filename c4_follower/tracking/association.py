"""Which measurement belongs to which track."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_follower.reid import descriptor
from c4_follower.tracking.measurements import Measurement
from c4_follower.tracking.track import Track

# Costs are squared distances in sigmas.
GATE = 16.0
LOOKS_WEIGHT = 0.6
TURNING_ROUND = 9.0  # the most that new looks can cost someone who was seen a moment ago
MOMENT_S = 0.3
UNDETECTED, TENTATIVE = 2.0, 30.0
REACH_M, REACH_SIGMAS = 0.7, 3.0  # however unsure a track is, it takes nothing further off


def associate(
    tracks: list[Track],
    measurements: list[Measurement],
    looks: Array,
    clutter: Array,
    stamp: float,
    last_stamp: float,
) -> list[tuple[Track, int]]:
    """Pair them, cheapest first. `clutter` is (N, 2) places that lately held no one."""
    if not (tracks and measurements):
        return []
    summaries = np.array([track.filter.summary for track in tracks])
    places = np.array(
        [(*each.place[:2], REACH_M + REACH_SIGMAS * each.sigma) for each in measurements]
    )
    metres = np.hypot(summaries[:, :1] - places[:, 0], summaries[:, 1:2] - places[:, 1])
    unlike = descriptor.distances(np.array([track.memory for track in tracks]), looks, 4.0)
    states, options = summaries.tolist(), []
    for row, column in np.argwhere(metres < places[:, 2]).tolist():
        track, measurement = tracks[row], measurements[column]
        x, y, _, _, xx, xy, yy = states[row]
        mx, my, mxx, mxy, myy = measurement.place
        x, y, xx, xy, yy = mx - x, my - y, xx + mxx, xy + mxy, yy + myy
        determinant, hidden = xx * yy - xy * xy, track.seen < max(last_stamp, stamp - MOMENT_S)
        cost = (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant
        cost += min(
            LOOKS_WEIGHT * float(unlike[row, column]), math.inf if hidden else TURNING_ROUND
        )
        if measurement.score:
            cost += _row_cost(track, measurement, stamp - track.seen)
        elif track.id and not _is_clutter(clutter, mx, my, max(math.hypot(x, y), 0.2 * hidden)):
            cost += UNDETECTED
        else:
            continue
        if cost < GATE:
            # Without the determinant, a vague track would outbid a sure one.
            options.append((cost + math.log(determinant) + TENTATIVE * (not track.id), row, column))

    pairs, rows, columns = [], set(), set()
    for _, row, column in sorted(options):
        if row not in rows and column not in columns:
            pairs.append((tracks[row], column))
            rows.add(row)
            columns.add(column)
    return pairs


def _row_cost(track: Track, measurement: Measurement, seconds: float) -> float:
    """A raised camera tells people apart by image row, which a range from the box leaves out."""
    (_, y0, _, h0), (_, y1, _, h1) = track.last.box, measurement.box
    if measurement.sigma < 0.06 * measurement.range_m or measurement.range_m < 3:
        return 0.0
    return ((y1 + h1 / 2 - y0 - h0 / 2) / (max(h0, h1) * (0.08 + 0.25 * seconds))) ** 2


def _is_clutter(clutter: Array, x: float, y: float, within: float) -> bool:
    """What was already there, as no one, is a pillar or a passer-by, and not our person."""
    return bool(len(clutter) and np.hypot(clutter[:, 0] - x, clutter[:, 1] - y).min() < within)
