"""Compares and blends appearance descriptors. `c4_core.rows` gives their layout."""

import numpy as np

from c4_core.arrays import Array
from c4_follower import _loops  # type: ignore[attr-defined]

# How much one person's brightness, two colours and texture vary from one frame to the next: in
# all bands together, as light changes, and from band to band.
SHIFT_SIGMAS = np.array([0.35, 0.1, 0.1, 0.15], np.float32)
BAND_SIGMAS = np.array([0.2, 0.07, 0.07, 0.15], np.float32)
HEIGHT_SIGMA_M = 0.08
_WEIGHTS = SHIFT_SIGMAS**-2, BAND_SIGMAS**-2, HEIGHT_SIGMA_M**-2


def distances(first: Array, second: Array, unknown: float = np.inf) -> Array:
    """The (N, M) squared distances, in sigmas, between N and M descriptors.

    Two that share fewer than two bands cannot be compared, and get `unknown`.
    """
    out = np.full((len(first), len(second)), unknown, np.float32)
    _loops.descriptor_distances(first, second, *_WEIGHTS, out)
    return out


def blend(old: Array, new: Array, gain: Array | float) -> Array:
    """Moves `old` descriptors toward `new` ones. A band missing from either takes the other's."""
    blended = old + gain * (new - old)
    return np.where(np.isnan(blended), np.fmax(old, new), blended)
