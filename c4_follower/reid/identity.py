"""Knowing the target by their looks, so that no one else is ever taken for them."""

import math
from collections.abc import Sequence

import numpy as np

from c4_core.arrays import Array
from c4_follower.reid import descriptor

VIEWS, STRANGERS = 16, 48
NEW_VIEW = 1.0  # looks further than this from every view are kept as another
LEARN_EVERY_S = 0.2
# The furthest that looks may be from the target's views: to stay on a track, to take one back
# where they were expected, and to take one back anywhere else.
KEEP, RETAKE_NEAR, RETAKE_FAR = 12.0, 6.0, 4.0
JUMP_M = 0.25
CLOSER_THAN_OTHERS = 0.6
GRACE_S = 0.3  # out of sight or mismatched for longer than this, the target must be proven anew
PROOF_NEAR_S, PROOF_FAR_S, PROOF_FRAMES = 0.15, 0.45, 3
FASTEST_WALK = 1.8


class Identity:
    """An unbroken, lone track is the target whatever it looks like, since people turn round and
    light changes. After any overlap or gap, looks must agree before anything more is learnt."""

    def __init__(self, track: Array) -> None:
        """Start from one `TRACK` row."""
        self.track_id = int(track["id"])
        self.missing_s = 0.0
        self.refuted = False  # the track has slipped onto someone else
        self._views = track["appearance"][None].copy()
        self._strangers = np.full((STRANGERS, self._views.shape[1]), np.nan, np.float32)
        self._suspect, self._restlessness = False, 1.0
        self._since_learning_s = math.inf
        self._proof: dict[int, tuple[float, int]] = {}

    def find(
        self, seen: Array, last: Sequence[float], expected: Sequence[float], seconds: float
    ) -> int | None:
        """Which of this frame's `seen` tracks is the target, if any.

        `last` and `expected` are where they were last seen and where they would be by now.
        """
        self._since_learning_s += seconds
        ids = seen["id"].tolist()
        row = (
            ids.index(self.track_id) if self.track_id in ids and self.missing_s <= GRACE_S else None
        )
        self._suspect |= row is None or bool(seen["overlapped"][row]) or self.missing_s > 0
        if self._suspect and len(seen):
            like = descriptor.distances(seen["appearance"], self._views).min(axis=1).tolist()
            unlike = descriptor.distances(seen["appearance"], self._strangers).min(axis=1).tolist()
            # Too little may show to compare; motion alone then holds an unbroken track.
            if row is not None:
                jumped = math.dist(seen["position"][row], expected) > JUMP_M
                if min(RETAKE_NEAR if jumped else KEEP, 2 * unlike[row] + 1) < like[row] < math.inf:
                    row, self.refuted = None, True
            if row is None:
                row = self._retake(seen, like, unlike, last, expected, seconds)
            if row is not None and like[row] < RETAKE_NEAR and not seen["overlapped"][row]:
                self._suspect = False
        if row is None:
            self.missing_s += seconds
            self._proof = self._proof if len(seen) else {}
            return None
        self.track_id, self.missing_s, self._proof, self.refuted = ids[row], 0.0, {}, False
        due = self._since_learning_s >= LEARN_EVERY_S
        if len(ids) > 1 and (due or self._suspect):
            self._learn_strangers(seen, row)
        if due and not self._suspect:
            self._learn(seen["appearance"][row])
        return row

    def _retake(
        self,
        seen: Array,
        like: list[float],
        unlike: list[float],
        last: Sequence[float],
        expected: Sequence[float],
        seconds: float,
    ) -> int | None:
        """Looks and motion must agree for several frames, and for one person only."""
        proof, proven = {}, None
        for row, (track_id, place) in enumerate(
            zip(seen["id"].tolist(), seen["position"].tolist(), strict=True)
        ):
            off_course = min(math.dist(place, expected), math.dist(place, last))
            near = self.missing_s < 3 and off_course < 0.5 + 0.4 * self.missing_s
            rival = min(unlike[row], *like[:row], *like[row + 1 :], math.inf)
            limit = min(RETAKE_NEAR if near else RETAKE_FAR, CLOSER_THAN_OTHERS * rival)
            if track_id != self.track_id or not near:
                # The steadier the target's looks have been, the less a newcomer may differ.
                limit = min(limit, 1.5 + 4 * self._restlessness)
            if like[row] < limit and math.dist(place, last) < 0.8 + FASTEST_WALK * self.missing_s:
                so_far_s, frames = self._proof.get(track_id, (-seconds, 0))
                proof[track_id] = so_far_s, frames = so_far_s + seconds, frames + 1
                if so_far_s >= (PROOF_NEAR_S if near else PROOF_FAR_S) and frames >= PROOF_FRAMES:
                    proven = row
        self._proof = proof
        return proven

    def _learn_strangers(self, seen: Array, row: int) -> None:
        """Whoever is in sight with the target is not the target, unless they look more like it."""
        like = descriptor.distances(seen["appearance"], self._views).min(axis=1)
        others = (like > like[row]) & (like < math.inf)
        self._strangers[seen["id"][others] % STRANGERS] = seen["appearance"][others]

    def _learn(self, looks: Array) -> None:
        self._since_learning_s = 0.0
        if np.isfinite(looks).sum() < 8:
            return
        unlike = descriptor.distances(self._views, looks[None])[:, 0]
        nearest = int(unlike.argmin())
        self._restlessness += 0.1 * (min(float(unlike[nearest]), 3) - self._restlessness)
        if unlike[nearest] < NEW_VIEW:
            looks = descriptor.blended(self._views[nearest], looks, 0.1)
            self._views = np.delete(self._views, nearest, axis=0)
        # The view that has gone longest without a match makes room.
        self._views = np.vstack([self._views[1 - VIEWS :], looks])
