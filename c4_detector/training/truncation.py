"""Truncation of training photos, so that a model learns people whom the frame cuts off."""

import numpy as np

LOST_SHARES = 0.1, 0.45  # of a person's height
HEAD_ONLY_BELOW, LEGS_ONLY_BELOW = 0.42, 0.84  # a draw above both loses some of each


def truncation_rows(
    y: float, height: float, image_height: int, rng: np.random.Generator
) -> tuple[int, int]:
    """The top and bottom rows of a frame that shows a person without head, legs, or both."""
    lost, draw = rng.uniform(*LOST_SHARES), rng.random()
    if draw < HEAD_ONLY_BELOW:
        return round(y + lost * height), image_height
    if draw < LEGS_ONLY_BELOW:
        return 0, round(y + height - lost * height)
    at_top = rng.random()
    return round(y + lost * at_top * height), round(y + height - lost * (1 - at_top) * height)
