"""Re-identifies the target by their appearance, so that no one else is ever taken for them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_follower.reid.descriptor import blend, distances

GRACE_S = 0.3  # out of sight or mismatched for longer than this, the target must be re-identified

# The galleries. Every distance between descriptors is squared, and in sigmas.
GALLERY_SIZE, STRANGER_GALLERY_SIZE = 16, 48
LEARN_PERIOD_S = 0.2
MIN_LEARNT_FEATURES = 8  # two bands: with less, a descriptor cannot be compared
NEW_VIEW_DISTANCE = 1.0  # a descriptor this far from all of the gallery is kept as another view
VIEW_GAIN = 0.1  # and a nearer one moves its nearest view by this share
# The variance is a running mean of the distance from each new descriptor to the gallery.
INITIAL_VARIANCE, VARIANCE_GAIN, MAX_VARIANCE_SAMPLE = 1.0, 0.1, 3

# An appearance cost is a descriptor's distance to the gallery. The greatest at which a track...
MAX_COST_KEEP = 12.0  # ...stays the target
MAX_COST_NEAR = 6.0  # ...is verified, survives a jump, or is reacquired near where it was expected
MAX_COST_FAR = 4.0  # ...is reacquired anywhere else
JUMP_M = 0.25  # from where the target was expected
# An id switch is also assumed once a track's distance to the target passes this ratio to its
# distance to strangers, plus this margin.
STRANGER_RATIO, STRANGER_MARGIN = 2, 1

# Reacquiring. A track is near if the target went missing lately, and it is within a growing radius.
NEAR_FOR_S, NEAR_M, NEAR_M_PER_S = 3, 0.5, 0.4
REACH_M, MAX_WALKING_SPEED = 0.8, 1.8  # it is never further off than this, and a walk in m/s
RATIO_TEST = 0.6  # its distance to the target must be under this share of the next best match's
# The steadier the target's appearance has been, the less a new or a far track may differ from it.
NEW_TRACK_COST, NEW_TRACK_VARIANCES = 1.5, 4
CONFIRM_NEAR_S, CONFIRM_FAR_S, CONFIRM_FRAMES = 0.15, 0.45, 3  # how long it must go on matching


class _Streak(NamedTuple):
    """For how long a track has matched the missing target without a break."""

    duration_s: float
    frames: int


class Identity:
    """Decides in each frame which track is the target, and learns what they look like.

    An unbroken, lone track is the target whatever it looks like, since people turn round and light
    changes. After any overlap or gap, its appearance must be verified before more is learnt.
    """

    def __init__(self, track: Array) -> None:
        """Starts from one `TRACK` row."""
        self.track_id = int(track["id"])
        self.missing_s = 0.0
        self.id_switched = False  # the track has slipped onto someone else
        self._gallery = track["appearance"][None].copy()  # views of the target, oldest match first
        shape = STRANGER_GALLERY_SIZE, self._gallery.shape[1]
        self._strangers = np.full(shape, np.nan, np.float32)  # descriptors with no band seen yet
        self._verified = True
        self._variance = INITIAL_VARIANCE
        self._since_learning_s = math.inf
        self._streaks: dict[int, _Streak] = {}  # by track id

    def find(
        self, visible: Array, last: Sequence[float], expected: Sequence[float], elapsed_s: float
    ) -> int | None:
        """The index of the target among this frame's `visible` tracks, if they are there.

        `last` and `expected` are where they were last seen and where they would be by now.
        """
        self._since_learning_s += elapsed_s
        ids = visible["id"].tolist()
        row = None
        if self.track_id in ids and self.missing_s <= GRACE_S:
            row = ids.index(self.track_id)
        if row is None or visible["overlapped"][row] or self.missing_s > 0:
            self._verified = False
        if not ids:
            self._streaks = {}
        elif not self._verified:
            row = self._verify(visible, row, last, expected, elapsed_s)
        if row is None:
            self.missing_s += elapsed_s
            return None

        self.track_id, self.missing_s, self.id_switched = ids[row], 0.0, False
        self._streaks = {}
        learning_due = self._since_learning_s >= LEARN_PERIOD_S
        if len(ids) > 1 and (learning_due or not self._verified):
            self._learn_strangers(visible, row)
        if learning_due and self._verified:
            self._learn_target(visible["appearance"][row])
        return row

    def _verify(
        self,
        visible: Array,
        row: int | None,
        last: Sequence[float],
        expected: Sequence[float],
        elapsed_s: float,
    ) -> int | None:
        """Checks the target's own track, at `row`, by appearance. Failing that, seeks another."""
        to_target = _distances_to(self._gallery, visible).tolist()
        to_strangers = _distances_to(self._strangers, visible).tolist()
        if row is not None:
            jumped = math.dist(visible["position"][row], expected) > JUMP_M
            limit = MAX_COST_NEAR if jumped else MAX_COST_KEEP
            limit = min(limit, STRANGER_RATIO * to_strangers[row] + STRANGER_MARGIN)
            # Too little may show to compare; motion alone then holds an unbroken track.
            if math.isfinite(to_target[row]) and to_target[row] > limit:
                row, self.id_switched = None, True
        if row is None:
            row = self._reacquire(visible, to_target, to_strangers, last, expected, elapsed_s)
        if row is not None and to_target[row] < MAX_COST_NEAR and not visible["overlapped"][row]:
            self._verified = True
        return row

    def _reacquire(
        self,
        visible: Array,
        to_target: list[float],
        to_strangers: list[float],
        last: Sequence[float],
        expected: Sequence[float],
        elapsed_s: float,
    ) -> int | None:
        """The one track whose appearance and motion have fitted the target for several frames."""
        ids = visible["id"].tolist()
        near_m = NEAR_M + NEAR_M_PER_S * self.missing_s
        reach_m = REACH_M + MAX_WALKING_SPEED * self.missing_s
        streaks, proven = {}, None
        for row, position in enumerate(visible["position"].tolist()):
            from_last_m = math.dist(position, last)
            off_course_m = min(math.dist(position, expected), from_last_m)
            near = self.missing_s < NEAR_FOR_S and off_course_m < near_m
            next_best = min([to_strangers[row], *to_target[:row], *to_target[row + 1 :]])
            limit = min(MAX_COST_NEAR if near else MAX_COST_FAR, RATIO_TEST * next_best)
            if ids[row] != self.track_id or not near:
                limit = min(limit, NEW_TRACK_COST + NEW_TRACK_VARIANCES * self._variance)
            if not (to_target[row] < limit and from_last_m < reach_m):
                continue
            streak = _Streak(0.0, 1)
            if ids[row] in self._streaks:
                previous = self._streaks[ids[row]]
                streak = _Streak(previous.duration_s + elapsed_s, previous.frames + 1)
            streaks[ids[row]] = streak
            needed_s = CONFIRM_NEAR_S if near else CONFIRM_FAR_S
            if streak.duration_s >= needed_s and streak.frames >= CONFIRM_FRAMES:
                proven = row
        self._streaks = streaks
        return proven

    def _learn_strangers(self, visible: Array, target_row: int) -> None:
        """Remembers everyone else in sight, unless they look more like the target than it does."""
        to_target = _distances_to(self._gallery, visible)
        others = (to_target > to_target[target_row]) & (to_target < math.inf)
        slots = visible["id"][others] % STRANGER_GALLERY_SIZE
        self._strangers[slots] = visible["appearance"][others]

    def _learn_target(self, descriptor: Array) -> None:
        """Adds a descriptor to the gallery, as a new view or blended into its nearest."""
        self._since_learning_s = 0.0
        if np.isfinite(descriptor).sum() < MIN_LEARNT_FEATURES:
            return
        to_views = distances(self._gallery, descriptor[None])[:, 0]
        nearest = int(to_views.argmin())
        distance = float(to_views[nearest])
        self._variance += VARIANCE_GAIN * (min(distance, MAX_VARIANCE_SAMPLE) - self._variance)
        if distance < NEW_VIEW_DISTANCE:
            descriptor = blend(self._gallery[nearest], descriptor, VIEW_GAIN)
            self._gallery = np.delete(self._gallery, nearest, axis=0)
        # The view that has gone longest without a match makes room.
        self._gallery = np.vstack([self._gallery[-(GALLERY_SIZE - 1) :], descriptor])


def _distances_to(gallery: Array, tracks: Array) -> Array:
    """The distance from each track's descriptor to the nearest in `gallery`."""
    return distances(tracks["appearance"], gallery).min(axis=1)
