"""The tracker stage: detections start and confirm tracks, and depth alone can carry them on."""

import math
import random
from collections import deque
from dataclasses import dataclass
from itertools import count

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Point, Pose
from c4_core.rows import TRACK
from c4_core.settings import Settings, setting
from c4_follower.mount import MountSettings
from c4_follower.reid.descriptor import blend, distances
from c4_follower.robot_pose import Odometer, RobotPose
from c4_follower.tracking.association import associate
from c4_follower.tracking.measurements import Measurement, any_within, measure
from c4_follower.tracking.overlap import mark_overlaps
from c4_follower.tracking.track import WEAK_SCORE, Track, noise_radius_m

MAX_TRACKS = 100
TENTATIVE_S = 0.35  # an unconfirmed track waits this long for its next detection
MIN_SEPARATION_M = 0.35  # two people's centres are never closer than this
CROPPED_RANGE_M = 2.5  # nearer than this, the image crops a person, and the detector may miss them
CLUTTER_FRAMES = 6
DESCRIPTOR_SMOOTHING_S = 0.7
MIN_UNSEEN_S = 1e-6  # so that a missed track never reads as seen, even when a stamp repeats
# How far velocity drifts in a second, in m/s. Without odometry, the robot's own motion adds to it.
PROCESS_NOISE, PROCESS_NOISE_WITHOUT_ODOMETRY = 0.9, 1.6
# A new track takes the id of one that was last seen within this time, whose descriptor is within
# this distance, and that could have got there at this speed, in m/s.
REID_MEMORY_S, REID_MAX_DISTANCE, REID_MAX_SPEED = 8.0, 5.0, 1.5


@dataclass
class TrackerSettings(Settings):
    """When a track is confirmed, and when it ends."""

    confirm_evidence: float = setting(
        0.75,
        "A track is confirmed when the sum of max(score - 0.3, 0) reaches this.",
        "",
        (0.1, 20),
    )
    coast_time: float = setting(1.5, "A track outlives its last sighting by this.", "s", (0.1, 5))
    doubt_time: float = setting(
        5.0,
        "A distant track that has never walked ends after this long with no detection.",
        "s",
        (0.5, 600),
    )


