"""One layer of a network. It takes and gives floats, and multiplies in 16-bit integers."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels

CHANNEL_BATCH = 16  # the kernel computes this many output channels together
CACHE_LINE_BYTES = 64
MAX_INT16 = 2**15 - 1
MIN_GAIN = 1e-20  # for a channel whose weights are all zero
# A crop's inputs are scaled up to the first, and a channel's weights until they add up to the
# second at most, so that no sum can overflow 32 bits.
MAX_INPUT, MAX_WEIGHT_SUM = 4095, 500_000
# These bound the memory and the time that a model file can ask for.
MAX_VALUES, MAX_PRODUCTS = 2**18, 2**26  # for one crop


@dataclass
class Convolution:
    """A 2D convolution, quantised with one scale for each output channel and each crop."""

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
        spare = -outputs % CHANNEL_BATCH
        # The kernel needs an even number of inputs, and whole batches of outputs.
        padding = [(0, 0), (0, 0), (0, taps[2] % 2), (0, spare)]
        self._packed, self._gains = _quantise(np.pad(self.weights, padding).astype(float))
        self._bias = np.pad(self.bias, (0, spare)).astype(np.float32)

    def __call__(self, inputs: Array, relu: bool) -> Array:
        """Convolve (N, rows, columns, channels) inputs. The output's channels are padded to 16s."""
        count, height, width, channels = inputs.shape
        rows = (height + 2 * self.padding - self.weights.shape[0]) // self.stride + 1
        columns = (width + 2 * self.padding - self.weights.shape[1]) // self.stride + 1
        if channels != self.weights.shape[2] or min(rows, columns) < 1:
            raise ValueError("a convolution does not fit its input")
        if (
            rows * columns * len(self._bias) > MAX_VALUES
            or rows * columns * self._packed.size > MAX_PRODUCTS
        ):
            raise ValueError("a convolution is too large")
        out = np.empty((count, rows, columns, len(self._bias)), np.float32)
        padded_shape = count, height + 2 * self.padding, width, channels + channels % 2
        quantised, scales = np.zeros(padded_shape, np.int16), np.empty(count, np.float32)
        layer = self._packed, self._gains, self._bias, self.stride, self.padding, relu
        inputs = np.ascontiguousarray(inputs)
        kernels.loops.convolve(inputs, *layer, MAX_INPUT, quantised, scales, out)
        return out


def _quantise(weights: Array) -> tuple[Array, Array]:
    """The int16 weights in the kernel's order, and each output channel's power-of-two gain."""
    rows, columns, _, outputs = weights.shape
    magnitudes = np.abs(weights).reshape(-1, outputs)
    gains = np.maximum(magnitudes.sum(axis=0) / MAX_WEIGHT_SUM, magnitudes.max(axis=0) / MAX_INT16)
    gains = 2 ** np.ceil(np.log2(np.maximum(gains, MIN_GAIN)))
    # The kernel multiplies two inputs at a time by the weights of a batch of channels, so the
    # order is [batch][row][column][pair of inputs][channel][input of the pair].
    batches = outputs // CHANNEL_BATCH
    pairs = np.rint(weights / gains).reshape(rows, columns, -1, 2, batches, CHANNEL_BATCH)
    packed = pairs.transpose(4, 0, 1, 2, 5, 3).reshape(batches, rows, columns, -1)
    return _aligned(packed), gains.astype(np.float32)


def _aligned(values: Array) -> Array:
    """An int16 copy that starts on a cache line, so that no vector load straddles two."""
    buffer = np.empty(values.size + CACHE_LINE_BYTES, np.int16)
    start = -buffer.ctypes.data % CACHE_LINE_BYTES // buffer.itemsize
    copy = buffer[start : start + values.size].reshape(values.shape)
    copy[:] = values
    return copy
