"""A `camera_calibration` YAML file, in the place of a `CameraInfo`."""

from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from c4_core.errors import InputError
from c4_core.settings import read_yaml

# CameraInfo's name for each matrix: the file's name for it, and its size.
_MATRICES = {
    "k": ("camera_matrix", 9),
    "d": ("distortion_coefficients", 0),
    "r": ("rectification_matrix", 9),
    "p": ("projection_matrix", 12),
}


def read_calibration(path: str | Path) -> Any:
    content = read_yaml(path)

    def numbers(key: str, count: int, needed: bool) -> Any:
        entry = content.get(key)
        if entry is None and not needed:
            return np.zeros(count)
        try:
            values = np.array(entry["data"] if isinstance(entry, dict) else entry, float).ravel()
            if np.isfinite(values).all() and count in (0, len(values)):
                return values
        except (KeyError, TypeError, ValueError):
            pass
        raise InputError(
            f"{path} is not as camera_calibration writes it: "
            f"{key} must hold {count or 'only'} number(s)"
        )

    return SimpleNamespace(
        width=int(numbers("image_width", 1, True)[0]),
        height=int(numbers("image_height", 1, True)[0]),
        distortion_model=str(content.get("distortion_model") or "plumb_bob"),
        binning_x=0,
        binning_y=0,
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0),
        **{name: numbers(*entry, needed=name in "kd") for name, entry in _MATRICES.items()},
    )
