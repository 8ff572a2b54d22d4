"""Whether the camera itself is moving, from optical flow and from the change in depth.

This is no visual odometry. It gives a yes or a no, and it says yes only when both halves of the
view agree, since a passer-by or a door moves only a part of it.
"""

from dataclasses import dataclass
from enum import IntFlag

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_stereo.frame import Frame
from c4_stereo.ground import Ground

INTERVAL_S = 0.19  # between the two frames that are compared, at least
LONGEST_INTERVAL_S = 0.6
THUMBNAIL_WIDTH, DEPTH_WIDTH = 160, 40
BOX_MARGIN = 0.4  # of a person's width, masked on every side for their limbs and shadow

# If fewer than this share of a half's pixels changed by this much, flow is not worth measuring.
CHANGED_SHARE, CHANGED_GREY_LEVELS = 0.005, 6
CORNERS_PER_HALF, CORNER_QUALITY, CORNER_SPACING = 24, 0.02, 7
FLOW_WINDOW, FLOW_LEVELS = 9, 3
MIN_FLOW_TEXTURE = 1e-4  # OpenCV's least eigenvalue
# Flow, in thumbnail pixels. Driving forward moves points away from the horizon.
OUTWARD_FLOW, SIDEWAYS_FLOW, HORIZON_BAND = 0.4, 1.0, 12
MIN_CORNERS, OUTWARD_SHARE, SIDEWAYS_SHARE = 4, 0.3, 0.6
OUTWARD_TO_INWARD = 2.5

# A depth sample has moved if it changed by this, plus this share of its depth.
DEPTH_CHANGE_M, DEPTH_CHANGE_SHARE = 0.03, 0.004
FURTHEST_DEPTH_M = 20.0
# More samples must come nearer than recede: by this share of all, and by this many times the
# difference that noise alone would give.
APPROACH_SHARE, APPROACH_SIGMAS = 0.05, 3.5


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
    """Compares thumbnails of frames that are about `INTERVAL_S` apart."""

    def __init__(self) -> None:
        self._keyframe: _Keyframe | None = None

    def reset(self) -> None:
        self._keyframe = None

    def update(
        self, frame: Frame, time_s: float, ground: Ground | None, people: Array
    ) -> ViewMotion:
        """Measure if it is time to. `people` are (N, 4) boxes to leave out."""
        before = self._keyframe
        if before and 0 <= time_s - before.time_s < INTERVAL_S:
            return ViewMotion.NOT_MEASURED
        self._keyframe = after = _keyframe(frame, time_s, people)
        if not (before and 0 < time_s - before.time_s < LONGEST_INTERVAL_S):
            return ViewMotion.NOT_MEASURED
        if before.grey.shape != after.grey.shape:
            return ViewMotion.NOT_MEASURED

        background = before.background & after.background
        motion = ViewMotion.MEASURED | _flow(before, after, background, _horizon(frame, ground))
        if _approaching(before.depth_m, after.depth_m, background):
            motion |= ViewMotion.APPROACHING
        return motion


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
        depth_m = samples.astype(np.float32) * (0.001 if samples.dtype == np.uint16 else 1)
        depth_m[~((depth_m > 0) & (depth_m < FURTHEST_DEPTH_M))] = np.nan
    return _Keyframe(time_s, grey, depth_m, background)


def _horizon(frame: Frame, ground: Ground | None) -> float:
    """The horizon's row in the thumbnail."""
    _, focal, centre = frame.camera.matrix[1].tolist()
    row = centre - focal * float(np.tan(ground.pitch)) if ground else centre
    return float(row * THUMBNAIL_WIDTH / frame.camera.width)


def _halves(width: int) -> tuple[slice, slice]:
    return slice(0, width // 2), slice(width // 2, width)


def _flow(before: _Keyframe, after: _Keyframe, background: Array, horizon: float) -> ViewMotion:
    """Track corners of the background with Lucas and Kanade's method, and classify their flow."""
    # Matching the brightness keeps a change of exposure from looking like flow.
    gain = (cv2.mean(before.grey, background)[0] + 1) / (cv2.mean(after.grey, background)[0] + 1)
    later = cv2.convertScaleAbs(after.grey, alpha=gain)
    changed = (cv2.absdiff(before.grey, later) & background) > CHANGED_GREY_LEVELS
    halves = _halves(THUMBNAIL_WIDTH)
    if any(np.count_nonzero(changed[:, h]) < CHANGED_SHARE * changed[:, h].size for h in halves):
        return ViewMotion.MEASURED

    corners = []
    for half in halves:
        found = cv2.goodFeaturesToTrack(
            before.grey[:, half], CORNERS_PER_HALF, CORNER_QUALITY, CORNER_SPACING,
            mask=background[:, half],
        )  # fmt: skip
        if found is None:
            return ViewMotion.MEASURED
        corners.append(found[:, 0] + np.array([half.start, 0], np.float32))
    starts = np.concatenate(corners)
    ends, status, _ = cv2.calcOpticalFlowPyrLK(
        before.grey, later, starts, starts.copy(), winSize=(FLOW_WINDOW, FLOW_WINDOW),
        maxLevel=FLOW_LEVELS, minEigThreshold=MIN_FLOW_TEXTURE,
    )  # fmt: skip

    expanding, sideways = [], []
    flows, tracked = ends - starts, status.ravel() > 0
    for half in halves:
        kept = tracked & (starts[:, 0] >= half.start) & (starts[:, 0] < half.stop)
        expanding.append(_expanding(flows[kept, 1], starts[kept, 1] - horizon))
        sideways.append(_sideways(flows[kept, 0]))
    motion = ViewMotion.EXPANDING if all(expanding) else ViewMotion.MEASURED
    return motion | ViewMotion.TURNING if abs(sum(sideways)) == len(halves) else motion


def _expanding(downward: Array, below_horizon: Array) -> bool:
    """Whether points move away from the horizon. A turn does that in only one half of the view."""
    clear = np.abs(below_horizon) > HORIZON_BAND
    flows = downward[clear] * np.sign(below_horizon[clear])
    outward, inward = (
        np.count_nonzero(flows > OUTWARD_FLOW),
        np.count_nonzero(flows < -OUTWARD_FLOW),
    )
    enough = max(MIN_CORNERS, OUTWARD_SHARE * len(flows), OUTWARD_TO_INWARD * inward)
    return bool(outward >= enough)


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
