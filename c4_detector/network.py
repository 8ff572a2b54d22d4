"""A small convolutional network that scores a box and corrects it."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.pyramid import Pyramid

CONTEXT = 1.5, 1.2  # a crop is this much wider and taller than its box
CROP_ASPECTS = 0.36, 1.0  # boxes outside this range are widened or lengthened, not stretched
OUTPUTS = 5  # log odds, two shifts as shares of the frame, and two log scales
CROP_BATCH = 4  # the kernel takes crops four at a time
CHANNEL_BATCH = 16
# These bound the memory and the time that a model file can ask for.
MAX_LAYERS = 32
MAX_VALUES, MAX_PRODUCTS = 2**18, 2**26  # of one layer, for one crop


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
        spare = -outputs % CHANNEL_BATCH
        padded = np.pad(self.weights, [(0, 0)] * 3 + [(0, spare)]).reshape(*taps, -1, CHANNEL_BATCH)
        self._packed = _aligned(np.moveaxis(padded, 3, 0))
        self._bias = np.pad(self.bias, (0, spare)).astype(np.float32)

    def __call__(self, inputs: Array, rectify: bool) -> Array:
        """(4n, rows, columns, channels) in and out. Spare channels round them up to sixteens."""
        count, height, width, depth = inputs.shape
        rows = (height + 2 * self.padding - self.weights.shape[0]) // self.stride + 1
        columns = (width + 2 * self.padding - self.weights.shape[1]) // self.stride + 1
        if count % CROP_BATCH or depth != self.weights.shape[2] or min(rows, columns) < 1:
            raise ValueError("a convolution does not fit its input")
        if (
            rows * columns * len(self._bias) > MAX_VALUES
            or rows * columns * self._packed.size > MAX_PRODUCTS
        ):
            raise ValueError("a convolution is too large")
        out = np.empty((count, rows, columns, len(self._bias)), np.float32)
        inputs = np.ascontiguousarray(inputs)
        kernels.loops.convolve(
            inputs, self._packed, self._bias, self.stride, self.padding, rectify, out
        )
        return out


@dataclass
class Network:
    size: tuple[int, int]  # width and height of its crops
    layers: list[Convolution]

    def __post_init__(self) -> None:
        if not all(1 <= side <= kernels.MAX_CROP for side in self.size):
            raise ValueError(f"a network's crops must be 1 to {kernels.MAX_CROP} pixels a side")
        trial = self._forward(np.zeros((CROP_BATCH, self.size[1], self.size[0], 3), np.float32))
        if trial.shape[1:] != (1, 1, CHANNEL_BATCH):
            raise ValueError("a network's layers do not end in one answer")

    def answers(self, crops: Array) -> Array:
        """(4n, OUTPUTS) for 4n crops."""
        return self._forward(crops)[:, 0, 0, :OUTPUTS]

    def features(self, crops: Array) -> Array:
        """What the last two layers, the dense ones, are given. Any number of crops will do."""
        values = np.pad(crops, [(0, -len(crops) % CROP_BATCH), (0, 0), (0, 0), (0, 0)])
        for layer in self.layers[:-2]:
            values = layer(values, True)
        return values[: len(crops)]

    def judge(self, pyramid: Pyramid, boxes: Array) -> Array:
        """(N, 5): each box corrected and clipped to the image, and its log odds."""
        frames, crops = cut(pyramid, boxes, self.size)
        judged = np.empty((len(boxes), 5))
        kernels.loops.correct(frames, self.answers(crops), pyramid.width, pyramid.height, judged)
        return judged

    def _forward(self, values: Array) -> Array:
        for layer in self.layers:
            values = layer(values, layer is not self.layers[-1])
        return values


def _aligned(values: Array) -> Array:
    """A float32 copy that starts on a cache line, so that no vector load straddles two."""
    spare = np.empty(values.size + 16, np.float32)
    copy = spare[-spare.ctypes.data % 64 // 4 :][: values.size].reshape(values.shape)
    copy[:] = values
    return copy


def corrections_to(frames: Array, boxes: Array) -> Array:
    """The answers that would turn `frames` into `boxes`."""
    shifts = (boxes[:, :2] + boxes[:, 2:4] / 2 - frames[:, :2]) / frames[:, 2:]
    return np.hstack([shifts, np.log(np.maximum(boxes[:, 2:4], 1) / frames[:, 2:])])


def cut(pyramid: Pyramid, boxes: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """Each box's frame, and a standardised crop around it; blank ones make a multiple of four.

    A frame is what an answer is relative to: centre x and y, and a usable width and height.
    """
    count = len(boxes)
    (frames, regions), octaves = np.empty((2, count, 4)), np.empty(count, np.intp)
    # Each is cut from the octave at which one crop pixel is 0.8 to 1.6 pixels.
    kernels.loops.frame(boxes, *CROP_ASPECTS, *CONTEXT, 0.8 * size[1], frames, regions, octaves)
    crops = np.zeros((count + -count % CROP_BATCH, size[1], size[0], 3), np.float32)
    for octave in set(octaves.tolist()):
        kernels.crops(pyramid.octave(octave), regions, (octaves == octave).nonzero()[0], crops)
    return frames, crops
