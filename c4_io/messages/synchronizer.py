"""Matching messages from several topics by their stamps."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from c4_core.errors import InputError

KEPT = 16  # half a second at 30 Hz, by which one topic may lag another
PATIENCE = 6  # unmatched messages of every role, after which the stamps are blamed
OVERTAKEN_NS = 500_000_000  # a stamp further back than this means that the clock restarted


def stamp_ns(message: Any) -> int:
    stamp = message.header.stamp
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


class Synchronizer:
    """Collects one message of each role. The first role's stamp stands for the set."""

    def __init__(self, roles: Iterable[str], tolerance_s: float = 0.0) -> None:
        self._waiting: dict[str, deque[tuple[int, Any]]] = {
            role: deque(maxlen=KEPT) for role in roles
        }
        self._tolerance_ns = tolerance_s * 1e9
        self._last_ns: int | None = None
        self._news = False

    def add(self, role: str, message: Any) -> None:
        self._waiting[role].append((stamp_ns(message), message))
        self._news = True

    @property
    def complete(self) -> bool:
        """Something has come since the last `take`, and no role is without a message."""
        return self._news and all(self._waiting.values())

    def take(self) -> dict[str, Any] | None:
        """The newest complete set, if there is one. What arrived before it is dropped."""
        if not self.complete:
            return None
        self._news = False
        for stamp, _ in reversed(next(iter(self._waiting.values()))):
            nearest = {
                role: min((abs(other - stamp), index) for index, (other, _) in enumerate(queue))
                for role, queue in self._waiting.items()
            }
            if all(gap <= self._tolerance_ns for gap, _ in nearest.values()):
                taken = {role: self._pop(role, index) for role, (_, index) in nearest.items()}
                if self._last_ns is not None and 0 <= self._last_ns - stamp < OVERTAKEN_NS:
                    raise InputError(f"the stamps of {next(iter(taken))} do not advance")
                self._last_ns = stamp
                return taken
        # Until the stamps' spans overlap, one topic may merely lag.
        queues = self._waiting.values()
        overlap = max(queue[0][0] for queue in queues) < min(queue[-1][0] for queue in queues)
        if all(len(queue) >= (PATIENCE if overlap else KEPT) for queue in queues):
            raise InputError(
                f"the stamps of {' and '.join(self._waiting)} never agree "
                f"within {self._tolerance_ns / 1e9:g} s (see sync_tolerance)"
            )
        return None

    def _pop(self, role: str, index: int) -> Any:
        return [self._waiting[role].popleft() for _ in range(index + 1)][-1][1]
