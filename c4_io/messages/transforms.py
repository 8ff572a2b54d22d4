"""The latest transforms of `TFMessage`s. A bag has no `tf2_ros` to compose them."""

import math
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_io.messages.frames import frame_of
from c4_io.messages.synchronizer import stamp_ns

MOST_FRAMES = 2000


class Transforms:
    def __init__(self) -> None:
        self._links: dict[str, tuple[Any, bool]] = {}  # by child: the link, and whether it moves

    def add(self, message: Any, moving: bool) -> None:
        for link in message.transforms:
            child = link.child_frame_id.lstrip("/")
            if child in self._links or len(self._links) < MOST_FRAMES:
                self._links[child] = link, moving

    def between(self, base: str, frame: str) -> tuple[Array, float | None] | None:
        """The 4x4 `base_from_frame` and, if a link on the way moves, its stamp."""
        ups, downs = self._ancestry(base), self._ancestry(frame)
        shared = next((name for name in downs if name in ups), None)
        if shared is None or len(downs) == len(ups) == 1:
            return None
        legs = [[self._links[name] for name in way[: way.index(shared)]] for way in (ups, downs)]
        # Two odometries that share `odom` drift apart: the path between them is no mount.
        if any(moving for _, moving in legs[0]):
            return None
        shared_from_base, shared_from_frame = (_composed(leg) for leg in legs)
        stamps = [stamp_ns(link) / 1e9 for link, moving in legs[1] if moving]
        return np.linalg.solve(shared_from_base, shared_from_frame), max(stamps, default=None)

    def root_of(self, frame: str) -> str:
        return self._ancestry(frame)[-1]

    def _ancestry(self, frame: str) -> list[str]:
        names = [frame]
        while names[-1] in self._links:
            parent = frame_of(self._links[names[-1]][0])
            if parent in names:
                break
            names.append(parent)
        return names


def _composed(links: list[tuple[Any, bool]]) -> Array:
    """`links` run from a frame up to an ancestor."""
    result = np.eye(4)
    for link, _ in links:
        t, q = link.transform.translation, link.transform.rotation
        length = math.hypot(q.x, q.y, q.z, q.w)
        if not (0.9 < length < 1.1 and math.isfinite(t.x + t.y + t.z)):
            raise InputError(f"TF's transform of {link.child_frame_id} is not valid")
        cross = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]]) / length
        step = np.eye(4)
        step[:3, :3] += 2 * (q.w / length * cross + cross @ cross)
        step[:3, 3] = t.x, t.y, t.z
        result = step @ result
    return result
