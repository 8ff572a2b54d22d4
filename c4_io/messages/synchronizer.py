"""Matches messages from several topics by their stamps."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from c4_core.errors import InputError

QUEUE_SIZE = 16  # half a second at 30 Hz, by which one topic may lag another
MAX_UNMATCHED = 6  # messages of every role over the same period, after which the stamps are wrong
CLOCK_RESTART_NS = 500_000_000  # a stamp further back than this means that the clock restarted


def stamp_ns(message: Any) -> int:
    """Return the stamp of a message's header, in nanoseconds."""
    stamp = message.header.stamp
    return int(stamp.sec) * 10**9 + int(stamp.nanosec)


class Synchronizer:
    """Collects sets of one message of each role. The first role's stamp stands for the set."""

    def __init__(self, roles: Iterable[str], tolerance_s: float = 0.0) -> None:
        # The stamps and messages of each role, in order of arrival.
        self._queues: dict[str, deque[tuple[int, Any]]] = {
            role: deque(maxlen=QUEUE_SIZE) for role in roles
        }
        self._tolerance_ns = tolerance_s * 1e9
        self._last_taken_ns: int | None = None
        self._has_new_message = False

    def add(self, role: str, message: Any) -> None:
        self._queues[role].append((stamp_ns(message), message))
        self._has_new_message = True

    @property
    def complete(self) -> bool:
        """Whether a message has come since the last `take`, and every role has one."""
        return self._has_new_message and all(self._queues.values())

    def take(self) -> dict[str, Any] | None:
        """Return the newest matching set, if there is one, and drop what arrived before it.

        Raises `InputError` if the stamps do not advance, or never match.
        """
        if not self.complete:
            return None
        self._has_new_message = False
        first_role = next(iter(self._queues))
        for stamp, _ in reversed(self._queues[first_role]):
            nearest = {
                role: min((abs(other - stamp), index) for index, (other, _) in enumerate(queue))
                for role, queue in self._queues.items()
            }
            if all(gap_ns <= self._tolerance_ns for gap_ns, _ in nearest.values()):
                matched = {role: self._pop(role, index) for role, (_, index) in nearest.items()}
                last = self._last_taken_ns
                if last is not None and 0 <= last - stamp < CLOCK_RESTART_NS:
                    raise InputError(f"the stamps of {first_role} do not advance")
                self._last_taken_ns = stamp
                return matched
        self._check_can_match()
        return None

    def _pop(self, role: str, index: int) -> Any:
        """Remove a role's messages up to the one at `index`, and return that one."""
        queue = self._queues[role]
        for _ in range(index):
            queue.popleft()
        _, message = queue.popleft()
        return message

    def _check_can_match(self) -> None:
        """Raise if every role has sent so many unmatched messages that lag cannot explain it."""
        stamps = [[stamp for stamp, _ in queue] for queue in self._queues.values()]
        # Until the periods that the queues cover overlap, one topic may merely lag.
        overlap = max(queued[0] for queued in stamps) < min(queued[-1] for queued in stamps)
        if min(map(len, stamps)) >= (MAX_UNMATCHED if overlap else QUEUE_SIZE):
            raise InputError(
                f"the stamps of {' and '.join(self._queues)} never agree "
                f"within {self._tolerance_ns / 1e9:g} s (see sync_tolerance)"
            )
