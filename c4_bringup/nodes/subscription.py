"""A subscription that is read when its node chooses."""

import math
import time
from collections.abc import Callable
from typing import Any


class PolledSubscription:
    def __init__(self, subscription: Any, wakes: bool = False) -> None:
        """A message to one that `wakes` ends the node's sleep."""
        self.subscription, self.wakes = subscription, wakes
        self.heard = -math.inf
        self.received = self.lost = 0
        self._number = math.inf

    @property
    def handle(self) -> Any:
        return self.subscription.handle

    @property
    def sent(self) -> int:
        return self.received + self.lost

    def read(self) -> None:
        subscription = self.subscription
        callback: Callable[[Any], None] = subscription.callback
        for _ in range(subscription.qos_profile.depth):
            taken = subscription.handle.take_message(subscription.msg_type, False)
            if not taken:
                return
            self.heard, self.received = time.monotonic(), self.received + 1
            if number := taken[1].get("publication_sequence_number"):  # Humble gives none
                self.lost += int(max(number - self._number - 1, 0))
                self._number = number
            callback(taken[0])
