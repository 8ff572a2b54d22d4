"""The simulator's people. A figure is a list of poses: BGRA pictures that span head to feet."""

import math
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_sim.textures import Colour

HEIGHT, WIDTH = 480, 200  # of a drawn figure, in pixels
POSES = 12  # in one walking cycle

_HALF_OPAQUE = 127  # a pixel with more alpha than this is part of the person
_SKIN, _HAIR, _SHOES = (130, 160, 205), (35, 45, 65), (40, 38, 38)
_GIRTH = 0.92, 1.1  # the range of a body's width, relative to the average
_FOLD_GRID, _FOLD_SIGMA = (30, 26), 0.05  # random changes of brightness, like folds in cloth
_AMBIENT, _DIFFUSE = 0.62, 0.38  # the light at a limb's edge, and what its middle gets besides
_DISCS_PER_JOINT = 24  # a limb is drawn as overlapping discs
_FOOT_LIFT, _ARM_SWING, _HAND_LENGTH = 0.045, 0.02, 0.055  # as fractions of the body's height

_DARKEST_CLOTH, _BRIGHTEST_TOP, _BRIGHTEST_TROUSERS = 30, 200, 130
_CLOTH_LOG_TINT_SIGMA, _CLOTH_LEVELS = 0.4, (20, 240)
_COLLAR, _WAIST = 0.15, 0.52  # from the top, as fractions of the body's height
_DYE_LOG_SIGMA = 0.1


class _Joint(NamedTuple):
    """A point on a limb's axis, and the limb's radius there, as fractions of the body's height."""

    x: float  # right of the body's axis
    y: float  # below the top of the head
    radius: float


def read_cutout(path: Path) -> list[Array]:
    """Read a photographed person, as a figure with one pose."""
    picture = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    if picture is None or picture.shape[2:] != (4,) or picture.dtype != np.uint8:
        raise InputError(f"{path} is not an 8-bit RGBA picture")
    x, y, width, height = cv2.boundingRect((picture[..., 3] > _HALF_OPAQUE).astype(np.uint8))
    if not height:
        raise InputError(f"{path} is wholly transparent")
    return [picture[y : y + height, x : x + width]]


