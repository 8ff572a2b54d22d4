"""The hierarchy: each larger cell's matrix of histograms is the sum of two shifted smaller ones."""

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels

PATCH = 4  # pixels a side
ORIENTATIONS = 8  # so that one histogram fills a 128-bit register
MIN_WIDTH = 8  # of a matrix, in patches: the spare row must hold a whole register of windows
# Cell widths and heights, in patches. Each is two earlier ones, side by side or stacked.
# None is over 32 patches, so a block's squared norm fits in an int32.
CELLS = (
    *((1, 1), (2, 1), (1, 2), (2, 2), (3, 2), (2, 3), (4, 2)),
    *((2, 4), (3, 4), (4, 4), (3, 6), (6, 4), (4, 8)),
)

Area = tuple[int, int, int, int]  # left, top, right, bottom, in patches


def _split(width: int, height: int) -> tuple[int, int, int, int]:
    """The indices of the two cells that make this one, and the second's shift in x and y."""
    splits = [((x, height), (width - x, height), (x, 0)) for x in range(1, width)]
    splits += [((width, y), (width, height - y), (0, y)) for y in range(1, height)]
    earlier = CELLS[: CELLS.index((width, height))]
    for first, second, shift in splits:
        if first in earlier and second in earlier:
            return CELLS.index(first), CELLS.index(second), *shift
    raise ValueError(f"no two earlier cells make one of {width}x{height}")


_SPLITS = np.array([_split(*cell) for cell in CELLS[1:]], np.int32)


def crop(patches: Array, area: Area) -> Array:
    """A copy of the patches in `area`. There are no gradients beyond the image."""
    left, top, right, bottom = area
    out = np.zeros((bottom - top, right - left, ORIENTATIONS), np.uint8)
    inside = patches[max(top, 0) : max(bottom, 0), max(left, 0) : max(right, 0)]
    out[max(-top, 0) :, max(-left, 0) :][: inside.shape[0], : inside.shape[1]] = inside
    return out


def hierarchy(patches: Array) -> Array:
    """The histogram of each of `CELLS` at every patch, as uint16 [cell][y][x][orientation].

    Entries whose cell would leave `patches` are undefined, as is one spare row, which lets a
    scan read whole registers.
    """
    height, width, orientations = patches.shape
    if orientations != ORIENTATIONS or width < MIN_WIDTH:
        raise ValueError(
            f"patches must have {ORIENTATIONS} orientations, and be at least {MIN_WIDTH} wide"
        )
    out = np.empty((len(CELLS), height + 1, width, ORIENTATIONS), np.uint16)
    kernels.loops.cell_matrices(np.ascontiguousarray(patches), _SPLITS, out)
    return out
