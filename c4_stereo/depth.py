"""Converts each kind of depth input to one sparse point cloud. Depth units live here."""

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
MAX_DEPTH_M = 20.0
MIN_DISPARITY_PX = 1e-3
ASPECT_TOLERANCE = 0.02  # between a depth image and the image that it is registered to
# Depth is in the wrong unit if implausible samples make up this share of those that are measured,
# and this share of the whole grid. So a few stray values decide nothing either way.
WRONG_UNIT_MEASURED_SHARE = 0.97
WRONG_UNIT_GRID_SHARE = 0.01
# Depth is blind if no more than this share of the middle third of the view has depth, or if more
# than this share of it is too close to measure.
BLIND_SHARE = 0.05
# A hole is a sample with no depth for this many samples round it. Narrower gaps are the shadows
# that every depth camera has beside objects.
HOLE_HALF_HEIGHT, HOLE_HALF_WIDTH = 2, 8
# Rectifying and registering leave the bottom and the sides without depth, so those have no holes.
BOTTOM_MARGIN = 0.1  # of the height
SIDE_MARGIN_DIVISOR = 6  # each side's margin is the width over this


class _Encoding(NamedTuple):
    """How a depth image's values are read."""

    metres_per_unit: float
    saturated: float = math.inf  # this value, and all above it, mean that nothing was measured
    min_plausible_m: float = 0.0
    max_plausible_m: float = math.inf
    wrong_unit_message: str = ""


# REP 118: float metres, or uint16 millimetres with 0 for invalid. Some drivers saturate instead.
_MILLIMETRES = _Encoding(
    metres_per_unit=0.001,
    saturated=65535,
    min_plausible_m=0.03,
    wrong_unit_message="16-bit depth is nearly all under 30: it must be in millimetres",
)
_METRES = _Encoding(
    metres_per_unit=1,
    max_plausible_m=100,
    wrong_unit_message="float depth is nearly all over 100: it must be in metres",
)
_TRIANGULATED = _Encoding(metres_per_unit=1)


class _SampleCounts(NamedTuple):
    """How many samples of a grid are of each sort. The centre is its middle third of columns."""

    measured: int
    implausible: int
    usable: int  # measured, and nearer than `MAX_DEPTH_M`
    centre_usable: int
    centre_too_close: int


@dataclass
class Cloud:
    """The valid samples of a depth image, bottom row first."""

    points: Array  # (3, N) float32, in the optical frame
    pixels: Array  # (N,) each point's index in the flattened image
    holes: Array  # (3, M) rays through the middles of wide patches that have no depth
    spacing_rad: float  # between neighbouring samples
    blind: bool  # the middle of the view is too close to measure, or has no depth at all


def in_metres(depth: Array) -> Array:
    """A depth image as float32 metres, with NaN wherever it measures nothing usable."""
    encoding = _MILLIMETRES if depth.dtype == np.uint16 else _METRES
    metres = depth.astype(np.float32) * encoding.metres_per_unit
    metres[~((metres > 0) & (metres < MAX_DEPTH_M))] = np.nan
    return metres


def cloud_of(frame: Frame) -> Cloud | None:
    """The frame's depth as points, or None for a single camera."""
    source, camera = frame.depth, frame.camera
    if source is None:
        return None
    if isinstance(source, RightView):
        source = match_pair(frame.image, camera, source)
    image = source.pixels if isinstance(source, Disparity) else source
    height, width = image.shape
    if not image.size or abs(width / height * camera.height / camera.width - 1) > ASPECT_TOLERANCE:
        raise InputError(
            f"depth is {width}x{height} and the image {camera.width}x{camera.height}: "
            "use depth that is registered to the image"
        )
    step = max(round(width / CLOUD_WIDTH), 1)
    samples = image[step // 2 :: step, step // 2 :: step][::-1]
    if isinstance(source, Disparity):
        samples, encoding = _triangulate(samples, source), _TRIANGULATED
    elif samples.dtype == np.uint16:
        encoding = _MILLIMETRES
    else:
        samples, encoding = np.asarray(samples, np.float32), _METRES
    metres, counts = _to_metres(samples, encoding)

    rays, sample_pixels = _sample_rays(camera, width, height, step, isinstance(source, Disparity))
    points = np.empty((3, counts.usable), np.float32)
    pixels = np.empty(counts.usable, np.intp)
    _loops.back_project(metres.ravel(), rays, sample_pixels, points, pixels)
    holes = rays.take(_find_holes(metres), axis=1)
    spacing_rad = step * camera.width / width / camera.matrix[0, 0]
    return Cloud(points, pixels, holes, spacing_rad, _is_blind(counts, *metres.shape))


def _to_metres(samples: Array, encoding: _Encoding) -> tuple[Array, _SampleCounts]:
    """Converts samples to metres, with 0 for those that are not usable. Refuses a wrong unit."""
    metres = np.empty(samples.shape, np.float32)
    counts = _SampleCounts._make(
        _loops.to_metres(
            samples,
            encoding.metres_per_unit,
            encoding.saturated,
            encoding.min_plausible_m,
            encoding.max_plausible_m,
            MAX_DEPTH_M,
            _columns_beside_centre(samples.shape[1]),
            metres,
        )
    )
    limit = max(WRONG_UNIT_MEASURED_SHARE * counts.measured, WRONG_UNIT_GRID_SHARE * samples.size)
    if counts.implausible > limit:
        raise InputError(encoding.wrong_unit_message)
    return metres, counts


def _columns_beside_centre(width: int) -> int:
    return width // 3


def _is_blind(counts: _SampleCounts, height: int, width: int) -> bool:
    limit = BLIND_SHARE * height * (width - 2 * _columns_beside_centre(width))
    return counts.centre_usable <= limit or counts.centre_too_close > limit


def _find_holes(metres: Array) -> Array:
    """The flat indices of the samples that lie in wide patches with no depth."""
    height, width = metres.shape
    first_row, side_columns = round(BOTTOM_MARGIN * height), width // SIDE_MARGIN_DIVISOR
    scratch, indices = np.empty(width, np.int32), np.empty(metres.size, np.intp)
    count = _loops.find_holes(
        metres, HOLE_HALF_HEIGHT, HOLE_HALF_WIDTH, first_row, side_columns, scratch, indices
    )
    return indices[:count]


def _triangulate(samples: Array, disparity: Disparity) -> Array:
    """Converts samples of a disparity image to metres, with 0 for those that are invalid."""
    valid = (samples >= disparity.smallest) & (samples > MIN_DISPARITY_PX)
    metres = np.zeros(samples.shape, np.float32)
    return np.divide(np.float32(disparity.focal_baseline), samples, out=metres, where=valid)


@lru_cache(maxsize=4)
def _sample_rays(
    camera: Camera, width: int, height: int, step: int, rectified: bool
) -> tuple[Array, Array]:
    """The (3, N) ray of each sample, and its index in the flattened image.

    A ray times its sample's depth is a point. `width` and `height` are the depth image's.
    """
    depth_camera = camera.resized(width, height)
    rows, columns = np.mgrid[step // 2 : height : step, step // 2 : width : step][:, ::-1]
    pixels = np.c_[columns.ravel(), rows.ravel()]
    if rectified:
        pinhole = Camera.pinhole(depth_camera.projection[:, :3], width, height)
        rays = pinhole.rays(pixels) @ camera.rectified_from_optical
    else:
        rays = depth_camera.rays(pixels)
    x, y = np.clip(camera.project(rays).round(), 0, (camera.width - 1, camera.height - 1)).T
    return np.ascontiguousarray(rays.T, np.float32), (y * camera.width + x).astype(np.intp)
