"""The default choice of target."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose

WINDOW_S = 10.0
RANGE_M = 4.0
SETTLE_S = 0.2  # so that whoever is confirmed a frame sooner does not win by that


class Selector:
    """Picks one person, and only shortly after an enable or a reset."""

    def __init__(self) -> None:
        self._window_s = self._offered_s = 0.0

    def open(self) -> None:
        self._window_s, self._offered_s = WINDOW_S, 0.0

    def close(self) -> None:
        self._window_s = 0.0

    def pick(self, seen: Array, base_from_camera: Pose, seconds: float) -> int | None:
        """The id of the person nearest the middle of the view, once it is time to choose."""
        self._window_s -= seconds
        if self._window_s <= 0:
            return None
        forward, left = base_from_camera.inverse().apply(seen["position"]).T
        eligible = np.hypot(forward, left) <= RANGE_M
        self._offered_s += seconds * eligible.any()
        if self._offered_s < SETTLE_S or not eligible.any():
            return None
        return int(
            seen["id"][np.where(eligible, np.abs(np.arctan2(left, forward)), math.inf).argmin()]
        )

    def why_no_one(self, tracks: Array) -> str:
        if self._window_s <= 0:
            return f"no one was chosen within {WINDOW_S:g} s: enable again, or select a track"
        if len(tracks):
            return f"{len(tracks)} tracked; choosing among those in view within {RANGE_M:g} m"
        return "no one is detected: stand 2 to 3 m in front of the camera"
