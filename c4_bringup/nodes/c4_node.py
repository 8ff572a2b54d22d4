"""The class of all four nodes, with polled subscriptions, periodic tasks and lazy outputs."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from c4_bringup.interface import OUTPUTS
from c4_bringup.nodes.parameters import SettingsNode
from c4_bringup.nodes.subscription import PolledSubscription, Polling
from c4_bringup.nodes.types import is_installed, message_class
from c4_core.errors import InputError
from c4_io.messages.outputs import Factories

OUTPUT_DEPTH = 5
# An error is logged at most this often: if it is a new one, and if it is the same again.
NEW_ERROR_S, SAME_ERROR_S = 1.0, 10.0


@dataclass
class _PeriodicTask:
    action: Callable[[], None]
    period_s: float
    due: float = -math.inf


class _Warning(NamedTuple):
    text: str
    stops_frames: bool


class C4Node(SettingsNode):
    """An rclpy node whose subscriptions and periodic tasks are run by `executor.py`."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.polled: list[PolledSubscription] = []
        for subscription in self.subscriptions:  # rclpy's own, for /clock
            callback: Any = subscription.callback
            self.polled.append(PolledSubscription(callback))
            self.polled[-1].subscription = subscription
        self.error = ""  # why the latest message was refused, until a frame gets through
        self._logged_error, self._logged_at = "", -math.inf
        self._tasks: list[_PeriodicTask] = []
        self._warnings: dict[object, _Warning] = {}
        self._outputs: dict[str, Any] = {}

    def publisher(
        self, topic: str, depth: int = 1, type_name: str = "", latched: bool = False
    ) -> Any:
        """Create a publisher. One of `OUTPUTS` needs no `type_name`."""
        qos = self.qos(topic, "publisher", depth=depth, latched=latched)
        return self.create_publisher(
            message_class(type_name or OUTPUTS[topic].type_name), topic, qos
        )

    def advertise(self, *topics: str) -> None:
        """Create outputs for `publish_outputs`, leaving out those whose package is missing."""
        for topic in topics:
            if is_installed(OUTPUTS[topic].type_name):
                self._outputs[topic] = self.publisher(topic, OUTPUT_DEPTH)

    def publish_outputs(self, get_factories: Callable[[], Factories]) -> None:
        """Build and publish the outputs that someone subscribes to."""
        wanted = [name for name, output in self._outputs.items() if output.get_subscription_count()]
        factories = get_factories() if wanted else {}
        for topic in wanted:
            if topic in factories:
                self._outputs[topic].publish(factories[topic]())

    def listen(
        self,
        topic: str,
        type_name: str,
        callback: Callable[[Any], None],
        polling: Polling = Polling.BEFORE_FRAMES,
        **qos: Any,
    ) -> PolledSubscription:
        """Subscribe. A message that the callback refuses is reported, and dropped."""
        polled = PolledSubscription(partial(self.call_guarded, callback), polling)
        self.resubscribe(polled, topic, type_name, **qos)
        self.polled.append(polled)
        return polled

    def resubscribe(
        self, polled: PolledSubscription, topic: str, type_name: str, **qos: Any
    ) -> None:
        """Point a subscription at another topic, type or QoS. It keeps its counts."""
        profile, message_type = self.qos(topic, "subscription", **qos), message_class(type_name)
        if polled.subscription:
            self.destroy_subscription(polled.subscription)
        polled.subscription = self.create_subscription(message_type, topic, polled.deliver, profile)

    def stop_listening(self, polled: PolledSubscription) -> None:
        self.polled.remove(polled)
        self.destroy_subscription(polled.subscription)

    def every(self, period_s: float, action: Callable[[], None]) -> None:
        """Add a periodic task. Unlike a timer, it waits until the process is awake anyway."""
        self._tasks.append(_PeriodicTask(action, period_s))

    def run_due_tasks(self, now: float) -> None:
        for task in self._tasks:
            if now >= task.due:
                task.due = now + task.period_s
                self.call_guarded(task.action)

    def call_guarded(self, action: Callable[..., Any], *arguments: Any) -> Any:
        """Return what an action returns, or report its error and return None.

        If errors keep frames from getting through, the watchdog stops the robot.
        """
        try:
            return action(*arguments)
        except Exception as error:
            self.error = str(error if isinstance(error, InputError) else InputError(repr(error)))
            now = time.monotonic()
            pause_s = SAME_ERROR_S if self.error == self._logged_error else NEW_ERROR_S
            if now - self._logged_at > pause_s:
                self._logged_error, self._logged_at = self.error, now
                self.get_logger().warning(self.error)
            return None

    def warn(self, key: object, text: str, stops_frames: bool = False, log: bool = True) -> None:
        """Replace the diagnostics' warning about `key`. An empty text means that all is well."""
        if not text:
            self._warnings.pop(key, None)
            return
        if log and (key not in self._warnings or text != self._warnings[key].text):
            self.get_logger().warning(text)
        self._warnings[key] = _Warning(text, stops_frames)

    @property
    def warnings(self) -> str:
        return "; ".join(warning.text for warning in self._warnings.values())

    @property
    def why_no_frames(self) -> str:
        """What keeps frames from this node, if anything is known to."""
        causes = [warning.text for warning in self._warnings.values() if warning.stops_frames]
        return "; ".join(causes) or self.error
