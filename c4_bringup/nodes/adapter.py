"""The base of the four adapters, each of which connects one stage to its ROS node."""

import time
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue

from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.meter import Meter
from c4_bringup.nodes.types import build
from c4_io.messages.outputs import Factories
from c4_io.messages.robot import RobotDecoder
from c4_pipeline import Instant, Pipeline, Result

DIAGNOSTICS_PERIOD_S, DIAGNOSTICS_DEPTH = 0.5, 10


class FrameSource(Protocol):
    """Where a process gets its frames: from the camera, or from the nodes before it."""

    @property
    def ready(self) -> bool:
        """Whether `take` may have a frame."""

    @property
    def frames_sent(self) -> int:
        """How many frames were sent to the process, whether or not it used them."""

    def take(self) -> Result | None:
        """The newest frame, with the parts that earlier nodes have made of it."""


@dataclass
class ProcessContext:
    """What the nodes of one process share."""

    nodes: list[C4Node]
    pipeline: Pipeline
    decoder: RobotDecoder
    user_settings: dict[str, Any]
    frames: FrameSource | None = None  # the first adapter sets it

    def now(self) -> Instant:
        """The time to pass to the pipeline: that of `/clock` with `use_sim_time`."""
        node = self.nodes[-1]
        if not node.use_sim_time:
            return Instant.now()
        return Instant(node.get_clock().now().nanoseconds / 1e9, time.monotonic(), simulated=True)

    @property
    def composed(self) -> bool:
        return len(self.nodes) > 1

    @property
    def why_no_frames(self) -> str:
        """The cause that the earliest node knows of, if any does."""
        return next(filter(None, (node.why_no_frames for node in self.nodes)), "")


class StageAdapter:
    """Declares one stage's parameters and topics on `node`, and publishes its part of a result."""

    stage: ClassVar[str]

    def __init__(self, node: C4Node, process: ProcessContext) -> None:
        self.node, self.process, self.pipeline = node, process, process.pipeline
        self._meter = Meter()
        self._diagnostics = node.publisher("/diagnostics", DIAGNOSTICS_DEPTH)
        node.every(DIAGNOSTICS_PERIOD_S, self.publish_diagnostics)

    def prepare(self, result: Result) -> None:
        """Called before the pipeline runs. It may refuse the frame with an `InputError`."""

    def publish(self, result: Result, latency_s: float) -> None:
        """Called when the pipeline has finished a frame, `latency_s` after its stamp."""
        self.node.error = ""
        self._meter.add(result.stage_seconds[self.stage], latency_s)
        self.node.publish_outputs(lambda: self.outputs(result))

    def outputs(self, result: Result) -> Factories:
        raise NotImplementedError

    def status(self) -> tuple[bytes, str]:
        """The level and the message of the diagnostics."""
        if cause := self.process.why_no_frames:
            return DiagnosticStatus.ERROR, cause
        if self.node.warnings or not self._meter.frames:
            return DiagnosticStatus.WARN, self.node.warnings or "no frames yet"
        return DiagnosticStatus.OK, "running"

    def diagnostic_values(self) -> dict[str, str]:
        source = self.process.frames
        return self._meter.values(source.frames_sent if source else 0)

    def publish_diagnostics(self) -> None:
        if not self._diagnostics.get_subscription_count():
            return
        level, message = self.status()
        status = DiagnosticStatus(
            level=level,
            name=self.node.get_fully_qualified_name(),
            message=message,
            hardware_id="c4",
            values=[KeyValue(key=k, value=v) for k, v in self.diagnostic_values().items()],
        )
        header = build.header(self.node.get_clock().now().nanoseconds, "")
        self._diagnostics.publish(DiagnosticArray(header=header, status=[status]))
