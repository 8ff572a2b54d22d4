"""The cloud seen from above: how much surface stands on each patch of ground, and its peaks."""

from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.depth import Cloud

CELL_M = 0.1
MIN_OBJECT_HEIGHT_M = 0.15  # below this, depth noise cannot be told from an object
TYPICAL_HEIGHT_M = 1.72  # of a person
MIN_AREA_M2 = 0.07  # two shins, seen from close by
MAX_PEAKS = 1024
BLUR_SIGMA_CELLS = 1.3
WALL_PROBE_M = 0.5  # a wall still has surface this far to both sides of a peak
WALL_PROBE_DIRECTIONS = 8  # over half a turn

_PARAMETERS = {
    "cell_m": CELL_M,
    "min_height_m": MIN_OBJECT_HEIGHT_M,
    "head_height_m": TYPICAL_HEIGHT_M,  # structure fills its cell from here...
    "max_height_m": 2.2,  # ...up to here
    "max_person_height_m": 2.0,  # a higher point only helps to tell structure
    "min_density_m2": MIN_AREA_M2 / 20,  # of blurred surface, in a peak's own cell
    "min_area_m2": MIN_AREA_M2,  # of surface round a peak
}
_BLUR_OFFSETS = np.arange(-_loops.BLUR_RADIUS, _loops.BLUR_RADIUS + 1)
_GAUSSIAN = np.exp(-((_BLUR_OFFSETS / BLUR_SIGMA_CELLS) ** 2) / 2)
_BLUR = (np.outer(_GAUSSIAN, _GAUSSIAN) / _GAUSSIAN.sum() ** 2).astype(np.float32)
_PROBE_ANGLES = np.arange(WALL_PROBE_DIRECTIONS) * np.pi / WALL_PROBE_DIRECTIONS
_PROBE_DIRECTIONS = np.c_[np.cos(_PROBE_ANGLES), np.sin(_PROBE_ANGLES)]
_WALL_PROBES = np.rint(WALL_PROBE_M / CELL_M * _PROBE_DIRECTIONS).astype(np.int32)


class Peaks(NamedTuple):
    """The local maxima of a height map, nearest first."""

    cells: Array  # (N,) flat indices into the map
    positions: Array  # (N, 2) forward and left: the centroid of the surface round each
    tops: Array  # (N,) the height of its highest point
    walls: Array  # (N,) the share of its density that goes on to both sides


class HeightMap:
    """A grid on the ground that holds the area of surface standing on each cell.

    It leaves out structure, which is any cell that is filled all the way from head height up. A
    lintel over someone's head leaves a gap, so they are kept.
    """

    def __init__(self, cloud: Cloud, points: Array, max_range_m: float) -> None:
        """`points` are the cloud's, as rows of forward, left and height."""
        range_cells, borders = round(max_range_m / CELL_M), 2 * _loops.HEIGHT_MAP_BORDER
        shape = range_cells + borders, 2 * range_cells + borders
        max_slots = points.shape[1] + 1  # the first slot stands for an empty cell
        self._slots = np.zeros(shape, np.int32)
        self._density = np.zeros(shape, np.float32)
        self._point_slots = np.empty(points.shape[1], np.int32)
        layers = np.zeros(shape, np.uint8)
        slot_cells = np.empty(max_slots, np.int32)
        slot_sums = np.empty((max_slots, _loops.SLOT_COLUMNS), np.float32)
        used = _loops.bin_points(
            points,
            cloud.points[2],
            cloud.spacing_rad,
            _PARAMETERS,
            self._slots,
            layers,
            slot_cells,
            slot_sums,
            self._point_slots,
        )
        self._slot_sums = slot_sums[:used]
        _loops.accumulate_density(
            slot_cells[:used], slot_sums, layers, _BLUR, self._slots, self._density
        )

    def peaks(self) -> Peaks:
        """Finds the local maxima that have enough surface round them to be a person."""
        cells = np.empty(MAX_PEAKS, np.int32)
        table = np.empty((MAX_PEAKS, _loops.PEAK_COLUMNS))
        count = _loops.find_peaks(
            self._density, self._slots, self._slot_sums, _WALL_PROBES, _PARAMETERS, cells, table
        )
        return Peaks(cells[:count], table[:count, :2], table[:count, 2], table[:count, 3])

    def owners(self, peak_cells: Array) -> Array:
        """For each point, the index in `peak_cells` of the peak that it belongs to, or -1."""
        slot_owners = np.empty(len(self._slot_sums), np.int32)
        owners = np.empty_like(self._point_slots)
        _loops.assign_points(peak_cells, self._slots, self._point_slots, slot_owners, owners)
        return owners
