"""`Detector`, the public interface to every model."""

from pathlib import Path
from typing import Protocol

import numpy as np

from c4_core.arrays import Array
from c4_core.boxes import clipped
from c4_core.errors import InputError
from c4_core.limits import MAX_SIDE
from c4_detector import images, model_file
from c4_detector.grouping import SCORE
from c4_detector.onnx_model import OnnxModel
from c4_detector.search import WHOLE_WIDTH, Search

DEFAULT_THRESHOLD = 0.5
MIN_HEIGHT = 100  # of a person, in pixels, by default
HEIGHT_LIMITS = 48, 2000  # of `min_height`
MAX_COORDINATE = 1e6  # a hypothesis beyond this, or with a NaN, is dropped
MALLOC_WARM_UP_BYTES = 16 * 2**20


class Model(Protocol):
    """What `Detector` needs of a model."""

    def detect(self, image: Array, search: Search) -> Array:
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
        np.empty(MALLOC_WARM_UP_BYTES, np.uint8)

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
        if min(image.shape[:2]) < images.MIN_SIDE:
            return np.empty((0, 5))
        if hypotheses is None:
            search = Search(self.min_height, strip=strip or WHOLE_WIDTH)
        else:
            boxes = np.asarray(hypotheses, float).reshape(-1, 4)
            usable = (np.abs(boxes) < MAX_COORDINATE).all(axis=1)
            search = Search(self.min_height, boxes[usable], strip)
        people = self.model.detect(image, search)
        people = clipped(people[people[:, SCORE] >= threshold], image.shape[1], image.shape[0])
        return people[(people[:, 2] > 0) & (people[:, 3] > 0)]


def _checked(image: Array) -> Array:
    """The image as (H, W) or (H, W, 3) uint8, or an `InputError` that says what is wrong."""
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
