"""The windows that one level of an HHM cascade learns from."""

import numpy as np

from c4_core.arrays import Array
from c4_detector.hhm.cascade import norm_epsilons
from c4_detector.hhm.matrices import ORIENTATIONS


class WindowSamples:
    """Windows of one size, as integral histograms, so that any block can be read from all."""

    def __init__(self, positives: list[Array], negatives: list[Array]) -> None:
        self.labels = np.repeat(np.array([1, -1], np.float32), [len(positives), len(negatives)])
        height, width, _ = positives[0].shape
        # The sums wrap, and their differences come out right.
        sums = np.zeros((height + 1, width + 1, len(self.labels), ORIENTATIONS), np.uint16)
        packed = np.stack(positives + negatives).view(np.uint64)[
            ..., 0
        ]  # a histogram is eight bytes
        for y in range(height):
            row = np.ascontiguousarray(packed[:, y].T)[..., None].view(np.uint8)
            for x in range(width):
                np.add(sums[y + 1, x], row[x], out=sums[y + 1, x + 1])
            sums[y + 1] += sums[y]
        self._sums = sums

    def features(self, block: Array, chosen: Array | None = None) -> Array:
        """One L2-normalised block of each window, or each `chosen` one: (N, FEATURES) float32."""
        x, y, width, height = block
        sums = self._sums[y::height, x::width][:3, :3]  # the corners of the block's 2x2 cells
        if chosen is not None:
            sums = np.array([[corner.take(chosen, axis=0) for corner in row] for row in sums])
        sums = sums[1:] - sums[:-1]
        cells = (sums[:, 1:] - sums[:, :-1]).view(np.complex128)  # moves a histogram at a time
        counts = np.ascontiguousarray(cells.reshape(4, -1).T).view(np.uint16).astype(np.float32)
        counts /= np.sqrt(np.einsum("ij,ij->i", counts, counts) + float(norm_epsilons(block)))[
            :, None
        ]
        return counts

    def votes(self, block: Array, weights: Array, vote_parameters: Array) -> Array:
        """One learner's vote on each window, as a scan would count it."""
        gain, bias, limit = vote_parameters
        return np.clip(self.features(block) @ (weights * gain) + bias, -limit, limit)
