"""Whether the camera itself is moving, from optical flow and from the change in depth.

This is no visual odometry. It gives a yes or a no, and it says yes only when both halves of the
view agree, since a passer-by or a door moves only a part of it.
"""

import math
from dataclasses import dataclass
from enum import IntFlag

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_stereo.depth import in_metres
from c4_stereo.frame import Frame
from c4_stereo.ground import Ground

INTERVAL_S = 0.19  # between the frames that are compared: 0.2 s, less a margin for jitter
LONGEST_INTERVAL_S, SLOW_INTERVALS = 0.6, 3
THUMBNAIL_WIDTH, DEPTH_WIDTH = 160, 80
BOX_MARGIN = 0.15  # of a person's width, masked on every side for their limbs and shadow

# With fewer pixels than this changed by this many grey levels, flow is not worth measuring.
MIN_CHANGED_PIXELS, CHANGED_LEVELS = 20, 3
MAX_CORNERS, CORNER_QUALITY, CORNER_SPACING = 16, 0.003, 6  # in each half
FLOW_WINDOW, FLOW_LEVELS = 9, 3
RESIDUAL_SHARE = 0.7  # flow is real if it leaves under this share of the unmoved patch's error
MIN_FLOW_TEXTURE = 1e-4  # OpenCV's least eigenvalue
# Flow, in thumbnail pixels. Driving forward moves points away from the horizon.
OUTWARD_FLOW, SIDEWAYS_FLOW, HORIZON_BAND = 0.4, 1.0, 12
MIN_CORNERS, MOVING_SHARE, SIDEWAYS_SHARE = 3, 0.3, 0.6
OUTWARD_TO_INWARD = 2.5  # the least ratio of points that leave the horizon to those that near it

# A depth sample has moved if it changed by this, plus this share of its depth.
DEPTH_CHANGE_M, DEPTH_CHANGE_SHARE = 0.03, 0.004
# More samples must come nearer than recede: by this share of all, and by this many times the
# difference that noise alone would give.
APPROACH_SHARE, APPROACH_SIGMAS = 0.02, 3.5


class ViewMotion(IntFlag):
    """What the background did since the last measurement. The numbers are published."""

    NOT_MEASURED = 0
    MEASURED = 1  # with no other flag, no motion was found
    APPROACHING = 2  # in depth
    EXPANDING = 4  # in the image
    TURNING = 8


@dataclass
class _Keyframe:
    time_s: float
    grey: Array
    depth_m: Array | None
    background: Array  # 255 outside people's boxes


class EgoMotionEstimator:
    """Compares thumbnails of frames that are about `INTERVAL_S` apart.

    While it finds no motion, it also compares across several intervals, to find slow motion.
    """

    def __init__(self) -> None:
        self._keyframes: list[_Keyframe] = []  # between which no motion was found

    def reset(self) -> None:
        self._keyframes.clear()

    def update(
        self, frame: Frame, time_s: float, ground: Ground | None, people: Array
    ) -> ViewMotion:
        """Measure if it is time to. `people` are (N, 4) boxes to leave out."""
        earlier = self._keyframes
        interval_s = time_s - earlier[-1].time_s if earlier else math.inf
        if 0 <= interval_s < INTERVAL_S:
            return ViewMotion.NOT_MEASURED
        latest = _keyframe(frame, time_s, people)
        self._keyframes = [latest]
        if not 0 < interval_s < LONGEST_INTERVAL_S or earlier[-1].grey.shape != latest.grey.shape:
            return ViewMotion.NOT_MEASURED

        horizon = _horizon(frame, ground)
        motion = _compare(earlier[-1], latest, horizon)
        if motion == ViewMotion.MEASURED and len(earlier) >= SLOW_INTERVALS:
            return _compare(earlier[0], latest, horizon)
        if motion == ViewMotion.MEASURED:
            self._keyframes = [*earlier, latest]
        return motion


def _compare(before: _Keyframe, after: _Keyframe, horizon: float) -> ViewMotion:
    background = before.background & after.background
    if flow := _flow(before, after, background, horizon):
        return ViewMotion.MEASURED | flow
    if _approaching(before.depth_m, after.depth_m, background):
        return ViewMotion.MEASURED | ViewMotion.APPROACHING
    return ViewMotion.MEASURED


