"""The histogram of oriented gradients of each 4x4 patch: the only work done on pixels."""

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_detector import kernels
from c4_detector.hhm.matrices import PATCH, WAYS

# A gradient votes with GAIN * length / sqrt(length + KNEE): a faint outline counts for more than
# it would in proportion, but noise does not.
GAIN, KNEE = 96.0, 8.0
# Every bin starts at what a camera's noise would give it. A perfectly flat wall is otherwise
# unlike anything in a photo, and hides the person in front of it.
LEAST = 2
# The length of each orientation's vector, in 16,384ths.
LENGTHS = np.rint(2**14 * np.sqrt([1, 5, 2, 5, 1, 5, 2, 5])).astype(np.uint16)


def grey_of(image: Array) -> Array:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def patch_histograms(image: Array) -> Array:
    """uint8 [y][x][orientation] for the whole patches of a BGR or grey image, after a 3x3 blur."""
    out = np.empty((image.shape[0] // PATCH, image.shape[1] // PATCH, WAYS), np.uint8)
    if out.size:
        framed = cv2.copyMakeBorder(grey_of(image), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
        kernels.loops.patch_histograms(
            cv2.GaussianBlur(framed, (3, 3), 0), GAIN, KNEE, LEAST, LENGTHS, out
        )
    return out
