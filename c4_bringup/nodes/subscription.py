"""A subscription whose messages wait in their queue until the executor reads them."""

import math
import time
from collections.abc import Callable
from enum import Enum, auto
from typing import Any


class Polling(Enum):
    """When the executor reads a subscription."""

    ON_ARRIVAL = auto()  # a message wakes the process, since it may complete a frame
    BEFORE_FRAMES = auto()  # and several times a second if none comes
    RARELY = auto()  # for a busy topic that is seldom needed


class PolledSubscription:
    """Counts what arrives and what is lost. Its rclpy `subscription` may be replaced."""

    def __init__(
        self, callback: Callable[[Any], None], polling: Polling = Polling.BEFORE_FRAMES
    ) -> None:
        self.subscription: Any = None
        self.polling, self._callback = polling, callback
        self.last_arrival = -math.inf  # on the monotonic clock
        self.received = self.lost = 0
        self._sequence_number: int | None = None

    @property
    def sent(self) -> int:
        return self.received + self.lost

    def deliver(self, message: Any) -> None:
        """The callback to create the rclpy subscription with."""
        self.last_arrival, self.received = time.monotonic(), self.received + 1
        self._callback(message)

    def read(self) -> None:
        """Deliver the queued messages. This uses rclpy's handle, which is not public API."""
        subscription = self.subscription
        for _ in range(subscription.qos_profile.depth):
            taken = subscription.handle.take_message(subscription.msg_type, False)
            if not taken:
                return
            message, info = taken
            if number := info.get("publication_sequence_number"):  # Humble gives none
                self.lost += max(number - (self._sequence_number or number) - 1, 0)
                self._sequence_number = number
            self.deliver(message)
