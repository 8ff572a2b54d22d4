"""Finds the floor in a point cloud, and tracks it from frame to frame."""

import math

import numpy as np

from c4_core.arrays import Array
from c4_stereo import _loops  # type: ignore[attr-defined]
from c4_stereo.ground import Ground

# Fitting one frame.
SAMPLES = 600
MIN_SAMPLES = SAMPLES // 4
MAX_SAMPLE_DEPTH_M = 8.0
RANSAC_TRIALS = 120
REFINED_TRIALS = 4  # the best of the trials are refitted to their inliers...
REFINE_ITERATIONS = 3  # ...this many times
MIN_SCORE = 0.02
PARAMETERS = {
    "tolerance_m": 0.02,  # a point this close to a plane is an inlier
    "tolerance_per_m": 0.008,  # of depth, added to that
    "below_margin_m": 0.1,  # a point is well below a plane once this far beyond twice the tolerance
    "above_weight": 1.5,  # one point just above a plane cancels this many inliers
    "below_weight": 4.0,  # and one well below it this many
    "min_tilt_cosine": math.cos(math.radians(50)),
    "min_height_m": 0.15,  # of the camera above the plane
    "max_height_m": 4.0,
    "min_inlier_share": 0.04,
    "min_spread_m": 0.12,  # inliers that spread less are a line, as where the plane cuts a wall
}

# Tracking the plane.
TRACKING_ITERATIONS = 2
SMOOTHING_S = 0.15
HEIGHT_SMOOTHING_GAIN = 0.5  # the pitch changes as the robot rocks, but its height hardly does
# Two planes are the same if they differ by less than this tilt, and this height.
SAME_TILT_RAD = math.radians(4)
SAME_HEIGHT_M, SAME_HEIGHT_SHARE = 0.05, 0.05

# Replacing the plane.
GOOD_SCORE = 0.15  # while the plane scores more, no other is looked for
SEARCH_PERIOD_S = 0.25
MIN_SCORE_GAIN = 0.04
SWITCH_S = 0.5  # a better plane must persist for this long
SWITCH_UP_S = 10.0  # and for this long if it is higher, since it is then more likely a table
SWITCH_UP_RISE_M = 0.15
SETTLED_S = (
    2.0  # once the floor has been tracked for this long, its height is held while enabled...
)
HELD_HEIGHT_M = 0.08  # ...to within this
MAX_FRAME_GAP_S = 0.5  # a longer gap counts as only this much tracking


def fit_floor(points: Array, rng: np.random.Generator) -> Ground | None:
    """Runs RANSAC on (3, N) points for the near-level plane that has nothing under it.

    A desk may hold more points than the floor, but the floor then lies under it.
    """
    if not points.size:
        return None
    points = np.ascontiguousarray(points, np.float32)
    planes, scores = np.empty((RANSAC_TRIALS, 4)), np.empty(RANSAC_TRIALS)
    # Three points spread over the whole view are seldom all on a small floor. The cloud is in
    # row order, so each trial draws its second and third from rows near its first.
    _loops.ransac_trials(points, rng.random((RANSAC_TRIALS, 3)), PARAMETERS, planes, scores)
    refined = []
    for trial in np.argsort(-scores, kind="stable")[:REFINED_TRIALS].tolist():
        if scores[trial] > -math.inf:
            plane = refit(Ground(planes[trial, :3], planes[trial, 3]), points, REFINE_ITERATIONS)
            if plane:
                refined.append(plane)
    best = max(refined, key=lambda plane: plane_score(plane, points), default=None)
    return best if best and plane_score(best, points) >= MIN_SCORE else None


def refit(plane: Ground, points: Array, iterations: int = 1) -> Ground | None:
    """The least-squares plane through the inliers of `plane`, if they make a level surface."""
    fitted = np.empty(4)
    found = _loops.refit(points, plane.down, plane.height, iterations, PARAMETERS, fitted)
    return Ground(fitted[:3], float(fitted[3])) if found else None


