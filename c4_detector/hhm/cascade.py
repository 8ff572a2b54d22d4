"""An AdaBoost cascade of linear SVMs on HOG blocks, for one size of window."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.hhm.matrices import CELLS, ORIENTATIONS, Area

FEATURES = 4 * ORIENTATIONS  # a block is 2x2 cells
MAX_WEIGHT = 4095  # keeps a block's dot product in an int32
WINDOW_SIDES = 8, 128  # the least and the most, in patches
MAX_PATCHES = 2**24  # in a matrix, so that an offset into it fits an int32
MAX_LEARNERS = 4096
MIN_NORM = 6.0  # of a block, for each patch of its cells, so that noise is not amplified
SPARSE_SHARE = 0.5  # once a level leaves this share of the windows, only those are carried on


@dataclass
class BoostedCascade:
    """A soft cascade: the learners' votes add up, and a window must reach each level's threshold.

    A learner's vote is `gain * dot(weights, normalised block) + bias`, kept within +/-`limit`.
    """

    window: tuple[int, int]  # width and height, in patches
    blocks: Array  # (N, 4) int32: x and y in the window, and a cell's width and height
    weights: Array  # (N, FEATURES) int16
    vote_parameters: Array  # (N, 3) float32: gain, bias and limit
    level_ends: Array  # (L,) int32: how many learners have voted at the end of each level
    thresholds: Array  # (L,) float32

    def __post_init__(self) -> None:
        self._check()
        blocks = self.blocks.astype(np.int64)
        matrix_indices = [CELLS.index(tuple(cell)) for cell in blocks[:, 2:].tolist()]
        self._packed = (
            np.ascontiguousarray(np.c_[blocks, matrix_indices], np.int32),
            np.ascontiguousarray(self.weights, np.int16),
            np.ascontiguousarray(np.c_[self.vote_parameters, norm_epsilons(blocks)], np.float32),
            np.ascontiguousarray(self.level_ends, np.int32),
            np.ascontiguousarray(self.thresholds, np.float32),
        )

    def _check(self) -> None:
        """Refuse arrays with which the kernel would overflow or read out of bounds."""
        count, blocks = len(self.blocks), self.blocks.astype(np.int64)
        if not all(WINDOW_SIDES[0] <= side <= WINDOW_SIDES[1] for side in self.window):
            raise ValueError("a window must be {} to {} patches a side".format(*WINDOW_SIDES))
        shapes = (
            self.blocks.shape,
            self.weights.shape,
            self.vote_parameters.shape,
            self.thresholds.shape,
        )
        if shapes != ((count, 4), (count, FEATURES), (count, 3), (len(self.level_ends),)):
            raise ValueError("a cascade's arrays do not agree")
        bounds = np.r_[0, self.level_ends]
        if (np.diff(bounds) <= 0).any() or bounds[-1] != count or count > MAX_LEARNERS:
            raise ValueError(f"a cascade's levels must share out at most {MAX_LEARNERS} learners")
        cells = [tuple(cell) for cell in blocks[:, 2:].tolist()]
        if not set(cells) <= set(CELLS):
            raise ValueError("a block's cells are of a size that has no matrix")
        if (blocks < 0).any() or (blocks[:, :2] + 2 * blocks[:, 2:] > self.window).any():
            raise ValueError("a block lies outside its window")
        _, _, limits = self.vote_parameters.T
        if (np.abs(self.weights.astype(int)) > MAX_WEIGHT).any() or (limits < 0).any():
            raise ValueError(f"weights must lie within +/-{MAX_WEIGHT}, and limits be positive")

    @classmethod
    def untrained(cls, window: tuple[int, int]) -> "BoostedCascade":
        """A cascade with no levels, which passes every window with a score of zero."""
        blocks, weights = np.empty((0, 4), np.int32), np.empty((0, FEATURES), np.int16)
        vote_parameters = np.empty((0, 3), np.float32)
        level_ends, thresholds = np.empty(0, np.int32), np.empty(0, np.float32)
        return cls(window, blocks, weights, vote_parameters, level_ends, thresholds)

    def scan(
        self, matrices: Array, corners: Area, step: int = 1, sparse_share: float = SPARSE_SHARE
    ) -> tuple[Array, Array]:
        """The (x, y) corner and the score of each window that passes, of those in `corners`.

        Each learner is evaluated over its whole matrix in turn, until only `sparse_share` of the
        windows are left. From then on only those are scored.
        """
        left, top, right, bottom = corners
        cells, height, width, orientations = matrices.shape
        usable = (cells, orientations) == (len(CELLS), ORIENTATIONS)
        fits_x = 0 <= left < right <= width - self.window[0] + 1
        fits_y = 0 <= top < bottom <= height - self.window[1]  # the last row is spare
        if not (usable and fits_x and fits_y) or step < 1 or width * height > MAX_PATCHES:
            raise ValueError("the windows lie outside the matrices")
        columns, rows = len(range(left, right, step)), len(range(top, bottom, step))
        size = rows * (columns + -columns % kernels.MAX_FLOATS)
        scores, offsets = np.empty(size, np.float32), np.empty(size, np.int32)
        count = kernels.loops.cascade_scan(
            matrices, left, top, columns, rows, step, *self._packed, sparse_share, scores, offsets
        )
        patch_indices = offsets[:count] // ORIENTATIONS + (top * width + left)
        passed = np.empty((count, 2), np.int32)
        np.divmod(patch_indices, width, passed[:, 1], passed[:, 0])
        return passed, scores[:count]


def norm_epsilons(blocks: Array) -> Array:
    """The term that is added to each block's squared norm before normalising."""
    return (MIN_NORM * blocks[..., 2] * blocks[..., 3]) ** 2
