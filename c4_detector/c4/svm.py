"""C4's two SVMs, in the whole numbers that the kernels use."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.c4.window import Window

PEAK_REACH = 2  # in scan cells: a peak is the best window within 4 pixels
MIN_WINDOWS = 3
CELLS_PER_PROPOSAL = 100  # bounds the time on a texture that fools the linear layer everywhere


@dataclass
class LinearLayer:
    """A linear SVM. A window passes when its score is positive."""

    window: Window
    weights: Array  # (6144,) int16
    bias: int
    unit: float  # the SVM's margin for one step of the score

    def __post_init__(self) -> None:
        self._table = kernels.scan_table(self.weights)

    @classmethod
    def quantised(cls, window: Window, weights: Array, bias: float) -> "LinearLayer":
        unit = float(np.abs(weights).max()) / kernels.MAX_WEIGHT
        return cls(window, np.rint(weights / unit).astype(np.int16), round(bias / unit), unit)

    def scan(self, codes: Array) -> Array:
        return kernels.linear_scores(codes, self.window, self._table, self.bias)

    def propose(self, codes: Array) -> Array:
        """The `kernels.peaks` at which three or more windows pass."""
        scores = self.scan(codes)
        peaks = kernels.peaks(scores, PEAK_REACH)
        peaks = peaks[peaks[:, 3] >= MIN_WINDOWS]
        most = 8 + scores.size // CELLS_PER_PROPOSAL
        return peaks if len(peaks) <= most else peaks[np.argsort(-peaks[:, 2])[:most]]


@dataclass
class HikLayer:
    """An SVM with the histogram intersection kernel: a look-up for each bin's count."""

    table: Array  # (largest count + 1, 6144) int16
    bias: float
    unit: float

    @classmethod
    def quantised(cls, table: Array, bias: float) -> "HikLayer":
        unit = float(np.abs(table).max()) / 2047
        return cls(np.ascontiguousarray(np.rint(table / unit), np.int16), bias, unit)

    def margins(self, counts: Array) -> Array:
        return kernels.table_sums(counts, self.table) * self.unit + self.bias
