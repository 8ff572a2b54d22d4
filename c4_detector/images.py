"""Resizing and grey conversion of uint8 images."""

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels

MIN_SIDE = 2  # interpolation needs two pixels each way
MAX_RESAMPLED_WIDTH = 2**15
FIXED_POINT_ONE = 2**16  # the kernel's coordinates are in 65,536ths of a pixel
DITHER_STARTS = 4096  # a row starts to read the dither below this index
# Up to two grey levels, in 256ths. RandomState's stream is frozen, so stored models stay valid.
DITHER = (
    np.random.RandomState(0).randint(0, 512, DITHER_STARTS + MAX_RESAMPLED_WIDTH).astype(np.uint16)
)


def to_grey(image: Array) -> Array:
    """A BGR or grey image as grey."""
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def halve(image: Array) -> Array:
    """The rounded mean of each 2x2 pixels, of 1, 3 or 8 channels. It never shrinks below 2x2."""
    if min(image.shape[:2]) < 2 * MIN_SIDE:
        return image
    pixels = np.ascontiguousarray(image.reshape(*image.shape[:2], -1))
    height, width, channels = pixels.shape
    out = np.empty((height // 2, width // 2, channels), np.uint8)
    line = np.empty(2 * (width * channels + kernels.LANES), np.int16)
    kernels.loops.halve(pixels, line, out)
    return out.reshape(out.shape[: image.ndim])


def resample(grey: Array, left: float, top: float, step: float, shape: tuple[int, int]) -> Array:
    """Bilinear samples `step` apart from pixel centre (left, top), reflected past the borders.

    They are rounded with a fixed dither. A perfectly flat wall would otherwise be all ties, so
    all one census code, and that one bin would outweigh the person in front of it.
    """
    if min(grey.shape) < MIN_SIDE or shape[1] > MAX_RESAMPLED_WIDTH:
        raise ValueError(
            f"the image must be at least 2x2, and the result at most {MAX_RESAMPLED_WIDTH} wide"
        )
    out, width = np.empty(shape, np.uint8), shape[1]
    if out.size:
        line, columns = np.empty(grey.shape[1], np.uint8), np.empty(width, np.int32)
        fractions, pairs = np.empty(width, np.uint16), np.empty(width, np.uint16)
        grid = (round(value * FIXED_POINT_ONE) for value in (left, top, step))
        kernels.loops.resample(
            np.ascontiguousarray(grey), *grid, DITHER, line, columns, fractions, pairs, out
        )
    return out
