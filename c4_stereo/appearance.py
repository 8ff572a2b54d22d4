"""Appearance descriptors: colour and texture, band by band. `c4_core.rows` gives the layout."""

import numpy as np

from c4_core.arrays import Array
from c4_core.rows import APPEARANCE, BANDS
from c4_stereo import _loops  # type: ignore[attr-defined]

LOWEST_BAND_M = 0.18  # where the first band starts, above the ground
BAND_HEIGHT_M = 0.22
MIN_BAND_SAMPLES = 5
DARK_OFFSET = 16  # added to each pixel value, since a logarithm magnifies noise in the dark
# In logarithms, a change of light is the same shift of every band.
_LOG_TABLE = np.log(np.arange(256, dtype=np.float32) + DARK_OFFSET)


def describe(
    image: Array, pixels: Array, heights_m: Array, owners: Array, person_heights_m: Array
) -> Array:
    """Computes one descriptor for each of `person_heights_m`.

    Each sample has an index into the flattened image, a height above the ground, and the index of
    the person that it belongs to. A sample with a negative owner is left out.
    """
    people = len(person_heights_m)
    sums = np.zeros((people, BANDS, _loops.SUMS_PER_BAND))
    descriptors = np.empty((people, APPEARANCE))
    _loops.describe(
        np.ascontiguousarray(image).reshape(image.shape[0] * image.shape[1], -1),
        pixels,
        np.asarray(heights_m, np.float32),
        np.asarray(owners, np.int32),
        _LOG_TABLE,
        LOWEST_BAND_M,
        BAND_HEIGHT_M,
        MIN_BAND_SAMPLES,
        sums,
        descriptors,
    )
    descriptors[:, -1] = person_heights_m
    return descriptors
