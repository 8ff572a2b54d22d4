"""Reads a `camera_calibration` YAML file, to use in place of a `CameraInfo`."""

from collections.abc import Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.settings import read_yaml


def read_calibration(path: str | Path) -> Any:
    """Return an object with the fields of a `CameraInfo`, all but its header."""
    content = read_yaml(path)
    try:
        return SimpleNamespace(
            width=int(_numbers(content, "image_width", 1)[0]),
            height=int(_numbers(content, "image_height", 1)[0]),
            distortion_model=str(content.get("distortion_model") or "plumb_bob"),
            binning_x=0,
            binning_y=0,
            roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
            k=_numbers(content, "camera_matrix", 9),
            d=_numbers(content, "distortion_coefficients"),
            r=_optional_matrix(content, "rectification_matrix", 9),
            p=_optional_matrix(content, "projection_matrix", 12),
        )
    except InputError as error:
        raise InputError(f"{path} is not as camera_calibration writes it: {error}") from None


def _numbers(content: Mapping[str, Any], key: str, count: int | None = None) -> Array:
    """Read a number, a list or a matrix's `data` as finite numbers: `count` of them, if given."""
    entry = content.get(key)
    try:
        values = np.array(entry["data"] if isinstance(entry, dict) else entry, float).ravel()
        if np.isfinite(values).all() and count in (None, len(values)):
            return values
    except (KeyError, TypeError, ValueError):
        pass
    raise InputError(f"{key} must hold {count or 'only'} number(s)")


def _optional_matrix(content: Mapping[str, Any], key: str, count: int) -> Array:
    """Read a matrix that may be left out. It is then zeros, as in a `CameraInfo`."""
    return np.zeros(count) if content.get(key) is None else _numbers(content, key, count)
