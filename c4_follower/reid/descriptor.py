"""How much two appearances differ."""

import numpy as np

from c4_core.arrays import Array
from c4_follower import _loops  # type: ignore[attr-defined]

# How much one person's brightness, two colours and texture vary from one look to the next: in
# all bands together, as light changes, and from band to band.
SHIFT_SIGMAS = np.array([0.35, 0.1, 0.1, 0.15], np.float32)
BAND_SIGMAS = np.array([0.2, 0.07, 0.07, 0.15], np.float32)
HEIGHT_SIGMA_M = 0.08
_WEIGHTS = SHIFT_SIGMAS**-2, BAND_SIGMAS**-2, HEIGHT_SIGMA_M**-2


def distances(first: Array, second: Array, unknown: float = np.inf) -> Array:
    """The squared distance of each pair, in sigmas; `unknown` if they share under two bands."""
    out = np.full((len(first), len(second)), unknown, np.float32)
    _loops.appearance_distances(first, second, *_WEIGHTS, out)
    return out


def blended(memory: Array, seen: Array, share: Array | float) -> Array:
    """Move remembered appearances toward new ones. A band missing from either takes the other's."""
    mixed = memory + share * (seen - memory)
    return np.where(np.isnan(mixed), np.fmax(memory, seen), mixed)
