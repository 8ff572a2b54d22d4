"""The camera check: whether a frame is a new picture, and whether the view shows the base moving.

It reads only the pixels. The supervisor compares its findings with the commands and the odometry.
"""

from collections import deque
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_pipeline.health.ego_motion import EgoMotionEstimator, ViewMotion
from c4_stereo.frame import Disparity, Frame, RightView
from c4_stereo.ground import Ground

SAMPLED_ROWS = 6
# A stalled driver may go round its ring of buffers. A long cycle may also be a looped recording.
SHORT_CYCLE, LONGEST_CYCLE = 4, 32
NOISY_SHARE = 0.15  # a row is noisy if this share of its samples rose, and as many fell


class Change(IntEnum):
    """How a picture differs from those before it. The numbers are published."""

    NOT_REPEATED = 0  # also given for a blank picture, which looks the same from anywhere
    NOISE = 1  # it differs all over, as a real sensor's pictures always do
    CYCLED = 2  # it is one of the last few, though not the very last
    IDENTICAL = 3
    LONG_CYCLE = 4  # it was seen before those

    @property
    def repeated(self) -> bool:
        return self >= Change.CYCLED


class CameraCheck(NamedTuple):
    """The findings for one frame."""

    image: Change = Change.NOT_REPEATED
    depth: Change = Change.NOT_REPEATED
    view_motion: ViewMotion = ViewMotion.NOT_MEASURED


class RequestedChecks(NamedTuple):
    """Which of the costly findings the supervisor has a use for at present."""

    noise: bool
    view_motion: bool


class ChangeDetector:
    """Compares each picture of one stream with the last few."""

    def __init__(self) -> None:
        self._hashes: deque[int] = deque(maxlen=LONGEST_CYCLE)  # newest first
        self._last: Array | None = None
        self._last_sample = b""

    def update(self, picture: Array, test_noise: bool = True) -> Change:
        """Classify the next picture. `NOISE` costs time, and is found only with `test_noise`."""
        spacing = max(len(picture) // SAMPLED_ROWS, 1)
        rows = picture[spacing // 2 :: spacing]
        last, last_sample = self._last, self._last_sample
        self._last, self._last_sample = picture, rows.tobytes()

        if self._last_sample != last_sample:
            key = hash(self._last_sample)
            frames_back = self._hashes.index(key) if key in self._hashes else None
            self._hashes.appendleft(key)
            if frames_back is None or _is_blank(rows):
                noise = test_noise and _differs_all_over(rows, last_sample)
                return Change.NOISE if noise else Change.NOT_REPEATED
            return Change.CYCLED if frames_back < SHORT_CYCLE else Change.LONG_CYCLE
        if _is_blank(rows):
            return Change.NOT_REPEATED
        # A small movement in a noise-free picture can miss the sampled rows.
        identical = last is not None and np.array_equal(_bits(picture), _bits(last))
        return Change.IDENTICAL if identical else Change.NOT_REPEATED


class CameraChecker:
    """The stage that makes a `CameraCheck` of each frame."""

    def __init__(self) -> None:
        self._image, self._depth = ChangeDetector(), ChangeDetector()
        self._ego_motion = EgoMotionEstimator()

    def check(
        self,
        frame: Frame,
        time_s: float,
        ground: Ground | None,
        people: Array,
        requested: RequestedChecks,
    ) -> CameraCheck:
        """Check a frame. The motion within `people`, which are (N, 4) boxes, is left out."""
        image_change, depth_change = (
            self._image.update(frame.image, requested.noise),
            Change.NOT_REPEATED,
        )
        depth = frame.depth
        if isinstance(depth, RightView):
            depth = depth.image
        elif isinstance(depth, Disparity):
            depth = depth.pixels
        if depth is not None:
            depth_change = self._depth.update(depth, requested.noise)

        if not requested.view_motion:
            self._ego_motion.reset()
            return CameraCheck(image_change, depth_change)
        view_motion = self._ego_motion.update(frame, time_s, ground, people)
        return CameraCheck(image_change, depth_change, view_motion)


def _differs_all_over(rows: Array, last_sample: bytes) -> bool:
    """Compare the lowest of the sampled rows, which is the likeliest to have depth."""
    if rows.nbytes != len(last_sample):
        return False
    row, last_row = rows[-1], np.frombuffer(last_sample, rows.dtype).reshape(rows.shape)[-1]
    risen, fallen = np.count_nonzero(row > last_row), np.count_nonzero(row < last_row)
    return bool(min(risen, fallen) > NOISY_SHARE * row.size)


def _is_blank(rows: Array) -> bool:
    """Whether each row is one pixel over and over. Comparing bytes settles it at the first row."""
    return all(row.tobytes() == row[:1].tobytes() * len(row) for row in rows)


def _bits(pixels: Array) -> Array:
    """The same pixels as whole numbers, so that a NaN equals itself."""
    return pixels.view(f"u{pixels.itemsize}")
