"""The camera model. Its optical frame is z forward, x right, y down."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError

# The most that each model takes. The first two are OpenCV's one series, cut at different lengths.
_COEFFICIENTS = {"plumb_bob": 14, "rational_polynomial": 14, "equidistant": 4, "fisheye": 4}


@dataclass(frozen=True, eq=False)
class Camera:
    """The geometry of the image as it arrives, and of its rectified twin."""

    width: int
    height: int
    matrix: Array  # K
    distortion: Array  # D
    rectified_from_optical: Array  # R
    projection: Array  # P
    fisheye: bool = False

    @classmethod
    def pinhole(cls, matrix: Array, width: int, height: int) -> "Camera":
        return cls(width, height, matrix, np.zeros(5), np.eye(3), np.c_[matrix, np.zeros(3)])

    @classmethod
    def guessed(cls, width: int, height: int, field_of_view: float) -> "Camera":
        """For footage with no calibration. The field of view is horizontal, in radians."""
        focal = width / 2 / math.tan(field_of_view / 2)
        matrix = [[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]]
        return cls.pinhole(np.array(matrix), width, height)

    @classmethod
    def from_info(cls, info: Any, rectified: bool) -> "Camera":
        """Read a `CameraInfo` for its raw images, or for images that are already `rectified`."""
        k, d, r, p = (np.array(each, float) for each in (info.k, info.d, info.r, info.p))
        k, r, p = k.reshape(3, 3), r.reshape(3, 3), p.reshape(3, 4)
        has_k, has_p = (min(each[0, 0], each[1, 1]) > 0 for each in (k, p))
        if not (has_k or has_p) or not all(np.isfinite(each).all() for each in (k, d, r, p)):
            raise InputError("CameraInfo has no valid K or P: calibrate the camera")
        if not has_p:
            p = np.c_[k, np.zeros(3)]
        if (rectified and has_p) or not has_k:
            k, d, r = p[:, :3].copy(), np.zeros(0), np.eye(3)
        if not np.allclose(r @ r.T, np.eye(3), atol=1e-3):
            if r.any():
                raise InputError("CameraInfo's R is not a rotation: calibrate the camera")
            r = np.eye(3)
        model = info.distortion_model if d.any() else "plumb_bob"
        if model not in _COEFFICIENTS or d[_COEFFICIENTS[model] :].any():
            raise InputError(f"cannot use distortion model {model!r} with {len(d)} coefficients")
        d = np.r_[d, np.zeros(14)][: _COEFFICIENTS[model]]

        roi, across, down = info.roi, info.binning_x or 1, info.binning_y or 1
        binned_from_full = np.array(
            [
                [1 / across, 0, -roi.x_offset / across],
                [0, 1 / down, -roi.y_offset / down],
                [0, 0, 1],
            ]
        )
        width, height = (roi.width or info.width) // across, (roi.height or info.height) // down
        if not (width > 0 and height > 0):
            raise InputError(f"CameraInfo describes a {width}x{height} image: calibrate the camera")
        fisheye = model in ("equidistant", "fisheye")
        return cls(width, height, binned_from_full @ k, d, r, binned_from_full @ p, fisheye)

    def resized(self, width: int, height: int) -> "Camera":
        across, down = width / self.width, height / self.height
        scale = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        matrix, projection = scale @ self.matrix, scale @ self.projection
        return replace(self, width=width, height=height, matrix=matrix, projection=projection)

    def rectifying_maps(self) -> tuple[Array, Array]:
        """For `cv2.remap`."""
        model = self.matrix, self.distortion, self.rectified_from_optical, self.projection[:, :3]
        return self._lens.initUndistortRectifyMap(*model, (self.width, self.height), cv2.CV_16SC2)

    def rays(self, pixels: Array) -> Array:
        """(N, 3) directions, with z = 1, through (N, 2) pixels."""
        rays = np.ones((len(pixels), 3))
        if len(pixels):
            points = np.array(pixels, float)[:, None]
            rays[:, :2] = self._lens.undistortPoints(points, self.matrix, self.distortion)[:, 0]
        return rays

    def project(self, points: Array) -> Array:
        """(N, 2) pixels of (N, 3) points, which may lie outside the view."""
        flat = points[:, :2] / np.maximum(points[:, 2:], 0.05)
        focal = self.matrix.diagonal()[:2]
        if not (len(points) and (self.fisheye or self.distortion.any())):
            return flat * focal + self.matrix[:2, 2]
        # A lens polynomial folds back outside the view that it was fitted to.
        inside = np.clip(flat, *self._view)
        rays, still = np.c_[inside, np.ones(len(flat))][:, None], np.zeros(3)
        pixels = self._lens.projectPoints(rays, still, still, self.matrix, self.distortion)[0]
        return pixels[:, 0] + (flat - inside) * focal

    @property
    def _lens(self) -> Any:
        return cv2.fisheye if self.fisheye else cv2

    @cached_property
    def _view(self) -> tuple[Array, Array]:
        grid = np.mgrid[0 : self.width : 3j, 0 : self.height : 3j].reshape(2, -1).T
        edges = self.rays(grid)[:, :2]
        return edges.min(axis=0), edges.max(axis=0)
