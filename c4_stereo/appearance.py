"""What people look like, band by band. `c4_core.rows` gives the layout."""

import numpy as np

from c4_core.arrays import Array
from c4_core.rows import APPEARANCE, BANDS
from c4_stereo import _loops  # type: ignore[attr-defined]

LOWEST_M, BAND_M = 0.18, 0.22
MIN_SAMPLES = 5
# In logarithms, a change of light is the same shift of every band. The offset tames dark noise.
_LOGS = np.log(np.arange(256, dtype=np.float32) + 16)


def describe(image: Array, pixels: Array, heights: Array, owners: Array, statures: Array) -> Array:
    """One row for each of `statures`, from flat `pixels`, their `heights` and whose they are."""
    sums, looks = np.zeros((len(statures), BANDS, 5)), np.empty((len(statures), APPEARANCE))
    colours = np.ascontiguousarray(image).reshape(image.shape[0] * image.shape[1], -1)
    heights, owners = np.asarray(heights, np.float32), np.asarray(owners, np.int32)
    bands = LOWEST_M, BAND_M, MIN_SAMPLES
    _loops.describe(colours, pixels, heights, owners, _LOGS, *bands, sums, looks)
    looks[:, -1] = statures
    return looks
