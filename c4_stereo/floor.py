"""Finding the floor in a cloud, and keeping it from frame to frame."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.ground import Ground

SAMPLES = 600
TRIALS = 120
FARTHEST_M = 8.0
MIN_SHARE = 0.04  # of the samples, for a plane to count as seen
SMOOTHING_S = 0.15
SWITCH_S, SWITCH_UP_S = 0.5, 10.0  # a higher plane is more likely a table than the floor
SETTLED_S = 2.0
SEARCH_EVERY_S = 0.25
RULES = {
    "tolerance": 0.02,  # metres from a plane, for a point to be on it
    "tolerance_per_m": 0.008,
    "well_under": 0.1,  # metres, beyond twice the tolerance
    "over_weight": 1.5,
    "under_weight": 4.0,  # one point under a plane outweighs this many on it
    "least_level": math.cos(math.radians(50)),
    "lowest": 0.15,  # of the camera, in metres
    "highest": 4.0,
    "least_share": MIN_SHARE,
    "least_spread": 0.12,  # metres; less is a line, such as where the plane cuts a wall
}


def fit_floor(points: Array, random: np.random.Generator) -> Ground | None:
    """RANSAC on (3, N) points for the near-level plane that has nothing under it.

    A desk may hold more points than the floor, but the floor then lies under it.
    """
    # Three points spread over the whole view are seldom all on a small floor. The cloud is in
    # row order, so draw the second and third from rows near the first.
    if not points.size:
        return None
    points = np.ascontiguousarray(points, np.float32)
    planes, merits = np.empty((TRIALS, 4)), np.empty(TRIALS)
    _loops.try_planes(points, random.random((TRIALS, 3)), RULES, planes, merits)
    ranked = [i for i in np.argsort(-merits, kind="stable")[:4].tolist() if merits[i] > -math.inf]
    refined = (refit(Ground(planes[i, :3], planes[i, 3]), points, 3) for i in ranked)
    best = max(filter(None, refined), key=lambda plane: merit(plane, points), default=None)
    return best if best and merit(best, points) >= MIN_SHARE / 2 else None


def refit(plane: Ground, points: Array, rounds: int = 1) -> Ground | None:
    """The least-squares plane through the points near `plane`, if they make a level surface."""
    fitted = np.empty(4)
    found = _loops.refit(points, plane.down, plane.height, rounds, RULES, fitted)
    return Ground(fitted[:3], float(fitted[3])) if found else None


def merit(plane: Ground, points: Array) -> float:
    """The share of points on a plane, less a penalty for those well under it.

    Those just over it count against it too: a plane that only cuts through walls has as many.
    """
    return _loops.merit(points, plane.down, plane.height, RULES)


class FloorTracker:
    """A steady estimate of the floor. The camera is taken to be fixed to the robot."""

    def __init__(self) -> None:
        self.ground: Ground | None = None
        self._random = np.random.default_rng(0)
        self._stamp = self._searched = -math.inf
        self._rival: Ground | None = None
        self._rival_since = self._age_s = 0.0

    def update(self, cloud: Array, stamp: float, driving: bool = False) -> Ground | None:
        """Take in (3, N) points. A frame that shows no floor leaves the plane as it was.

        While `driving`, the height is held: the foot of a staircase must not become the floor.
        """
        if stamp < self._stamp:
            self._searched, self._rival = -math.inf, None
        elapsed, self._stamp = abs(stamp - self._stamp), stamp
        if cloud.shape[1] < SAMPLES / 4:
            return self.ground
        # Favour the bottom of the view: in a corridor, little else is floor.
        drawn = np.empty((3, SAMPLES), np.float32)
        count = _loops.draw_points(cloud, self._random.random(SAMPLES), FARTHEST_M, drawn)
        if count < SAMPLES / 4:
            return self.ground
        points = np.ascontiguousarray(drawn[:, :count])
        if self.ground is None:
            self.ground = fit_floor(points, self._random)
            return self.ground

        self._age_s += min(elapsed, SWITCH_S)
        seen = refit(self.ground, points, 2)
        if seen and _alike(seen, self.ground):
            share = 1 - math.exp(-elapsed / SMOOTHING_S)
            down = self.ground.down + share * (seen.down - self.ground.down)
            # Pitch changes as the robot rocks; its height does not.
            height = self.ground.height + share / 2 * (seen.height - self.ground.height)
            self.ground = Ground(down / math.hypot(*down.tolist()), height)
        standing = merit(self.ground, points)
        if standing > 0.15:
            self._rival = None
        elif stamp - self._searched >= SEARCH_EVERY_S:
            self._searched = stamp
            self._challenge(self.ground, standing, points, driving and self._age_s > SETTLED_S)
        return self.ground

    def _challenge(self, ground: Ground, standing: float, points: Array, held: bool) -> None:
        """Switch to a better plane that persists."""
        rival = fit_floor(points, self._random)
        rise = ground.height - rival.height if rival else 0.0
        if not rival or (held and abs(rise) > 0.08) or merit(rival, points) < standing + 0.04:
            self._rival = None
        elif not (self._rival and _alike(rival, self._rival)):
            self._rival, self._rival_since = rival, self._stamp
        elif self._stamp - self._rival_since >= (SWITCH_UP_S if rise > 0.15 else SWITCH_S):
            self.ground, self._rival = rival, None


def _alike(first: Ground, second: Ground) -> bool:
    tilt_agrees = math.dist(first.down.tolist(), second.down.tolist()) < math.radians(4)
    return tilt_agrees and abs(first.height - second.height) < 0.05 + 0.05 * first.height
