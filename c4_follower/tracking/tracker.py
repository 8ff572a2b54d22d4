"""The tracker stage: detections start and confirm tracks, and depth alone can carry them on."""

import math
import random
from collections import deque
from dataclasses import dataclass
from itertools import count

import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_core.rows import TRACK
from c4_core.settings import Settings, setting
from c4_follower.motion import Motion, Odometer
from c4_follower.mount import MountSettings
from c4_follower.reid import descriptor
from c4_follower.tracking.association import associate
from c4_follower.tracking.measurements import Measurement, gather
from c4_follower.tracking.particles import ParticleFilter
from c4_follower.tracking.track import WEAK_SCORE, Track

MOST_TRACKS = 100
TENTATIVE_S = 0.35  # an unconfirmed track waits this long for its next detection
BODY_M = 0.35  # two people's centres are never closer than this
BESIDE_M = 0.7
DOUBT_FROM_M = 2.5  # nearer than this, a detector may have good reason to miss someone
CLUTTER_FRAMES = 6
LEARNING_S = 0.7
DORMANT_S, SAME_LOOKS = 8.0, 5.0  # a new track takes the id of an ended one that looks this close
# Without odometry, the robot's own motion looks like the people's.
AGILITY, AGILITY_WITHOUT_ODOMETRY = 0.9, 1.6


@dataclass
class TrackerSettings(Settings):
    confirm_evidence: float = setting(
        0.75, "A track is confirmed when its scores, each less 0.3, add up to this.", "", (0.1, 20)
    )
    coast_time: float = setting(1.5, "A track outlives its last sighting by this.", "s", (0.1, 5))
    doubt_time: float = setting(
        5.0,
        "A distant track that has never walked ends after this long with no detection.",
        "s",
        (0.5, 600),
    )


class Tracker:
    def __init__(self, settings: TrackerSettings, mount: MountSettings) -> None:
        self.settings, self.mount = settings, mount
        self._chance, self._ids, self._odometer = random.Random(0), count(1), Odometer()
        self._tracks: list[Track] = []
        self._dormant: deque[Track] = deque(maxlen=MOST_TRACKS)
        self._clutter: deque[list[tuple[float, float]]] = deque(maxlen=CLUTTER_FRAMES)
        self._stamp = -math.inf

    def update(
        self, stamp: float, detections: Array, hypotheses: Array | None, motion: Motion
    ) -> Array:
        """Take in one frame, and return the confirmed `TRACK` rows."""
        last_stamp, self._stamp = self._stamp, stamp
        elapsed = stamp - last_stamp
        if not 0 <= elapsed <= DORMANT_S:
            elapsed = 0.0
            for stale in self._tracks, self._dormant, self._clutter:
                stale.clear()
        robot = self._odometer.advance(motion.odom_from_base, elapsed)
        self._age(elapsed, AGILITY if motion.odom_from_base else AGILITY_WITHOUT_ODOMETRY)

        camera = robot @ self.mount.base_from_camera(motion.pan)
        measurements, looks = gather(detections, hypotheses, camera)
        clutter = np.array([place for frame in self._clutter for place in frame])
        unclaimed = dict(enumerate(measurements))
        for track, index in associate(
            self._tracks, measurements, looks, clutter, stamp, last_stamp
        ):
            track.correct(unclaimed.pop(index), looks[index], stamp)
        self._start(unclaimed, looks)
        self._remember(elapsed)
        for track in list(self._tracks):
            if not track.id and track.evidence >= self.settings.confirm_evidence:
                track.id = self._former_id(track) or next(self._ids)
        return self._report(motion.odom_from_base is not None)

    def _age(self, elapsed: float, agility: float) -> None:
        living = []
        for track in self._tracks:
            patience = self.settings.coast_time if track.id else TENTATIVE_S
            if track.walked or track.last.range_m < DOUBT_FROM_M:
                track.detected = self._stamp
            if self._stamp - track.detected > self.settings.doubt_time:
                continue
            if self._stamp - track.seen <= patience:
                track.filter.predict(elapsed, agility)
                living.append(track)
            elif track.id:
                self._dormant.append(track)
        self._tracks = living

    def _start(self, unclaimed: dict[int, Measurement], looks: Array) -> None:
        """What no track took starts one if it was detected, and is clutter if it was not."""
        stamp, clutter = self._stamp, []
        taken = [track.last.place[:2] for track in self._tracks if track.seen == stamp]
        for index, found in unclaimed.items():
            if any(math.dist(found.place[:2], place) < BODY_M for place in taken):
                continue
            if found.score <= WEAK_SCORE:
                clutter.append(found.place[:2])
            elif len(self._tracks) < MOST_TRACKS:
                cloud, look = ParticleFilter(found.place, self._chance), looks[index]
                track = Track(cloud, found, found, look, look, stamp, stamp)
                track.evidence = found.score - WEAK_SCORE
                self._tracks.append(track)
        self._clutter.append(clutter)

    def _remember(self, elapsed: float) -> None:
        """Mark who is overlapped, and learn the looks of the rest."""
        seen = [track for track in self._tracks if track.seen == self._stamp]
        seen.sort(key=lambda track: track.last.box[0])
        for track in seen:
            track.overlapped = False
        for index, a in enumerate(seen):
            for b in seen[index + 1 :]:
                (left, _, width, _), (other_left, _, other_width, _) = a.last.box, b.last.box
                if other_left > left + 1.3 * width:
                    break
                if math.dist(a.last.place[:2], b.last.place[:2]) < BESIDE_M:
                    a.overlapped = b.overlapped = True
                elif left + width - other_left > 0.15 * min(width, other_width):
                    (a if a.last.range_m > b.last.range_m else b).overlapped = True
        if clear := [track for track in seen if not track.overlapped]:
            memories, looks = np.array([(track.memory, track.looks) for track in clear]).swapaxes(
                0, 1
            )
            learnt = descriptor.blended(memories, looks, 1 - math.exp(-elapsed / LEARNING_S))
            for track, memory in zip(clear, learnt, strict=True):
                track.memory = memory

    def _former_id(self, new: Track) -> int:
        """The id of someone now out of sight who looks the same and could have got here, or 0."""

        def could_be(old: Track) -> bool:
            away_s, metres = (
                self._stamp - old.seen,
                math.dist(old.last.place[:2], new.last.place[:2]),
            )
            return 0 < away_s <= DORMANT_S and metres < 0.5 + 2 * old.last.sigma + 1.5 * away_s

        gone = [old for old in (*self._dormant, *self._tracks) if old.id and could_be(old)]
        if not gone:
            return 0
        unlike = descriptor.distances(np.array([old.memory for old in gone]), new.memory[None])[
            :, 0
        ]
        if unlike.min() > SAME_LOOKS:
            return 0
        old = gone[unlike.argmin()]
        (self._tracks if old in self._tracks else self._dormant).remove(old)
        return old.id

    def _report(self, has_odometry: bool) -> Array:
        base, report = self._odometer.pose.inverse(), []
        turn = Pose(yaw=base.yaw)
        for track in self._tracks:
            if track.id:
                x, y, vx, vy = track.filter.summary[:4].tolist()
                moving = base.point(x, y), turn.point(vx * has_odometry, vy * has_odometry)
                state = self._stamp - track.seen, track.overlapped, track.looks
                report.append((track.id, track.last.box, *moving, *state))
        return np.array(report, TRACK)
