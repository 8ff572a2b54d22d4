"""The cloud seen from above: how much surface stands on each patch of ground, and its peaks."""

import numpy as np

from c4_core.arrays import Array
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.depth import Cloud

CELL_M = 0.1
LOWEST_M = 0.15  # below this, depth noise cannot be told from an object
TYPICAL_HEIGHT_M, TALLEST_M, HIGHEST_M = 1.72, 2.0, 2.2
MIN_AREA_M2 = 0.07  # two shins, seen from close by
MOST_PEAKS = 1024

_RULES = {
    "cell": CELL_M,
    "lowest": LOWEST_M,
    "head": TYPICAL_HEIGHT_M,
    "tallest": TALLEST_M,
    "highest": HIGHEST_M,
    "least_density": MIN_AREA_M2 / 20,
    "least_area": MIN_AREA_M2,
}
_BELL = np.exp(-((np.arange(-3, 4) / 1.3) ** 2) / 2)
_BLUR = (np.outer(_BELL, _BELL) / _BELL.sum() ** 2).astype(np.float32)
_ANGLES = np.arange(8) * np.pi / 8
_HALF_RING = np.rint(0.5 / CELL_M * np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.int32)


class HeightMap:
    """Structure is left out: cells that are filled all the way from head height up. A lintel
    over a head leaves a gap."""

    def __init__(self, cloud: Cloud, points: Array, reach_m: float) -> None:
        """`points` are the cloud's, as rows of forward, left and height."""
        across, margins, count = round(reach_m / CELL_M), 2 * _loops.PLAN_MARGIN, points.shape[1]
        shape = across + margins, 2 * across + margins
        self._slots, self._density = np.zeros(shape, np.int32), np.zeros(shape, np.float32)
        self._point_slots, filled = np.empty(count, np.int32), np.zeros(shape, np.uint8)
        cells, sums = np.empty(count + 1, np.int32), np.empty((count + 1, 4), np.float32)
        out = self._slots, filled, cells, sums, self._point_slots
        used = _loops.plan_sums(points, cloud.points[2], cloud.spacing, _RULES, *out)
        self._sums = sums[:used]
        _loops.spread_bodies(cells[:used], sums, filled, _BLUR, self._slots, self._density)

    def peaks(self) -> tuple[Array, Array]:
        """Their cells, nearest first; and for each a row of forward, left, the height of its top,
        and the share of its density that goes on to both sides."""
        cells, found = np.empty(MOST_PEAKS, np.int32), np.empty((MOST_PEAKS, 4))
        count = _loops.find_peaks(
            self._density, self._slots, self._sums, _HALF_RING, _RULES, cells, found
        )
        return cells[:count], found[:count]

    def owners(self, peaks: Array) -> Array:
        """For each point, which of these cells from `peaks` it stands at, or -1."""
        of_slots, owners = np.empty(len(self._sums), np.int32), np.empty_like(self._point_slots)
        _loops.claim_points(peaks, self._slots, self._point_slots, of_slots, owners)
        return owners
