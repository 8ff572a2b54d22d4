"""The automatic choice of a target, after an enable or a reset."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_follower.states import Reason

WINDOW_S = 10.0
MAX_RANGE_M = 4.0
SETTLE_S = 0.2  # the wait before choosing, so that a track confirmed one frame sooner does not win


class Selector:
    """Picks the person nearest the middle of the view, within a short window of time."""

    def __init__(self) -> None:
        self._remaining_s = 0.0
        self._candidates_seen_s = 0.0

    def open(self) -> None:
        """Start the window, or extend it if it is already open."""
        if self._remaining_s <= 0:
            self._candidates_seen_s = 0.0
        self._remaining_s = WINDOW_S

    def close(self) -> None:
        self._remaining_s = 0.0

    def add_time(self, seconds: float) -> None:
        """Use up some of the window."""
        self._remaining_s -= seconds

    def pick(self, seen: Array, base_from_camera: Pose, seconds: float) -> int | None:
        """Count one frame, and return the chosen track's id once it is time to choose."""
        self.add_time(seconds)
        if self._remaining_s <= 0 or not len(seen):
            return None
        forward, left = base_from_camera.inverse().apply(seen["position"]).T
        in_range = np.hypot(forward, left) <= MAX_RANGE_M
        if not in_range.any():
            return None
        self._candidates_seen_s += seconds
        if self._candidates_seen_s < SETTLE_S:
            return None
        off_centre = np.where(in_range, np.abs(np.arctan2(left, forward)), math.inf)
        return int(seen["id"][off_centre.argmin()])

    def explain(self, track_count: int) -> tuple[Reason, str]:
        """Say why no one has been picked."""
        if self._remaining_s <= 0:
            advice = "enable again, or select a track"
            return Reason.SELECTION_EXPIRED, f"no one was chosen within {WINDOW_S:g} s: {advice}"
        if track_count:
            choice = f"choosing among those in view within {MAX_RANGE_M:g} m"
            return Reason.CHOOSING_TARGET, f"{track_count} tracked; {choice}"
        return Reason.NO_ONE_DETECTED, "no one is detected: stand 2 to 3 m in front of the camera"
