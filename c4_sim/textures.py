"""Random floor and wall textures. Each is a square BGR picture that tiles."""

import cv2
import numpy as np

from c4_core.arrays import Array

Colour = tuple[int, int, int]  # blue, green, red

TEXELS = 512  # along each side of a texture
WALL_HEIGHT_M = 2.8  # which is also the length that one wall texture covers
FLOOR_TILE_M = 3.2  # the side that the floor texture covers

# Lengths below are in texels, and noise is a standard deviation in grey levels.
_NOISE_OCTAVES = 16, 64, 128  # random values along a side

_FLOOR_COLOUR, _FLOOR_NOISE = (140, 156, 168), 4
_SLABS, _SLAB_GAIN_SIGMA = 8, 0.035  # along a side, each with a brightness of its own
_GROUT_WIDTH, _GROUT_GAIN = 2, 0.85

_PAINT_BRIGHTNESS, _PAINT_TINT, _PAINT_NOISE = (175, 215), (-12, 12), 2.5
_SKIRTING_HEIGHT, _SKIRTING_COLOUR = 18, (90, 100, 110)
_DECORATION_LEFT = 30, 250  # the range of a door's or a painting's left edge

_DOOR_PROBABILITY = 0.35
_DOOR_TOP, _DOOR_WIDTH, _DOOR_COLOUR, _DOOR_NOISE = 135, 165, (75, 110, 150), 5
_DOOR_FRAME_WIDTH, _DOOR_FRAME_COLOUR = 8, (225, 228, 230)
_KNOB_X, _KNOB_Y, _KNOB_RADIUS, _KNOB_COLOUR = 140, 325, 6, (50, 50, 50)

_PAINTING_TOP, _PAINTING_WIDTH, _PAINTING_HEIGHT = 150, 200, 130
_PAINTING_BLOTS, _PAINTING_BRIGHTNESS = (4, 6), (40, 230)  # rows and columns of random colours
_PAINTING_FRAME_WIDTH, _PAINTING_FRAME_COLOUR = 5, (45, 50, 60)


def floor_texture(rng: np.random.Generator) -> Array:
    """Draw square slabs with grout between them."""
    side = TEXELS // _SLABS
    gains = np.kron(rng.normal(1, _SLAB_GAIN_SIGMA, (_SLABS, _SLABS)), np.ones((side, side)))
    grout = np.arange(TEXELS) % side < _GROUT_WIDTH
    gains[grout] = gains[:, grout] = _GROUT_GAIN
    floor = _mottled(_FLOOR_COLOUR, _FLOOR_NOISE, rng) * gains[..., None]
    return np.clip(floor, 0, 255).astype(np.uint8)


def wall_texture(rng: np.random.Generator, plain: bool) -> Array:
    """Draw flat paint if `plain`, or else plaster with a skirting board and a door or painting."""
    paint = rng.integers(*_PAINT_BRIGHTNESS) + rng.integers(*_PAINT_TINT, size=3)
    if plain:
        return np.full((TEXELS, TEXELS, 3), paint, np.uint8)
    wall = _mottled(tuple(paint.tolist()), _PAINT_NOISE, rng)
    wall[-_SKIRTING_HEIGHT:] = _SKIRTING_COLOUR
    left = int(rng.integers(*_DECORATION_LEFT))
    if rng.random() < _DOOR_PROBABILITY:
        _draw_door(wall, left, rng)
    else:
        _draw_painting(wall, left, rng)
    return wall


def _draw_door(wall: Array, left: int, rng: np.random.Generator) -> None:
    right, below_floor = left + _DOOR_WIDTH, TEXELS + _DOOR_FRAME_WIDTH
    door = np.s_[_DOOR_TOP:, left:right]
    wall[door] = _mottled(_DOOR_COLOUR, _DOOR_NOISE, rng)[door]
    corners = (left, _DOOR_TOP), (right, below_floor)
    cv2.rectangle(wall, *corners, _DOOR_FRAME_COLOUR, _DOOR_FRAME_WIDTH)
    cv2.circle(wall, (left + _KNOB_X, _KNOB_Y), _KNOB_RADIUS, _KNOB_COLOUR, cv2.FILLED)


def _draw_painting(wall: Array, left: int, rng: np.random.Generator) -> None:
    right, bottom = left + _PAINTING_WIDTH, _PAINTING_TOP + _PAINTING_HEIGHT
    blots = rng.integers(*_PAINTING_BRIGHTNESS, size=(*_PAINTING_BLOTS, 3)).astype(np.uint8)
    size = _PAINTING_WIDTH, _PAINTING_HEIGHT
    wall[_PAINTING_TOP:bottom, left:right] = cv2.resize(blots, size, interpolation=cv2.INTER_CUBIC)
    corners = (left, _PAINTING_TOP), (right, bottom)
    cv2.rectangle(wall, *corners, _PAINTING_FRAME_COLOUR, _PAINTING_FRAME_WIDTH)


def _mottled(colour: Colour, sigma: float, rng: np.random.Generator) -> Array:
    """Draw one colour under smooth noise of several scales."""
    noise = np.zeros((TEXELS, TEXELS))
    for cells in _NOISE_OCTAVES:
        noise += cv2.resize(rng.normal(0, sigma, (cells, cells)), (TEXELS, TEXELS))
    return np.clip(noise[..., None] + colour, 0, 255).astype(np.uint8)
