"""What the four nodes share: inboxes, chores, lazy outputs and diagnostics."""

import math
import time
from collections.abc import Callable
from typing import Any, Protocol

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from c4_bringup.embedded import Throttle
from c4_bringup.interface import OUTPUTS
from c4_bringup.nodes.meter import Meter
from c4_bringup.nodes.parameters import SettingsNode
from c4_bringup.nodes.subscription import PolledSubscription
from c4_bringup.nodes.types import build, is_installed, message_class
from c4_core.errors import InputError
from c4_io.messages.outputs import Makers
from c4_pipeline.pipeline import Result

DIAGNOSTICS_S = 0.5
REPEAT_WARNING_S = 10.0
throttle = Throttle()


class Input(Protocol):
    """Where the first node of a process gets its frames."""

    @property
    def complete(self) -> bool:
        """A frame may be ready."""

    @property
    def offered(self) -> int:
        """How many were sent."""

    def take(self) -> None:
        """Hand on the newest, if there is one."""


class StageNode(SettingsNode):
    """One stage. In a shared process it hands its `Result` straight to `downstream`."""

    def __init__(self, name: str, upstream: "StageNode | None" = None) -> None:
        super().__init__(name)
        self.upstream = upstream
        self.input: Input | None = None
        self.downstream: StageNode | None = None
        if upstream:
            upstream.downstream = self
        self.inboxes = [
            PolledSubscription(each) for each in self.subscriptions
        ]  # rclpy's own, for /clock
        # Times here are monotonic: a dead input must be noticed whatever the other clocks do.
        self.deadline = math.inf  # when `overdue` is called
        self._chores: list[list[Any]] = []
        self.problem = ""  # with the latest frame
        self._complaints: dict[object, tuple[str, bool]] = {}  # these last until withdrawn
        self._warned: tuple[str, float] = "", -math.inf
        self._meter = Meter()
        self._outputs: dict[str, Any] = {}
        self._diagnostics = self.publisher("/diagnostics", 10)
        self.every(DIAGNOSTICS_S, self.publish_diagnostics)

    def publisher(self, topic: str, depth: int = 1, kind: str = "", latched: bool = False) -> Any:
        qos = self.qos(topic, "publisher", depth=depth, latched=latched)
        return self.create_publisher(message_class(kind or OUTPUTS[topic].kind), topic, qos)

    def advertise(self, *topics: str) -> None:
        """Outputs that are built for each frame while someone listens."""
        for topic in topics:
            if is_installed(OUTPUTS[topic].kind):
                self._outputs[topic] = self.publisher(topic, 5)

    def subscribe(self, topic: str, kind: str, callback: Callable[[Any], None], **qos: Any) -> Any:
        profile = self.qos(topic, "subscription", **qos)
        return self.create_subscription(message_class(kind), topic, callback, profile)

    def listen(
        self,
        topic: str,
        kind: str,
        callback: Callable[[Any], None],
        wakes: bool = False,
        **qos: Any,
    ) -> PolledSubscription:
        self.inboxes.append(
            inbox := PolledSubscription(self.subscribe(topic, kind, callback, **qos), wakes)
        )
        return inbox

    def every(self, seconds: float, chore: Callable[[], None]) -> None:
        """Chores wait until the node is awake anyway."""
        self._chores.append([-math.inf, seconds, chore])

    def has_input(self) -> bool:
        return bool(self.input and self.input.complete)

    def work(self) -> None:
        if self.input and self.input.complete:
            self.attempt(self.input.take)
        now = time.monotonic()
        if now >= self.deadline:
            self.overdue()
        for chore in self._chores:
            if now >= chore[0]:
                chore[0] = now + chore[1]
                self.attempt(chore[2])

    def attempt(self, action: Callable[..., None], *arguments: Any) -> None:
        """A bad message is reported and dropped. The follower then stops for want of frames."""
        try:
            action(*arguments)
        except Exception as error:
            self.problem = str(error if isinstance(error, InputError) else InputError(repr(error)))
            now, (last, when) = time.monotonic(), self._warned
            if now - when > (REPEAT_WARNING_S if last == self.problem else 1.0):
                self._warned = self.problem, now
                self.get_logger().warning(self.problem)

    def complain(
        self, about: object, text: str, serious: bool = False, quiet: bool = False
    ) -> None:
        """Say what is wrong with an input, until the text is empty.

        A `serious` fault stops frames. A `quiet` one goes to the diagnostics but not to the log.
        """
        if text and not quiet and text != self._complaints.get(about, ("",))[0]:
            self.get_logger().warning(text)
        self._complaints[about] = text, serious

    @property
    def cause(self) -> str:
        """What keeps frames from the earliest stage in this process that gets none."""
        serious = [text for text, serious in self._complaints.values() if text and serious]
        earlier = self.upstream.cause if self.upstream else ""
        return earlier or "; ".join(serious) or self.problem

    def take(self, result: Result) -> None:
        """Run this stage on one frame, then the stages after it, then publish."""
        started = time.monotonic()
        self.process(result)
        self.problem = ""
        latency_s = (self.get_clock().now().nanoseconds - result.stamp_ns) / 1e9
        self._meter.add(time.monotonic() - started, latency_s)
        if self.downstream:
            self.downstream.attempt(self.downstream.take, result)
        wanted = [topic for topic, each in self._outputs.items() if each.get_subscription_count()]
        makers = self.outputs(result) if wanted else {}
        for topic in wanted:
            if topic in makers:
                message = makers[topic]()
                throttle.pay()
                self._outputs[topic].publish(message)

    def process(self, result: Result) -> None:
        """Fill in this stage's part of the result."""
        raise NotImplementedError

    def outputs(self, result: Result) -> Makers:
        raise NotImplementedError

    def overdue(self) -> None:
        """`deadline` has passed."""

    def status(self) -> tuple[bytes, str]:
        if self.cause:
            return DiagnosticStatus.ERROR, self.cause
        if complaints := self.complaints() or ("" if self._meter.frames else "no frames yet"):
            return DiagnosticStatus.WARN, complaints
        return DiagnosticStatus.OK, "running"

    def complaints(self) -> str:
        return "; ".join(text for text, _ in self._complaints.values() if text)

    def figures(self) -> dict[str, str]:
        first = self
        while first.upstream:
            first = first.upstream
        return self._meter.figures(first.input.offered if first.input else 0)

    def publish_diagnostics(self) -> None:
        if self._diagnostics.get_subscription_count():
            (level, text), name = self.status(), self.get_fully_qualified_name()
            status = DiagnosticStatus(level=level, name=name, message=text, hardware_id="c4")
            status.values = [KeyValue(key=k, value=v) for k, v in self.figures().items()]
            header = build.header(self.get_clock().now().nanoseconds, "")
            self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))
