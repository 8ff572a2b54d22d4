"""C4's two SVMs, quantised to the integers that the kernels use."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector.c4 import kernels
from c4_detector.c4.window import Window

PEAK_RADIUS = 2  # in scan steps: a peak is the best window within 4 pixels
MIN_SUPPORT = 3  # windows that must pass around a peak, as in the paper
# These cap a level's proposals, and so the time, on a texture that fools the linear SVM everywhere.
BASE_PROPOSALS, WINDOWS_PER_PROPOSAL = 8, 100
MAX_TABLE_VALUE = 2047


@dataclass
class LinearSvm:
    """A linear SVM. A window passes when its score is positive."""

    window: Window
    weights: Array  # (6144,) int16
    bias: int
    scale: float  # the SVM's margin for one step of the score

    def __post_init__(self) -> None:
        self._table = kernels.scan_table(self.weights)

    @classmethod
    def quantised(cls, window: Window, weights: Array, bias: float) -> "LinearSvm":
        """The SVM with these float weights, scaled to fill the range that the scan allows."""
        scale = float(np.abs(weights).max()) / kernels.MAX_WEIGHT
        return cls(window, np.rint(weights / scale).astype(np.int16), round(bias / scale), scale)

    def scan(self, codes: Array) -> Array:
        """The score of every window in the codes."""
        return kernels.linear_scores(codes, self.window, self._table, self.bias)

    def propose(self, codes: Array) -> Array:
        """The `kernels.peaks` at which three or more windows pass."""
        scores = self.scan(codes)
        peaks = kernels.peaks(scores, PEAK_RADIUS)
        peaks = peaks[peaks[:, kernels.PEAK_SUPPORT] >= MIN_SUPPORT]
        max_count = BASE_PROPOSALS + scores.size // WINDOWS_PER_PROPOSAL
        if len(peaks) > max_count:
            peaks = peaks[np.argsort(-peaks[:, kernels.PEAK_SCORE])[:max_count]]
        return peaks


@dataclass
class HikSvm:
    """An SVM with the histogram intersection kernel (HIK), as a table of each bin's counts."""

    table: Array  # (largest count + 1, 6144) int16
    bias: float
    scale: float  # the SVM's margin for one step of the table

    @classmethod
    def quantised(cls, table: Array, bias: float) -> "HikSvm":
        """The SVM with this float table, scaled to integers."""
        scale = float(np.abs(table).max()) / MAX_TABLE_VALUE
        return cls(np.ascontiguousarray(np.rint(table / scale), np.int16), bias, scale)

    def margins(self, counts: Array) -> Array:
        """The SVM's decision value for each descriptor."""
        return kernels.table_sums(counts, self.table) * self.scale + self.bias
