"""The networks' inputs: a standardised crop around each box."""

import numpy as np

from c4_core.arrays import Array
from c4_detector import images, kernels
from c4_detector.c4.pyramid import Pyramid

BGR = 3
MAX_CROP_SIDE = 64
CONTEXT = 1.5, 1.2  # a crop is this much wider and taller than its anchor
ANCHOR_ASPECTS = 0.36, 1.0  # boxes outside this range are widened or lengthened, not stretched
MIN_SAMPLING_STEP = 0.8  # a crop comes from the octave at which its pixels are 0.8 to 1.6 apart


def crop_boxes(pyramid: Pyramid, boxes: Array, size: tuple[int, int]) -> tuple[Array, Array]:
    """Each box's anchor, and a crop of this (width, height) around it.

    An anchor is what a network's output is relative to: centre x and y, width and height.
    """
    count, (width, height) = len(boxes), size
    (anchors, regions), octaves = np.empty((2, count, 4)), np.empty(count, np.intp)
    kernels.loops.anchor_boxes(
        boxes, *ANCHOR_ASPECTS, *CONTEXT, MIN_SAMPLING_STEP * height, anchors, regions, octaves
    )
    crops = np.zeros((count, height, width, BGR), np.float32)
    for octave in set(octaves.tolist()):
        extract_crops(pyramid.octave(octave), regions, (octaves == octave).nonzero()[0], crops)
    return anchors, crops


def extract_crops(image: Array, regions: Array, indices: Array, out: Array) -> None:
    """Fill `out[indices]`, which starts as zeros, with bilinear samples of (x, y, w, h) `regions`.

    Each is BGR, less its mean, over its standard deviation plus 8. Outside the image stays zero.
    """
    too_small = min(image.shape[:2]) < images.MIN_SIDE
    if too_small or out.shape[2] > MAX_CROP_SIDE or out.shape[3] != BGR:
        raise ValueError("the image is too small, or the crops are not of a usable shape")
    pixels = np.ascontiguousarray(image.reshape(*image.shape[:2], -1))
    line = np.empty(BGR * image.shape[1] + kernels.LANES, np.int16)
    kernels.loops.extract_crops(pixels, regions, indices, line, out)
