"""A TF tree built from `TFMessage`s, since a bag has no `tf2_ros` to compose them."""

import math
from typing import Any, NamedTuple

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_io.messages.frames import frame_of
from c4_io.messages.synchronizer import stamp_ns

MOST_FRAMES = 2000  # bounds the memory when a publisher keeps inventing frames
_MIN_QUATERNION_NORM, _MAX_QUATERNION_NORM = 0.9, 1.1


class _Link(NamedTuple):
    """The transform from a frame to its parent."""

    message: Any  # a `TransformStamped`
    moving: bool  # it came on /tf, not on /tf_static


class Transforms:
    """Keeps the latest transform of each frame, and composes them."""

    def __init__(self) -> None:
        self._links: dict[str, _Link] = {}  # by child frame

    def add(self, message: Any, moving: bool) -> None:
        """Store the transforms of a `TFMessage`. `moving` is false for those of /tf_static."""
        for transform in message.transforms:
            child = transform.child_frame_id.lstrip("/")
            if child in self._links or len(self._links) < MOST_FRAMES:
                self._links[child] = _Link(transform, moving)

    def between(self, base: str, frame: str) -> tuple[Array, float | None] | None:
        """Return the 4x4 `base_from_frame` and, if a link on the way moves, its stamp in seconds.

        The result is None if TF does not mount `frame` on `base`.
        """
        base_chain, frame_chain = self._chain_to_root(base), self._chain_to_root(frame)
        ancestor = next((name for name in frame_chain if name in base_chain), None)
        if ancestor is None or len(frame_chain) == len(base_chain) == 1:
            return None
        base_links = [self._links[name] for name in base_chain[: base_chain.index(ancestor)]]
        frame_links = [self._links[name] for name in frame_chain[: frame_chain.index(ancestor)]]
        # Two odometries that share `odom` drift apart, so the path between them is not a mount.
        if any(link.moving for link in base_links):
            return None
        base_from_frame = np.linalg.solve(_compose(base_links), _compose(frame_links))
        stamps_s = [stamp_ns(link.message) / 1e9 for link in frame_links if link.moving]
        return base_from_frame, max(stamps_s, default=None)

    def root_of(self, frame: str) -> str:
        """Return the frame at the top of the tree that holds `frame`."""
        return self._chain_to_root(frame)[-1]

    def _chain_to_root(self, frame: str) -> list[str]:
        """List a frame and its ancestors. A loop in the tree ends the list."""
        chain = [frame]
        while chain[-1] in self._links:
            parent = frame_of(self._links[chain[-1]].message)
            if parent in chain:
                break
            chain.append(parent)
        return chain


def _compose(links: list[_Link]) -> Array:
    """Return the 4x4 `ancestor_from_frame` of links that run from a frame up to an ancestor."""
    ancestor_from_frame = np.eye(4)
    for link in links:
        t, q = link.message.transform.translation, link.message.transform.rotation
        norm = math.hypot(q.x, q.y, q.z, q.w)
        is_rotation = _MIN_QUATERNION_NORM < norm < _MAX_QUATERNION_NORM
        if not (is_rotation and math.isfinite(t.x + t.y + t.z)):
            raise InputError(f"TF's transform of {link.message.child_frame_id} is not valid")
        # A unit quaternion's matrix is I + 2 (w S + S S), with S the skew matrix of x, y and z.
        skew = np.array([[0, -q.z, q.y], [q.z, 0, -q.x], [-q.y, q.x, 0]]) / norm
        parent_from_child = np.eye(4)
        parent_from_child[:3, :3] += 2 * (q.w / norm * skew + skew @ skew)
        parent_from_child[:3, 3] = t.x, t.y, t.z
        ancestor_from_frame = parent_from_child @ ancestor_from_frame
    return ancestor_from_frame