def draw_figure(top: Colour, trousers: Colour, rng: np.random.Generator) -> list[Array]:
    """Draw the walking cycle of a person seen from behind. The first pose stands still."""
    folds = rng.normal(0, _FOLD_SIGMA, _FOLD_GRID)
    shading = cv2.resize(folds, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    girth = rng.uniform(*_GIRTH)
    poses = []
    for swing in np.sin(np.arange(POSES) * math.tau / POSES):
        canvas = np.zeros((HEIGHT, WIDTH, 4), np.uint8)
        for colour, joints in _body_parts(top, trousers, swing):
            _draw_part(canvas, colour, joints, girth, shading)
        poses.append(canvas)
    return poses


def random_figure(rng: np.random.Generator) -> list[Array]:
    """Draw a figure in clothes of random colours."""

    def cloth_colour(brightest: int) -> Colour:
        brightness = rng.uniform(_DARKEST_CLOTH, brightest)
        tint = np.exp(rng.normal(0, _CLOTH_LOG_TINT_SIGMA, 3))
        blue, green, red = np.clip(brightness * tint, *_CLOTH_LEVELS)
        return int(blue), int(green), int(red)

    return draw_figure(cloth_colour(_BRIGHTEST_TOP), cloth_colour(_BRIGHTEST_TROUSERS), rng)


def dressed_like(poses: list[Array], other: list[Array], rng: np.random.Generator) -> list[Array]:
    """Copy a figure, with top and trousers dyed to within about a tenth of the other's colours."""

    def garments(picture: Array) -> list[Array]:
        collar, waist = int(_COLLAR * len(picture)), int(_WAIST * len(picture))
        return [picture[collar:waist], picture[waist:]]

    def mean_colour(garment: Array) -> Array:
        pixels = garment[garment[..., 3] > _HALF_OPAQUE, :3]
        return np.array(pixels.mean(axis=0) + 1)  # never zero, so that it can divide

    gains = [
        mean_colour(wanted) / mean_colour(own) * np.exp(rng.normal(0, _DYE_LOG_SIGMA, 3))
        for own, wanted in zip(garments(poses[0]), garments(other[0]), strict=True)
    ]
    dyed = [picture.copy() for picture in poses]
    for picture in dyed:
        for garment, gain in zip(garments(picture), gains, strict=True):
            garment[..., :3] = np.clip(garment[..., :3] * gain, 0, 255)
    return dyed


def _body_parts(top: Colour, trousers: Colour, swing: float) -> list[tuple[Colour, list[_Joint]]]:
    """List each part's colour and joints, in drawing order. `swing` is the gait's sine."""
    legs, arms = [], []
    for side in -1, 1:
        lift = _FOOT_LIFT * max(side * swing, 0)
        hip = _Joint(0.047 * side, _WAIST, 0.053)
        knee = _Joint(0.05 * side, 0.72 - lift / 2, 0.036)
        ankle = _Joint(0.046 * side, 0.945 - lift, 0.026)
        heel = _Joint(0.054 * side, 0.976 - lift, 0.024)
        legs += [(_SHOES, [ankle, heel]), (trousers, [hip, knee, ankle])]
        shoulder = _Joint(0.095 * side, 0.205, 0.034)
        elbow = _Joint(0.132 * side, 0.345, 0.028)
        wrist = _Joint(0.135 * side, 0.47 + _ARM_SWING * side * swing, 0.021)
        fingers = _Joint(0.13 * side, wrist.y + _HAND_LENGTH, 0.017)
        arms += [(_SKIN, [wrist, fingers]), (top, [shoulder, elbow, wrist])]

    # The torso is one stroke: down the left side, up the right, then down the spine.
    nape, spine = _Joint(0, 0.2, 0.055), _Joint(0, 0.4, 0.05)
    left_side = [
        _Joint(-0.055, 0.205, 0.05),
        _Joint(-0.035, 0.37, 0.055),
        _Joint(-0.05, 0.47, 0.05),
        _Joint(0, 0.47, 0.055),
    ]
    right_side = [joint._replace(x=-joint.x) for joint in reversed(left_side)]
    torso = [nape, *left_side, *right_side, nape, spine]
    neck = [_Joint(0, 0.09, 0.03), _Joint(0, 0.17, 0.032)]
    head = [_Joint(0, 0.06, 0.045), _Joint(0, 0.095, 0.038)]
    hair = [_Joint(0, 0.048, 0.047), _Joint(0, 0.07, 0.043)]
    return [*legs, (_SKIN, neck), *arms, (top, torso), (_SKIN, head), (_HAIR, hair)]


def _draw_part(
    canvas: Array, colour: Colour, joints: list[_Joint], girth: float, shading: Array
) -> None:
    """Draw a rounded limb through the joints, brightest along its middle."""
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    steps = np.linspace(0, len(joints) - 1, _DISCS_PER_JOINT * len(joints))
    discs = [np.interp(steps, range(len(joints)), values) for values in zip(*joints, strict=True)]
    for x, y, radius in np.transpose(discs) * HEIGHT * (girth, 1, girth):
        cv2.circle(mask, (round(WIDTH / 2 + x), round(y)), round(radius), (255,), cv2.FILLED)
    from_edge = cv2.distanceTransform(mask, cv2.DIST_L2, cv2.DIST_MASK_3)
    light = _AMBIENT + _DIFFUSE * np.sqrt(from_edge / from_edge.max()) + shading
    inside = mask > 0
    canvas[inside, :3] = np.clip(light[inside, None] * colour, 0, 255)
    canvas[inside, 3] = 255
