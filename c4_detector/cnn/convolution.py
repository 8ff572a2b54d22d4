"""One layer of a network. It takes and gives floats, and multiplies in 16-bit whole numbers."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels

CHANNEL_BATCH = 16
# A crop's inputs are scaled up to the first, and a channel's weights until they add up to the
# second at most, so that no sum can overflow 32 bits.
LARGEST_INPUT, LARGEST_WEIGHTS = 4095, 500_000
# These bound the memory and the time that a model file can ask for.
MAX_VALUES, MAX_PRODUCTS = 2**18, 2**26  # for one crop


@dataclass
class Convolution:
    weights: Array  # (rows, columns, inputs, outputs) float32
    bias: Array
    stride: int
    padding: int

    def __post_init__(self) -> None:
        *taps, outputs = self.weights.shape
        if len(taps) != 3 or self.bias.shape != (outputs,) or not self.weights.size:
            raise ValueError("a convolution's weights and bias do not agree")
        if self.stride < 1 or not 0 <= self.padding < min(taps[:2]):
            raise ValueError("a convolution's stride or padding is impossible")
        spare, (rows, columns, depth) = -outputs % CHANNEL_BATCH, taps
        padded = np.pad(self.weights, [(0, 0), (0, 0), (0, depth % 2), (0, spare)]).astype(float)
        sizes = np.abs(padded).reshape(-1, outputs + spare)
        finest = np.maximum(sizes.sum(axis=0) / LARGEST_WEIGHTS, sizes.max(axis=0) / 32767)
        gains = 2 ** np.ceil(np.log2(np.maximum(finest, 1e-20)))
        # The kernel multiplies two inputs at a time by the weights of sixteen channels.
        pairs = np.rint(padded / gains).reshape(rows, columns, -1, 2, len(gains) // 16, 16)
        self._packed = _aligned(
            pairs.transpose(4, 0, 1, 2, 5, 3).reshape(len(gains) // 16, rows, columns, -1)
        )
        self._gains = gains.astype(np.float32)
        self._bias = np.pad(self.bias, (0, spare)).astype(np.float32)

    def __call__(self, inputs: Array, rectify: bool) -> Array:
        """(N, rows, columns, channels) in and out. Spare channels round them up to sixteens."""
        count, height, width, depth = inputs.shape
        rows = (height + 2 * self.padding - self.weights.shape[0]) // self.stride + 1
        columns = (width + 2 * self.padding - self.weights.shape[1]) // self.stride + 1
        if depth != self.weights.shape[2] or min(rows, columns) < 1:
            raise ValueError("a convolution does not fit its input")
        if (
            rows * columns * len(self._bias) > MAX_VALUES
            or rows * columns * self._packed.size > MAX_PRODUCTS
        ):
            raise ValueError("a convolution is too large")
        out = np.empty((count, rows, columns, len(self._bias)), np.float32)
        whole = np.zeros((count, height + 2 * self.padding, width, depth + depth % 2), np.int16)
        layer = self._packed, self._gains, self._bias, self.stride, self.padding, rectify
        scratch = whole, np.empty(count, np.float32)
        kernels.loops.convolve(np.ascontiguousarray(inputs), *layer, LARGEST_INPUT, *scratch, out)
        return out


def _aligned(values: Array) -> Array:
    """An int16 copy that starts on a cache line, so that no vector load straddles two."""
    spare = np.empty(values.size + 32, np.int16)
    copy = spare[-spare.ctypes.data % 64 // 2 :][: values.size].reshape(values.shape)
    copy[:] = values
    return copy