class Tracker:
    """Tracks everyone in view, in a frame that is fixed to the ground."""

    def __init__(self, settings: TrackerSettings, mount: MountSettings) -> None:
        self.settings, self.mount = settings, mount
        self._rng = random.Random(0)
        self._ids = count(1)
        self._odometer = Odometer()
        self._tracks: list[Track] = []
        self._ended: deque[Track] = deque(maxlen=MAX_TRACKS)  # whose people may yet come back
        self._clutter: deque[list[Point]] = deque(maxlen=CLUTTER_FRAMES)  # a list for each frame
        self._stamp = -math.inf

    def update(
        self, stamp: float, detections: Array, hypotheses: Array, robot_pose: RobotPose
    ) -> Array:
        """Takes in one frame, and returns the confirmed `TRACK` rows.

        A row's `unseen_s` is 0 if this frame saw the person, and positive if it did not.
        """
        elapsed_s = stamp - self._stamp
        self._stamp = stamp
        if not 0 <= elapsed_s <= REID_MEMORY_S:  # the clock jumped, so nothing known still holds
            elapsed_s = 0.0
            self._tracks.clear()
            self._ended.clear()
            self._clutter.clear()
        has_odometry = robot_pose.odom_from_base is not None
        fixed_from_base = self._odometer.advance(robot_pose.odom_from_base, elapsed_s)
        self._predict(elapsed_s, PROCESS_NOISE if has_odometry else PROCESS_NOISE_WITHOUT_ODOMETRY)

        fixed_from_camera = fixed_from_base @ self.mount.base_from_camera(robot_pose.pan)
        measurements, descriptors = measure(detections, hypotheses, fixed_from_camera)
        clutter = np.array([position for frame in self._clutter for position in frame])
        unmatched = dict(enumerate(measurements))
        for track, index in associate(self._tracks, measurements, descriptors, clutter, stamp):
            track.correct(unmatched.pop(index), descriptors[index], stamp)
        self._start_tracks(unmatched, descriptors)

        visible = [track for track in self._tracks if track.visible]
        mark_overlaps(visible)
        _learn_descriptors([track for track in visible if not track.overlapped], elapsed_s)
        for track in list(self._tracks):
            if not track.confirmed and track.evidence >= self.settings.confirm_evidence:
                self._confirm(track)
        return self._to_rows(has_odometry)

    def _predict(self, elapsed_s: float, process_noise: float) -> None:
        """Moves each track on to this frame, and ends those that have waited too long."""
        alive = []
        for track in self._tracks:
            track.frames_since_seen += 1
            if track.has_walked or track.last.range_m < CROPPED_RANGE_M:
                track.last_verified = self._stamp
            if self._stamp - track.last_verified > self.settings.doubt_time:
                continue
            max_unseen_s = self.settings.coast_time if track.confirmed else TENTATIVE_S
            if self._stamp - track.last_seen <= max_unseen_s:
                track.filter.predict(elapsed_s, process_noise)
                alive.append(track)
            elif track.confirmed:
                self._ended.append(track)
        self._tracks = alive

    def _start_tracks(self, unmatched: dict[int, Measurement], descriptors: Array) -> None:
        """Starts a track from each unmatched detection that is strong. The rest are clutter."""
        occupied = [track.last.position for track in self._tracks if track.visible]
        clutter = []
        for index, measurement in unmatched.items():
            if any_within(occupied, measurement.position, MIN_SEPARATION_M):
                continue
            if not measurement.detected or measurement.score <= WEAK_SCORE:
                clutter.append(measurement.position)
            elif len(self._tracks) < MAX_TRACKS:
                self._tracks.append(Track(measurement, descriptors[index], self._stamp, self._rng))
        self._clutter.append(clutter)

    def _confirm(self, track: Track) -> None:
        """Gives a track a new id, or that of the earlier track which it replaces."""
        earlier = self._reidentify(track)
        if earlier is None:
            track.confirm(next(self._ids))
            return
        track.confirm(earlier.id)
        if earlier in self._tracks:
            self._tracks.remove(earlier)
        else:
            self._ended.remove(earlier)

    def _reidentify(self, new: Track) -> Track | None:
        """The track, now out of sight, that looks most like `new` and could be the same person."""
        candidates = [old for old in (*self._ended, *self._tracks) if self._could_become(old, new)]
        if not candidates:
            return None
        remembered = np.array([old.mean_descriptor for old in candidates])
        to_new = distances(remembered, new.mean_descriptor[None])[:, 0]
        return candidates[to_new.argmin()] if to_new.min() <= REID_MAX_DISTANCE else None

    def _could_become(self, old: Track, new: Track) -> bool:
        """Whether `old` went out of sight lately, and near enough to have walked to `new`."""
        unseen_s = self._stamp - old.last_seen
        if not old.confirmed or old.visible or unseen_s > REID_MEMORY_S:
            return False
        reach_m = noise_radius_m(old.last) + REID_MAX_SPEED * unseen_s
        return math.dist(old.last.position, new.last.position) < reach_m

    def _to_rows(self, has_odometry: bool) -> Array:
        """The confirmed tracks as `TRACK` rows, in the base frame."""
        base_from_fixed = self._odometer.pose.inverse()
        rotation = Pose(yaw=base_from_fixed.yaw)
        rows = []
        for track in self._tracks:
            if not track.confirmed:
                continue
            estimate = track.filter.estimate
            position = base_from_fixed.point(estimate.x, estimate.y)
            velocity = rotation.point(estimate.vx, estimate.vy) if has_odometry else (0.0, 0.0)
            unseen_s = 0.0 if track.visible else max(self._stamp - track.last_seen, MIN_UNSEEN_S)
            box, overlapped = track.last.box, track.overlapped
            rows.append((track.id, box, position, velocity, unseen_s, overlapped, track.descriptor))
        return np.array(rows, TRACK)


def _learn_descriptors(tracks: list[Track], elapsed_s: float) -> None:
    """Moves each track's mean descriptor toward its latest one."""
    if not tracks:
        return
    means = np.array([track.mean_descriptor for track in tracks])
    latest = np.array([track.descriptor for track in tracks])
    gain = 1 - math.exp(-elapsed_s / DESCRIPTOR_SMOOTHING_S)
    for track, mean in zip(tracks, blend(means, latest, gain), strict=True):
        track.mean_descriptor = mean
