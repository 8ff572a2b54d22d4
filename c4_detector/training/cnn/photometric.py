"""Photometric augmentation: what cheap cameras and bad light do to a picture."""

import math

import cv2
import numpy as np

from c4_core.arrays import Array

MAX_SIDE = 400
# A pair is the range of a uniform draw, unless its name says that it is a normal's mean and sigma.
GREY_CHANCE, CHANNEL_SWAP_CHANCE = 0.2, 0.2
GREY_DIRICHLET = 2, 4, 3  # of the weights of blue, green and red
SATURATIONS = 0.4, 1.5
LOG_WHITE_BALANCE_SIGMA = 0.08
LOG_GAMMA_SIGMA = 0.22
LOG_EXPOSURE_NORMAL, BLACK_LEVEL_NORMAL = (-0.05, 0.25), (0.01, 0.03)
INVERT_CHANCE = 0.02  # as in thermal pictures, where people are the bright things
DEFOCUS_BELOW, MOTION_BLUR_BELOW, SHARPEN_BELOW = 0.15, 0.25, 0.33  # one draw picks at most one
DEFOCUS_SIGMAS_PX, MOTION_BLUR_LENGTHS_PX = (0.5, 1.6), [3, 5, 7]
NOISE_CHANCE, NOISE_SIGMAS = 0.25, (1, 12)
JPEG_CHANCE, JPEG_QUALITIES = 0.15, (15, 70)

# Drawing noise is slow, so each picture takes a random slice of this.
_NOISE = np.random.default_rng(0).standard_normal((2 * MAX_SIDE, MAX_SIDE, 3), np.float32)


def distort(image: Array, rng: np.random.Generator) -> Array:
    """A BGR image of up to 400x400 in other colours and light, blurred, noisy or compressed."""
    image = cv2.transform(image, _colour_matrix(rng))
    image = cv2.LUT(image, _tone_curve(rng))
    draw = rng.random()
    if draw < DEFOCUS_BELOW:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(*DEFOCUS_SIGMAS_PX))
    elif draw < MOTION_BLUR_BELOW:
        image = cv2.blur(image, (int(rng.choice(MOTION_BLUR_LENGTHS_PX)), 1))  # a turning camera
    elif draw < SHARPEN_BELOW:
        image = cv2.addWeighted(image, 2, cv2.blur(image, (3, 3)), -1, 0)  # an unsharp mask
    if rng.random() < NOISE_CHANCE:
        top, (height, width) = rng.integers(MAX_SIDE), image.shape[:2]
        noise = _NOISE[top : top + height, :width]
        image = cv2.addWeighted(image, 1, noise, rng.uniform(*NOISE_SIGMAS), 0, dtype=cv2.CV_8U)
    if rng.random() < JPEG_CHANCE:
        quality = int(rng.integers(*JPEG_QUALITIES))
        _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
        image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return image


def _colour_matrix(rng: np.random.Generator) -> Array:
    """A random 3x3 mix of the channels: to grey, or to another saturation and white balance."""
    grey = np.tile(rng.dirichlet(GREY_DIRICHLET), (3, 1))
    if rng.random() < GREY_CHANCE:
        return grey
    saturation = rng.uniform(*SATURATIONS)
    matrix = saturation * np.eye(3) + (1 - saturation) * grey
    if rng.random() < CHANNEL_SWAP_CHANCE:
        matrix = matrix[rng.permutation(3)]
    return np.exp(rng.normal(0, LOG_WHITE_BALANCE_SIGMA, (3, 1))) * matrix


def _tone_curve(rng: np.random.Generator) -> Array:
    """A look-up table with a random gamma, exposure and black level."""
    levels = np.linspace(0, 1, 256) ** math.exp(rng.normal(0, LOG_GAMMA_SIGMA))
    if rng.random() < INVERT_CHANCE:
        levels = 1 - levels
    levels = levels * math.exp(rng.normal(*LOG_EXPOSURE_NORMAL)) + rng.normal(*BLACK_LEVEL_NORMAL)
    return np.clip(255 * levels, 0, 255).astype(np.uint8)
