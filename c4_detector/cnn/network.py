"""A small convolutional network that scores a box and regresses its position and size."""

from dataclasses import dataclass

import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.c4.pyramid import Pyramid
from c4_detector.cnn.convolution import CHANNEL_BATCH, Convolution
from c4_detector.cnn.crops import BGR, MAX_CROP_SIDE, crop_boxes

OUTPUTS = 5  # a logit, two shifts as shares of the anchor's size, and two log scales
MAX_LOG_SCALE = 2  # `decode_boxes` clamps to this, either way
DENSE_LAYERS = 2  # the last ones, stored as convolutions with one output pixel
MAX_LAYERS = 32


@dataclass
class Network:
    """A stack of convolutions, with a ReLU after each but the last."""

    crop_size: tuple[int, int]  # width and height
    layers: list[Convolution]

    def __post_init__(self) -> None:
        if not all(1 <= side <= MAX_CROP_SIDE for side in self.crop_size):
            raise ValueError(f"a network's crops must be 1 to {MAX_CROP_SIDE} pixels a side")
        width, height = self.crop_size
        trial = self._forward(np.zeros((1, height, width, BGR), np.float32))
        if trial.shape[1:] != (1, 1, CHANNEL_BATCH):
            raise ValueError("a network's layers do not end in one answer")

    def refine(self, pyramid: Pyramid, boxes: Array) -> Array:
        """(N, 5): each box as the network corrects it, clipped to the image, and its logit."""
        anchors, crops = crop_boxes(pyramid, boxes, self.crop_size)
        outputs = self._forward(crops)[:, 0, 0, :OUTPUTS]
        refined = np.empty((len(boxes), 5))
        kernels.loops.decode_boxes(anchors, outputs, pyramid.width, pyramid.height, refined)
        return refined

    def features(self, crops: Array) -> Array:
        """The input of the dense layers, for each crop."""
        values = crops
        for layer in self.layers[:-DENSE_LAYERS]:
            values = layer(values, relu=True)
        return values

    def _forward(self, values: Array) -> Array:
        for layer in self.layers:
            values = layer(values, relu=layer is not self.layers[-1])
        return values


def encode_boxes(anchors: Array, boxes: Array) -> Array:
    """The (N, 4) shifts and log scales that turn `anchors` into `boxes`."""
    shifts = (boxes[:, :2] + boxes[:, 2:4] / 2 - anchors[:, :2]) / anchors[:, 2:]
    return np.hstack([shifts, np.log(np.maximum(boxes[:, 2:4], 1) / anchors[:, 2:])])