def plane_score(plane: Ground, points: Array) -> float:
    """The share of points on a plane, less a penalty for those well below it.

    Those just above it count against it too: a plane that only cuts through walls has as many.
    """
    return _loops.plane_score(points, plane.down, plane.height, PARAMETERS)


class FloorTracker:
    """A steady estimate of the floor. The camera is taken to be fixed to the robot."""

    def __init__(self) -> None:
        self.ground: Ground | None = None
        self._rng = np.random.default_rng(0)
        self._stamp = self._last_search = -math.inf
        self._tracked_s = 0.0
        self._candidate: Ground | None = None  # a better plane, which has yet to persist
        self._candidate_since = 0.0

    def update(self, cloud: Array, stamp: float, enabled: bool = False) -> Ground | None:
        """Takes in (3, N) points. A frame that shows no floor leaves the plane as it was.

        While `enabled`, the height is held: the foot of a staircase must not become the floor.
        """
        if stamp < self._stamp:
            self._last_search, self._candidate = -math.inf, None
        elapsed_s = abs(stamp - self._stamp)
        self._stamp = stamp
        if cloud.shape[1] < MIN_SAMPLES:
            return self.ground
        points = self._sample(cloud)
        if points.shape[1] < MIN_SAMPLES:
            return self.ground
        if self.ground is None:
            self.ground = fit_floor(points, self._rng)
            return self.ground

        self._tracked_s += min(elapsed_s, MAX_FRAME_GAP_S)
        measured = refit(self.ground, points, TRACKING_ITERATIONS)
        if measured and _same_plane(measured, self.ground):
            self.ground = _smooth(self.ground, measured, elapsed_s)
        score = plane_score(self.ground, points)
        if score > GOOD_SCORE:
            self._candidate = None
        elif stamp - self._last_search >= SEARCH_PERIOD_S:
            self._last_search = stamp
            hold_height = enabled and self._tracked_s > SETTLED_S
            self._search(self.ground, score, points, hold_height)
        return self.ground

    def _sample(self, cloud: Array) -> Array:
        """Draws near points, mostly from the bottom of the view: in a corridor, that is floor."""
        points = np.empty((3, SAMPLES), np.float32)
        count = _loops.sample_points(cloud, self._rng.random(SAMPLES), MAX_SAMPLE_DEPTH_M, points)
        return np.ascontiguousarray(points[:, :count])

    def _search(self, ground: Ground, score: float, points: Array, hold_height: bool) -> None:
        """Looks for a plane that scores better than `ground`, and switches once it persists."""
        found = fit_floor(points, self._rng)
        if not found or plane_score(found, points) < score + MIN_SCORE_GAIN:
            self._candidate = None
            return
        rise_m = ground.height - found.height
        wait_s = SWITCH_UP_S if rise_m > SWITCH_UP_RISE_M else SWITCH_S
        if hold_height and abs(rise_m) > HELD_HEIGHT_M:
            self._candidate = None
        elif not (self._candidate and _same_plane(found, self._candidate)):
            self._candidate, self._candidate_since = found, self._stamp
        elif self._stamp - self._candidate_since >= wait_s:
            self.ground, self._candidate = found, None


def _smooth(estimate: Ground, measured: Ground, elapsed_s: float) -> Ground:
    """One step of a low-pass filter on the plane."""
    gain = 1 - math.exp(-elapsed_s / SMOOTHING_S)
    down = estimate.down + gain * (measured.down - estimate.down)
    height = estimate.height + gain * HEIGHT_SMOOTHING_GAIN * (measured.height - estimate.height)
    return Ground(down / math.hypot(*down.tolist()), height)


def _same_plane(first: Ground, second: Ground) -> bool:
    tilt_rad = math.dist(first.down.tolist(), second.down.tolist())
    height_tolerance_m = SAME_HEIGHT_M + SAME_HEIGHT_SHARE * first.height
    return tilt_rad < SAME_TILT_RAD and abs(first.height - second.height) < height_tolerance_m
