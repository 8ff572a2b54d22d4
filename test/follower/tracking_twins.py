"""Plain NumPy versions of the tracking and appearance kernels."""

import numpy as np

from c4_follower.reid import descriptor


def appearance_distance(first, second):
    steps = (first - second)[:-1].reshape(6, 4)
    if len(steps := steps[np.isfinite(steps[:, 0])]) < 2:
        return np.inf
    shift = np.square(steps.mean(axis=0) / descriptor.SHIFT_SIGMAS).sum()
    bands = (steps.var(axis=0, ddof=1) / descriptor.BAND_SIGMAS**2).sum()
    return shift + bands + np.nan_to_num((first - second)[-1] / descriptor.HEIGHT_SIGMA_M) ** 2


def predict(particles, noise, seconds, agility, wander):
    kicks = noise[: particles.size].reshape(4, -1) * seconds**0.5
    change = agility * kicks[2:]
    moved = particles[:2] + (particles[2:] + change / 2) * seconds + wander * kicks[:2]
    return np.vstack([moved, particles[2:] + change])
