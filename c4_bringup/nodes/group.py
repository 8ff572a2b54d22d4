"""The nodes of one process, around the one pipeline that they share."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from c4_bringup.nodes.adapter import ProcessContext, StageAdapter
from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.detector import DetectorAdapter
from c4_bringup.nodes.follower import FollowerAdapter
from c4_bringup.nodes.stereo import StereoAdapter
from c4_bringup.nodes.tracker import TrackerAdapter
from c4_bringup.params_file import NODES as NODE_NAMES
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.robot import RobotDecoder
from c4_pipeline import Pipeline
from c4_pipeline.pipeline import pipeline_settings

NODES: dict[str, type[StageAdapter]] = dict(
    zip(NODE_NAMES, (StereoAdapter, DetectorAdapter, TrackerAdapter, FollowerAdapter), strict=True)
)
TOO_SLOW = "a frame took longer than input_timeout to process: use smaller images"
SHORTEST_SLEEP_S, LONGEST_SLEEP_S = 0.002, 0.25


class NodeGroup:
    """Runs frames through a process's pipeline. It holds four nodes if composed, or else one."""

    def __init__(
        self, names: Sequence[str], cleanup: ExitStack, pipeline_class: type[Pipeline] = Pipeline
    ) -> None:
        """Create the named nodes. `cleanup` will end them, after the follower's last zero."""
        self.nodes: list[C4Node] = []
        settings: dict[str, Any] = {}
        for name in names:
            self.nodes.append(node := C4Node(name))
            cleanup.callback(node.destroy_node)
            settings |= node.user_settings

        stages = [NODES[name].stage for name in names]
        # The camera is checked by the first node that receives all of its pictures.
        if "stereo" in stages or (
            "detector" in stages and not CameraSettings.pick(settings).has_depth
        ):
            stages.append("camera_check")
        pipeline = pipeline_class(stages, **pipeline_settings(settings))
        self._process = ProcessContext(
            self.nodes, pipeline, RobotDecoder(pipeline, settings), settings
        )
        self._adapters = [
            NODES[name](node, self._process) for name, node in zip(names, self.nodes, strict=True)
        ]
        self._follower = next((n for n in self._adapters if isinstance(n, FollowerAdapter)), None)
        if self._follower:
            cleanup.callback(self._follower.shut_down)

    @property
    def frame_ready(self) -> bool:
        return self._process.frames is not None and self._process.frames.ready

    @property
    def sleep_s(self) -> float:
        """How long the executor may wait for a message before `work` is due."""
        if self._follower is None or self._process.pipeline.clock_stopped:
            return LONGEST_SLEEP_S
        to_timeout_s = self._process.pipeline.supervisor.seconds_to_timeout
        return min(max(to_timeout_s, SHORTEST_SLEEP_S), LONGEST_SLEEP_S)

    def work(self) -> None:
        """Run the newest frame through the pipeline, or else the watchdog; then periodic tasks."""
        processed = self.frame_ready and self.nodes[0].call_guarded(self._process_frame)
        if self._follower and not processed:
            self._follower.tick()
        now = time.monotonic()
        for node in self.nodes:
            node.run_due_tasks(now)

    def _process_frame(self) -> bool:
        """Run the newest frame, and publish the result. Returns whether there was one."""
        process = self._process
        result = process.frames.take() if process.frames else None
        if result is None:
            return False
        for adapter in self._adapters:
            adapter.prepare(result)
        process.pipeline.run(result, process.now())
        finished = process.now()
        if self._follower:  # the watchdog replaces a command that is already out of date
            result.decision = process.pipeline.tick(finished, TOO_SLOW) or result.decision
        latency_s = finished.clock_s - result.stamp
        for adapter in reversed(self._adapters):  # so that the command goes out first
            adapter.node.call_guarded(adapter.publish, result, latency_s)
        return True
