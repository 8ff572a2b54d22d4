"""Each kind of depth input, as one thin point cloud. Depth units live here."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.camera import Camera
from c4_stereo.frame import Disparity, Frame, RightView
from c4_stereo.matching import match_pair

CLOUD_WIDTH = 160  # samples across: a person at 8 m still gets a hundred or more
FARTHEST_M = 20.0
MARGIN = 0.1  # of the height: rectifying and registering leave the bottom rows without depth
HOLE_REACH = 2, 8  # rows and columns without depth to each side of a hole's middle
# Depth is in the wrong unit if this share of what it measures is unlikely. Strays do not decide.
WRONG_SHARE, FEWEST_SHARE = 0.97, 0.01


class _Unit(NamedTuple):
    metres: float
    unmeasured: float  # this value and all above it
    likely_from_m: float
    likely_to_m: float
    complaint: str


# REP 118: float metres, or uint16 millimetres with 0 for invalid. Some drivers saturate instead.
_MILLIMETRES = _Unit(
    0.001, 65535, 0.03, math.inf, "16-bit depth is nearly all under 30: it must be in millimetres"
)
_METRES = _Unit(1, math.inf, 0, 100, "float depth is nearly all over 100: it must be in metres")
_TRIANGULATED = _Unit(1, math.inf, 0, math.inf, "")


@dataclass
class Cloud:
    """The valid samples of a depth image, bottom row first."""

    points: Array  # (3, N) float32, in the optical frame
    pixels: Array  # (N,) each point's place in the flattened image
    holes: Array  # (3, M) rays through the middles of wide patches that have no depth
    spacing: float  # radians between samples
    blind: bool  # the middle of the view is too close to measure, or has no depth at all


def cloud_of(frame: Frame) -> Cloud | None:
    """The frame's depth as points, or None for a single camera."""
    source, camera = frame.depth, frame.camera
    if source is None:
        return None
    if isinstance(source, RightView):
        source = match_pair(frame.image, camera, source)
    is_disparity = isinstance(source, Disparity)
    full = source.pixels if isinstance(source, Disparity) else source
    height, width = full.shape
    if not full.size or abs(width / height * camera.height / camera.width - 1) > 0.02:
        raise InputError(
            f"depth is {width}x{height} and the image {camera.width}x{camera.height}: "
            "use depth that is registered to the image"
        )
    step = max(round(width / CLOUD_WIDTH), 1)
    samples = full[step // 2 :: step, step // 2 :: step][::-1]
    if isinstance(source, Disparity):
        samples, unit = _from_disparity(samples, source), _TRIANGULATED
    elif samples.dtype == np.uint16:
        unit = _MILLIMETRES
    else:
        samples, unit = np.asarray(samples, np.float32), _METRES
    metres, count, blind = _metres(samples, unit)

    rays, pixels = _rays(camera, width, height, step, is_disparity)
    points, kept_pixels = np.empty((3, count), np.float32), np.empty(count, np.intp)
    _loops.lift(metres.ravel(), rays, pixels, points, kept_pixels)
    spacing = step * camera.width / width / camera.matrix[0, 0]
    return Cloud(points, kept_pixels, rays.take(_holes(metres), axis=1), spacing, blind)


def _metres(samples: Array, unit: _Unit) -> tuple[Array, int, bool]:
    """The depths, with 0 for those of no use; how many are of use; and `Cloud.blind`."""
    metres, (height, width) = np.empty(samples.shape, np.float32), samples.shape
    measured, unlikely, usable, ahead, too_close = _loops.to_metres(
        samples, *unit[:4], FARTHEST_M, width // 3, metres
    )
    if unlikely > max(WRONG_SHARE * measured, FEWEST_SHARE * samples.size):
        raise InputError(unit.complaint)
    few = 0.05 * height * (width - 2 * (width // 3))
    return metres, usable, ahead <= few or too_close > few


def _holes(metres: Array) -> Array:
    """Narrow gaps are the shadows that every depth camera has beside objects and at its sides."""
    (height, width), places = metres.shape, np.empty(metres.size, np.intp)
    margins, stacked = (round(MARGIN * height), width // 6), np.empty(width, np.int32)
    return places[: _loops.find_holes(metres, *HOLE_REACH, *margins, stacked, places)]


def _from_disparity(samples: Array, disparity: Disparity) -> Array:
    valid = (samples >= disparity.smallest) & (samples > 1e-3)
    metres = np.zeros(samples.shape, np.float32)
    return np.divide(np.float32(disparity.focal_baseline), samples, out=metres, where=valid)


@lru_cache(maxsize=4)
def _rays(
    camera: Camera, width: int, height: int, step: int, rectified: bool
) -> tuple[Array, Array]:
    """(3, N) vectors that, times each sample's depth, give its point; and its image pixel."""
    sized = camera.resized(width, height)
    rows, columns = np.mgrid[step // 2 : height : step, step // 2 : width : step][:, ::-1]
    pixels = np.c_[columns.ravel(), rows.ravel()]
    if rectified:
        ideal = Camera.pinhole(sized.projection[:, :3], width, height)
        rays = ideal.rays(pixels) @ camera.rectified_from_optical
    else:
        rays = sized.rays(pixels)
    x, y = np.clip(camera.project(rays).round(), 0, (camera.width - 1, camera.height - 1)).T
    return np.ascontiguousarray(rays.T, np.float32), (y * camera.width + x).astype(np.intp)
