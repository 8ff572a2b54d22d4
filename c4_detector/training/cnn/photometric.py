"""What cheap cameras and bad light do to a picture."""

import math

import cv2
import numpy as np

from c4_core.arrays import Array

_NOISE = np.random.default_rng(0).standard_normal((800, 400, 3), np.float32)


def degraded(image: Array, random: np.random.Generator) -> Array:
    """A BGR image of up to 400x400 in other colours and light, blurred, noisy or compressed."""
    image = cv2.transform(image, _colour_mix(random))
    levels = np.linspace(0, 1, 256) ** math.exp(random.normal(0, 0.22))
    if random.random() < 0.02:
        levels = 1 - levels  # as in thermal pictures, where people are the bright things
    exposure = levels * math.exp(random.normal(-0.05, 0.25)) + random.normal(0.01, 0.03)
    image = cv2.LUT(image, np.clip(255 * exposure, 0, 255).astype(np.uint8))
    kind = random.random()
    if kind < 0.15:
        image = cv2.GaussianBlur(image, (0, 0), random.uniform(0.5, 1.6))
    elif kind < 0.25:
        image = cv2.blur(image, (int(random.choice([3, 5, 7])), 1))  # a turning camera
    elif kind < 0.33:
        image = cv2.addWeighted(image, 2, cv2.blur(image, (3, 3)), -1, 0)
    if random.random() < 0.25:
        first, (height, width) = random.integers(400), image.shape[:2]
        noise = _NOISE[first : first + height, :width]
        image = cv2.addWeighted(image, 1, noise, random.uniform(1, 12), 0, dtype=cv2.CV_8U)
    if random.random() < 0.15:
        packed = cv2.imencode(
            ".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(15, 70))]
        )
        image = np.asarray(cv2.imdecode(packed[1], cv2.IMREAD_COLOR))
    return image


def _colour_mix(random: np.random.Generator) -> Array:
    grey = np.tile(random.dirichlet((2, 4, 3)), (3, 1))
    if random.random() < 0.2:
        return grey
    saturation = random.uniform(0.4, 1.5)
    mix = saturation * np.eye(3) + (1 - saturation) * grey
    mix = mix[random.permutation(3)] if random.random() < 0.2 else mix
    return np.exp(random.normal(0, 0.08, (3, 1))) * mix
