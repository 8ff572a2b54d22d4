"""The camera model. Its optical frame is z forward, x right, y down."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError

MIN_PROJECTED_DEPTH_M = 0.05  # a nearer point is projected as if it were here
ROTATION_TOLERANCE = 1e-3
# The first two models are the same OpenCV series, cut at different lengths.
_MAX_COEFFICIENTS = {"plumb_bob": 14, "rational_polynomial": 14, "equidistant": 4, "fisheye": 4}


@dataclass(frozen=True, eq=False)
class Camera:
    """The calibration of an image as it arrives, and of that image once rectified."""

    width: int
    height: int
    matrix: Array  # K
    distortion: Array  # D
    rectified_from_optical: Array  # R
    projection: Array  # P
    fisheye: bool = False

    @classmethod
    def pinhole(cls, matrix: Array, width: int, height: int) -> "Camera":
        """A camera with these intrinsics and no distortion."""
        return cls(width, height, matrix, np.zeros(5), np.eye(3), np.c_[matrix, np.zeros(3)])

    @classmethod
    def guessed(cls, width: int, height: int, field_of_view: float) -> "Camera":
        """A pinhole camera for uncalibrated footage, from its horizontal view in radians."""
        focal = width / 2 / math.tan(field_of_view / 2)
        matrix = [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]
        return cls.pinhole(np.array(matrix), width, height)

    @classmethod
    def from_info(cls, info: Any, rectified: bool) -> "Camera":
        """Reads a `CameraInfo` for its raw images, or for images that are already `rectified`."""
        k, d, r, p = (np.array(field, float) for field in (info.k, info.d, info.r, info.p))
        k, r, p = k.reshape(3, 3), r.reshape(3, 3), p.reshape(3, 4)
        has_k = min(k[0, 0], k[1, 1]) > 0
        has_p = min(p[0, 0], p[1, 1]) > 0
        finite = all(np.isfinite(field).all() for field in (k, d, r, p))
        if not (finite and (has_k or has_p)):
            raise InputError("CameraInfo has no valid K or P: calibrate the camera")
        if not has_p:
            p = np.c_[k, np.zeros(3)]
        if (rectified and has_p) or not has_k:
            k, d, r = p[:, :3].copy(), np.zeros(0), np.eye(3)
        if not np.allclose(r @ r.T, np.eye(3), atol=ROTATION_TOLERANCE):
            if r.any():
                raise InputError("CameraInfo's R is not a rotation: calibrate the camera")
            r = np.eye(3)
        model = info.distortion_model if d.any() else "plumb_bob"
        if model not in _MAX_COEFFICIENTS or d[_MAX_COEFFICIENTS[model] :].any():
            raise InputError(f"cannot use distortion model {model!r} with {len(d)} coefficients")
        d = np.r_[d, np.zeros(_MAX_COEFFICIENTS[model])][: _MAX_COEFFICIENTS[model]]

        roi = info.roi
        binning_x, binning_y = info.binning_x or 1, info.binning_y or 1
        binned_from_full = np.array(
            [
                [1 / binning_x, 0, -roi.x_offset / binning_x],
                [0, 1 / binning_y, -roi.y_offset / binning_y],
                [0, 0, 1],
            ]
        )
        width = (roi.width or info.width) // binning_x
        height = (roi.height or info.height) // binning_y
        if not (width > 0 and height > 0):
            raise InputError(f"CameraInfo describes a {width}x{height} image: calibrate the camera")
        fisheye = model in ("equidistant", "fisheye")
        return cls(width, height, binned_from_full @ k, d, r, binned_from_full @ p, fisheye)

    def resized(self, width: int, height: int) -> "Camera":
        """The same camera, for its images scaled to this size."""
        sx, sy = width / self.width, height / self.height
        scale = np.array([[sx, 0, (sx - 1) / 2], [0, sy, (sy - 1) / 2], [0, 0, 1]])
        matrix, projection = scale @ self.matrix, scale @ self.projection
        return replace(self, width=width, height=height, matrix=matrix, projection=projection)

    def rectifying_maps(self) -> tuple[Array, Array]:
        """The maps with which `cv2.remap` rectifies an image."""
        model = self.matrix, self.distortion, self.rectified_from_optical, self.projection[:, :3]
        return self._lens.initUndistortRectifyMap(*model, (self.width, self.height), cv2.CV_16SC2)

    def rays(self, pixels: Array) -> Array:
        """The (N, 3) directions, with z = 1, through (N, 2) pixels."""
        rays = np.ones((len(pixels), 3))
        if len(pixels):
            points = np.array(pixels, float)[:, None]
            rays[:, :2] = self._lens.undistortPoints(points, self.matrix, self.distortion)[:, 0]
        return rays

    def project(self, points: Array) -> Array:
        """The (N, 2) pixels of (N, 3) points, which may lie outside the view."""
        normalised = points[:, :2] / np.maximum(points[:, 2:], MIN_PROJECTED_DEPTH_M)
        focal = self.matrix.diagonal()[:2]
        if not (len(points) and (self.fisheye or self.distortion.any())):
            return normalised * focal + self.matrix[:2, 2]
        # A lens polynomial folds back outside the view that it was fitted to.
        inside = np.clip(normalised, *self._view_bounds)
        rays = np.c_[inside, np.ones(len(inside))][:, None]
        zero = np.zeros(3)  # no rotation, and no translation
        pixels = self._lens.projectPoints(rays, zero, zero, self.matrix, self.distortion)[0]
        return pixels[:, 0] + (normalised - inside) * focal

    @property
    def _lens(self) -> Any:
        """The OpenCV module that implements this camera's distortion model."""
        return cv2.fisheye if self.fisheye else cv2

    @cached_property
    def _view_bounds(self) -> tuple[Array, Array]:
        """The least and greatest normalised image coordinates that are in view."""
        grid = np.mgrid[0 : self.width : 3j, 0 : self.height : 3j].reshape(2, -1).T
        edges = self.rays(grid)[:, :2]
        return edges.min(axis=0), edges.max(axis=0)
