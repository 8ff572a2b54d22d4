"""The detector as users call it."""

from pathlib import Path
from typing import Protocol

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_core.errors import InputError
from c4_core.limits import MAX_SIDE
from c4_detector import model_file
from c4_detector.c4.pyramid import Search
from c4_detector.onnx_model import OnnxModel

DEFAULT_THRESHOLD = 0.5
MIN_HEIGHT = 100
HEIGHT_LIMITS = 48, 2000


class Model(Protocol):
    def people(self, image: Array, search: Search) -> Array:
        """(N, 5) boxes and the probability that each is a person, best first."""


class Detector:
    """Finds upright people. It runs on the calling thread, and several threads may share it."""

    def __init__(self, model: Model, min_height: int = MIN_HEIGHT) -> None:
        low, high = HEIGHT_LIMITS
        if not low <= min_height <= high:
            raise InputError(f"min_height must be {low} to {high} px, not {min_height}")
        self.model, self.min_height = model, min_height
        # Once it has freed a block this large, glibc stops handing every frame's buffers back to
        # the system, and faulting them in again for the next.
        np.empty(16 * 2**20, np.uint8)

    @classmethod
    def load(cls, model: str | Path = "default", min_height: int = MIN_HEIGHT) -> "Detector":
        """Load a shipped model by name, or a file. People from `min_height` pixels are found."""
        path = model_file.locate(model)
        is_onnx = path.suffix.lower() == ".onnx"
        return cls(OnnxModel(path) if is_onnx else model_file.load(path), min_height)

    def detect(
        self,
        image: Array,
        threshold: float = DEFAULT_THRESHOLD,
        hypotheses: Array | None = None,
        strip: tuple[float, float] | None = None,
    ) -> Array:
        """Find people in a BGR or grey uint8 image: (N, 5) x, y, w, h and score, best first.

        Given `hypotheses`, (M, 4) boxes that a person might roughly fill, only the regions and
        scales around those are computed. `strip` adds everyone whose middle lies between two
        shares of the image's width.
        """
        image = _checked(image)
        if not 0 <= threshold <= 1:
            raise InputError(f"threshold must be 0 to 1, not {threshold}")
        if strip and not 0 <= strip[0] < strip[1] <= 1:
            raise InputError(f"strip must run from left to right within 0 to 1, not {strip}")
        if min(image.shape[:2]) < 2:
            return np.empty((0, 5))
        search = Search(self.min_height, strip=strip or (0, 1))
        if hypotheses is not None:
            boxes = np.asarray(hypotheses, float).reshape(-1, 4)
            search.hypotheses, search.strip = boxes[(np.abs(boxes) < 1e6).all(axis=1)], strip
        people = self.model.people(image, search)
        people = clipped(people[people[:, 4] >= threshold], image.shape[1], image.shape[0])
        return people[(people[:, 2] > 0) & (people[:, 3] > 0)]


def _checked(image: Array) -> Array:
    if not isinstance(image, np.ndarray):
        raise InputError(f"the image must be a NumPy array, not {type(image).__name__}")
    if image.ndim == 3 and image.shape[2] == 1:
        image = image[..., 0]
    if image.dtype != np.uint8 or image.ndim < 2 or image.shape[2:] not in ((), (3,)):
        raise InputError(f"the image must be BGR or grey uint8, not {image.dtype} {image.shape}")
    if max(image.shape) > MAX_SIDE:
        size = f"{image.shape[1]}x{image.shape[0]}"
        raise InputError(f"the image is {size}: the limit is {MAX_SIDE} pixels a side")
    return image