def _keyframe(frame: Frame, time_s: float, people: Array) -> _Keyframe:
    height, width = frame.image.shape[:2]
    scale = THUMBNAIL_WIDTH / width
    grey = cv2.resize(frame.image, (THUMBNAIL_WIDTH, max(round(height * scale), FLOW_WINDOW)))
    if grey.ndim == 3:
        grey = cv2.cvtColor(grey, cv2.COLOR_BGR2GRAY)

    background = np.full_like(grey, 255)
    for x, y, w, h in np.clip(people * scale, -1e4, 1e4).tolist():
        margin = BOX_MARGIN * w
        corners = (int(x - margin), int(y - margin)), (int(x + w + margin), int(y + h + margin))
        cv2.rectangle(background, *corners, (0,), cv2.FILLED)

    depth_m = None
    if isinstance(frame.depth, np.ndarray):
        step = max(frame.depth.shape[1] // DEPTH_WIDTH, 1)
        samples = frame.depth[step // 2 :: step, step // 2 :: step]
        depth_m = in_metres(samples)
    return _Keyframe(time_s, grey, depth_m, background)


def _horizon(frame: Frame, ground: Ground | None) -> float:
    """The horizon's row in the thumbnail."""
    _, focal, centre = frame.camera.matrix[1].tolist()
    row = centre - focal * float(np.tan(ground.pitch)) if ground else centre
    return float(row * THUMBNAIL_WIDTH / frame.camera.width)


def _halves(width: int) -> tuple[slice, slice]:
    return slice(0, width // 2), slice(width // 2, width)


def _flow(
    before: _Keyframe, after: _Keyframe, background: Array, horizon: float
) -> ViewMotion | None:
    """Classify the optical flow of the background: below the horizon, and else above it.

    The two are kept apart, since the corners of a far wall, which hardly move, would crowd out
    those of a faintly textured floor.
    """
    # Matching the brightness keeps a change of exposure from looking like flow.
    gain = (cv2.mean(before.grey, background)[0] + 1) / (cv2.mean(after.grey, background)[0] + 1)
    later = cv2.convertScaleAbs(after.grey, alpha=gain)
    below = slice(max(round(horizon + HORIZON_BAND), 0), None)
    above = slice(0, max(round(horizon - HORIZON_BAND), 0))
    for rows, outward in (below, 1), (above, -1):
        flows = _track_halves(before.grey[rows], later[rows], background[rows])
        if not flows:
            continue
        if _expanding(flows, outward):
            return ViewMotion.EXPANDING
        if abs(sum(_sideways(flow[:, 0]) for flow in flows)) == len(flows):
            return ViewMotion.TURNING
    return None


def _track_halves(before: Array, after: Array, background: Array) -> list[Array]:
    """Track corners by Lucas and Kanade's method. Returns each half's (N, 2) flow, or nothing."""
    if len(before) < FLOW_WINDOW:
        return []
    differences = cv2.absdiff(before, after)
    if np.count_nonzero((differences & background) > CHANGED_LEVELS) < MIN_CHANGED_PIXELS:
        return []
    corners = []
    for half in _halves(THUMBNAIL_WIDTH):
        found = cv2.goodFeaturesToTrack(
            before[:, half], MAX_CORNERS, CORNER_QUALITY, CORNER_SPACING, mask=background[:, half]
        )
        if found is None:
            return []
        corners.append(found[:, 0] + np.array([half.start, 0], np.float32))
    starts = np.concatenate(corners)
    ends, status, residuals = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        starts,
        starts.copy(),
        winSize=(FLOW_WINDOW, FLOW_WINDOW),
        maxLevel=FLOW_LEVELS,
        minEigThreshold=MIN_FLOW_TEXTURE,
    )
    flow, tracked, left = ends - starts, status.ravel() > 0, len(corners[0])
    # Noise makes corners too, and random flow. Real flow fits much better than standing still.
    unmoved = cv2.blur(differences.astype(np.float32), (FLOW_WINDOW, FLOW_WINDOW))
    columns, rows = starts.astype(int).T
    flow[residuals.ravel() >= RESIDUAL_SHARE * unmoved[rows, columns]] = 0
    return [flow[:left][tracked[:left]], flow[left:][tracked[left:]]]


def _expanding(flows: list[Array], outward: int) -> bool:
    """Whether both halves move, and on the whole away from the horizon, which no turn does."""
    for flow in flows:
        moving = np.count_nonzero(np.hypot(*flow.T) > OUTWARD_FLOW)
        if moving < max(MIN_CORNERS, MOVING_SHARE * len(flow)):
            return False
    away = outward * np.concatenate(flows)[:, 1]
    leaving, nearing = np.count_nonzero(away > OUTWARD_FLOW), np.count_nonzero(away < -OUTWARD_FLOW)
    return bool(
        leaving >= max(MOVING_SHARE * len(away), OUTWARD_TO_INWARD * nearing, 2 * MIN_CORNERS)
    )


def _sideways(rightward: Array) -> int:
    """1 if most points move right, -1 if most move left, and otherwise 0."""
    enough = max(MIN_CORNERS, SIDEWAYS_SHARE * len(rightward))
    right = np.count_nonzero(rightward > SIDEWAYS_FLOW) >= enough
    left = np.count_nonzero(rightward < -SIDEWAYS_FLOW) >= enough
    return int(right) - int(left)


def _approaching(before_m: Array | None, after_m: Array | None, background: Array) -> bool:
    """A sign test on the depths, which works on blank walls where there is no flow."""
    if before_m is None or after_m is None or before_m.shape != after_m.shape:
        return False
    kept = cv2.resize(background, before_m.shape[::-1], interpolation=cv2.INTER_NEAREST) > 0
    change = (after_m - before_m) / (DEPTH_CHANGE_M + DEPTH_CHANGE_SHARE * before_m)
    change[~kept] = np.nan
    for half in _halves(before_m.shape[1]):
        nearer, further = (
            np.count_nonzero(change[:, half] < -1),
            np.count_nonzero(change[:, half] > 1),
        )
        by_share = APPROACH_SHARE * np.count_nonzero(np.isfinite(change[:, half]))
        if nearer - further <= max(by_share, APPROACH_SIGMAS * (nearer + further) ** 0.5):
            return False
    return True
