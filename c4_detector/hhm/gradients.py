"""The histogram of oriented gradients of each 4x4 patch: the only work done on pixels."""

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_detector import images, kernels
from c4_detector.hhm.matrices import ORIENTATIONS, PATCH

# A gradient votes with GAIN * length / sqrt(length + KNEE): a faint outline counts for more than
# it would in proportion, but noise does not.
GAIN, KNEE = 96.0, 8.0
# Every bin starts at what a camera's noise would give it. A perfectly flat wall is otherwise
# unlike anything in a photo, and hides the person in front of it.
MIN_BIN = 2
# The length of each orientation's vector, in 16,384ths.
LENGTHS = np.rint(2**14 * np.sqrt([1, 5, 2, 5, 1, 5, 2, 5])).astype(np.uint16)


def patch_histograms(image: Array) -> Array:
    """The uint8 histograms [y][x][orientation] of a BGR or grey image, after a 3x3 blur."""
    out = np.empty((image.shape[0] // PATCH, image.shape[1] // PATCH, ORIENTATIONS), np.uint8)
    if out.size:
        bordered = cv2.copyMakeBorder(images.to_grey(image), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        kernels.loops.patch_histograms(
            cv2.GaussianBlur(bordered, (3, 3), 0), GAIN, KNEE, MIN_BIN, LENGTHS, out
        )
    return out
