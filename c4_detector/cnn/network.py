"""A small convolutional network that scores a box and corrects it."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.c4.pyramid import Pyramid
from c4_detector.cnn.convolution import CHANNEL_BATCH, Convolution

CONTEXT = 1.5, 1.2  # a crop is this much wider and taller than its box
CROP_ASPECTS = 0.36, 1.0  # boxes outside this range are widened or lengthened, not stretched
OUTPUTS = 5  # log odds, two shifts as shares of the frame, and two log scales
MAX_LAYERS = 32


@dataclass
class Network:
    size: tuple[int, int]  # width and height of its crops
    layers: list[Convolution]

    def __post_init__(self) -> None:
        if not all(1 <= side <= kernels.MAX_CROP for side in self.size):
            raise ValueError(f"a network's crops must be 1 to {kernels.MAX_CROP} pixels a side")
        trial = self._forward(np.zeros((1, self.size[1], self.size[0], 3), np.float32))
        if trial.shape[1:] != (1, 1, CHANNEL_BATCH):
            raise ValueError("a network's layers do not end in one answer")

    def answers(self, crops: Array) -> Array:
        """(N, OUTPUTS) for N crops."""
        return self._forward(crops)[:, 0, 0, :OUTPUTS]

    def features(self, crops: Array) -> Array:
        """What the last two layers, the dense ones, are given."""
        values = crops
        for layer in self.layers[:-2]:
            values = layer(values, True)
        return values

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


def corrections_to(frames: Array, boxes: Array) -> Array:
    """The answers that would turn `frames` into `boxes`."""
    shifts = (boxes[:, :2] + boxes[:, 2:4] / 2 - frames[:, :2]) / frames[:, 2:]
    return np.hstack([shifts, np.log(np.maximum(boxes[:, 2:4], 1) / frames[:, 2:])])


def cut(pyramid: Pyramid, boxes: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """Each box's frame, and a standardised crop around it.

    A frame is what an answer is relative to: centre x and y, and a usable width and height.
    """
    count = len(boxes)
    (frames, regions), octaves = np.empty((2, count, 4)), np.empty(count, np.intp)
    # Each is cut from the octave at which one crop pixel is 0.8 to 1.6 pixels.
    kernels.loops.frame(boxes, *CROP_ASPECTS, *CONTEXT, 0.8 * size[1], frames, regions, octaves)
    crops = np.zeros((count, size[1], size[0], 3), np.float32)
    for octave in set(octaves.tolist()):
        kernels.crops(pyramid.octave(octave), regions, (octaves == octave).nonzero()[0], crops)
    return frames, crops
