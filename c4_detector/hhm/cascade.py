"""One detector: an AdaBoost cascade of linear SVMs on HOG blocks, for one size of window."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.hhm.matrices import CELLS, WAYS, Area

FEATURES = 4 * WAYS  # a block is 2x2 cells
MAX_WEIGHT = 4095  # keeps a block's dot product in an int32
SIDES = 8, 128  # of a window, in patches
MAX_LEARNERS = 4096
FLOOR = 6.0  # for each patch of a cell: the least L2 norm of a block, so that noise stays small
FEW = 0.5  # once a level leaves this share of the windows, only those are carried on


@dataclass
class Boosted:
    """A learner's vote is `gain * weights . block + bias`, kept within +/-`limit`.

    Votes add up through all the levels. A window must reach each level's threshold.
    """

    window: tuple[int, int]  # width and height, in patches
    blocks: Array  # (N, 4) int32: x and y in the window, and a cell's width and height
    weights: Array  # (N, FEATURES) int16
    votes: Array  # (N, 3) float32: gain, bias and limit
    ends: Array  # (L,) int32: how many learners have voted at the end of each level
    thresholds: Array  # (L,) float32

    def __post_init__(self) -> None:
        count, blocks = len(self.blocks), self.blocks.astype(np.int64)
        if not all(SIDES[0] <= side <= SIDES[1] for side in self.window):
            raise ValueError("a window must be {} to {} patches a side".format(*SIDES))
        shapes = self.blocks.shape, self.weights.shape, self.votes.shape, self.thresholds.shape
        if shapes != ((count, 4), (count, FEATURES), (count, 3), (len(self.ends),)):
            raise ValueError("a cascade's arrays do not agree")
        bounds = np.r_[0, self.ends]
        if (np.diff(bounds) <= 0).any() or bounds[-1] != count or count > MAX_LEARNERS:
            raise ValueError(f"a cascade's levels must share out at most {MAX_LEARNERS} learners")
        cells = [tuple(cell) for cell in blocks[:, 2:].tolist()]
        if not set(cells) <= set(CELLS):
            raise ValueError("a block's cells are of a size that has no matrix")
        if (blocks < 0).any() or (blocks[:, :2] + 2 * blocks[:, 2:] > self.window).any():
            raise ValueError("a block lies outside its window")
        if (np.abs(self.weights.astype(int)) > MAX_WEIGHT).any() or (self.votes[:, 2] < 0).any():
            raise ValueError(f"weights must lie within +/-{MAX_WEIGHT}, and limits be positive")
        self._packed = (
            np.ascontiguousarray(np.c_[blocks, [CELLS.index(cell) for cell in cells]], np.int32),
            np.ascontiguousarray(self.weights, np.int16),
            np.ascontiguousarray(np.c_[self.votes, floors(blocks)], np.float32),
            np.ascontiguousarray(self.ends, np.int32),
            np.ascontiguousarray(self.thresholds, np.float32),
        )

    @classmethod
    def untrained(cls, window: tuple[int, int]) -> "Boosted":
        """It passes every window, with a score of zero."""
        blocks, weights = np.empty((0, 4), np.int32), np.empty((0, FEATURES), np.int16)
        votes = np.empty((0, 3), np.float32)
        return cls(window, blocks, weights, votes, blocks[:, 0], votes[:, 0])

    def scan(
        self, matrices: Array, corners: Area, step: int = 1, few: float = FEW
    ) -> tuple[Array, Array]:
        """The (x, y) and the score of each window that passes, of those at these `corners`.

        Each learner is evaluated over the whole of its matrix in turn, until `few` are left.
        """
        (left, top, right, bottom), (cells, height, width, ways) = corners, matrices.shape
        fits = 0 <= left < right <= width - self.window[0] + 1
        fits &= 0 <= top < bottom <= height - self.window[1]
        if not fits or step < 1 or (cells, ways) != (len(CELLS), WAYS) or width * height > 2**24:
            raise ValueError("the windows lie outside the matrices")
        columns, rows = -((left - right) // step), -((top - bottom) // step)
        size = rows * (columns + -columns % 8)
        scores, places = np.empty(size, np.float32), np.empty(size, np.int32)
        count = kernels.loops.cascade_scan(
            matrices, left, top, columns, rows, step, *self._packed, few, scores, places
        )
        found = np.empty((count, 2), np.int32)
        np.divmod(places[:count] // WAYS + (top * width + left), width, found[:, 1], found[:, 0])
        return found, scores[:count]


def floors(blocks: Array) -> Array:
    """What is added to the squared norm of each block."""
    return (FLOOR * blocks[..., 2] * blocks[..., 3]) ** 2
