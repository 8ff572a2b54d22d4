"""Plain NumPy versions of the particle and descriptor kernels."""

import numpy as np

from c4_follower.reid import descriptor


def descriptor_distance(first, second):
    """The squared distance between two descriptors, in sigmas."""
    differences = (first - second)[:-1].reshape(6, 4)
    shared = differences[np.isfinite(differences[:, 0])]
    if len(shared) < 2:
        return np.inf
    shift = np.square(shared.mean(axis=0) / descriptor.SHIFT_SIGMAS).sum()
    bands = (shared.var(axis=0, ddof=1) / descriptor.BAND_SIGMAS**2).sum()
    return shift + bands + np.nan_to_num((first - second)[-1] / descriptor.HEIGHT_SIGMA_M) ** 2


def predict_particles(particles, normals, elapsed_s, process_noise, position_noise):
    """The particles after one step of the motion model."""
    noise = normals[: particles.size].reshape(4, -1) * elapsed_s**0.5
    velocity_change = process_noise * noise[2:]
    travel = (particles[2:] + velocity_change / 2) * elapsed_s
    positions = particles[:2] + travel + position_noise * noise[:2]
    return np.vstack([positions, particles[2:] + velocity_change])
