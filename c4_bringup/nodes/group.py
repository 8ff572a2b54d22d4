"""The nodes of one process, around the one pipeline that they share."""

import time
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from c4_bringup.nodes.adapter import Process, StageNode
from c4_bringup.nodes.c4_node import SuiteNode
from c4_bringup.nodes.detector import DetectorNode
from c4_bringup.nodes.follower import FollowerNode
from c4_bringup.nodes.stereo import StereoNode
from c4_bringup.nodes.tracker import TrackerNode
from c4_bringup.params_file import NODES as NODE_NAMES
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.robot import RobotDecoder
from c4_pipeline import Pipeline
from c4_pipeline.pipeline import pipeline_settings

NODES: dict[str, type[StageNode]] = dict(
    zip(NODE_NAMES, (StereoNode, DetectorNode, TrackerNode, FollowerNode), strict=True)
)
TOO_SLOW = "a frame took longer than input_timeout to process: use smaller images"
SHORTEST_SLEEP_S, LONGEST_SLEEP_S = 0.002, 0.25


class NodeGroup:
    """Composed, it holds all four nodes. Otherwise it holds one, and runs only that one's stage."""

    def __init__(
        self, names: Sequence[str], cleanup: ExitStack, pipeline_class: type[Pipeline] = Pipeline
    ) -> None:
        """`cleanup` ends the nodes, after the follower has sent its last zero."""
        self.ros_nodes: list[SuiteNode] = []
        given: dict[str, Any] = {}
        for name in names:
            self.ros_nodes.append(ros := SuiteNode(name))
            cleanup.callback(ros.destroy_node)
            given |= ros.given

        stages = [NODES[name].stage for name in names]
        # The camera is checked by the first node that receives all of its pictures.
        if "stereo" in stages or (
            "detector" in stages and not CameraSettings.pick(given).has_depth
        ):
            stages.append("camera_check")
        pipeline = pipeline_class(stages, **pipeline_settings(given))
        self._process = Process(self.ros_nodes, pipeline, RobotDecoder(pipeline, given), given)
        self._nodes = [
            NODES[name](ros, self._process) for name, ros in zip(names, self.ros_nodes, strict=True)
        ]
        self._follower = next((n for n in self._nodes if isinstance(n, FollowerNode)), None)
        if self._follower:
            cleanup.callback(self._follower.shut_down)

    @property
    def frame_ready(self) -> bool:
        return self._process.source is not None and self._process.source.ready

    @property
    def sleep_s(self) -> float:
        """How long the executor may wait for a message before `work` is due."""
        if self._follower is None or self._process.pipeline.clock_stopped:
            return LONGEST_SLEEP_S
        to_timeout_s = self._process.pipeline.supervisor.seconds_to_timeout
        return min(max(to_timeout_s, SHORTEST_SLEEP_S), LONGEST_SLEEP_S)

    def work(self) -> None:
        """Run the newest frame through the pipeline, or else the watchdog; then periodic tasks."""
        processed = self.frame_ready and self.ros_nodes[0].attempt(self._process_frame)
        if self._follower and not processed:
            self._follower.tick()
        now = time.monotonic()
        for ros in self.ros_nodes:
            ros.run_due_tasks(now)

    def _process_frame(self) -> bool:
        """Returns whether there was a whole frame."""
        process = self._process
        result = process.source.take() if process.source else None
        if result is None:
            return False
        for node in self._nodes:
            node.prepare(result)
        process.pipeline.run(result, process.now())
        finished = process.now()
        if self._follower:  # the watchdog replaces a command that is already out of date
            result.decision = process.pipeline.tick(finished, TOO_SLOW) or result.decision
        latency_s = finished.clock_s - result.stamp
        for node in reversed(self._nodes):  # so that the command goes out first
            node.ros.attempt(node.publish, result, latency_s)
        return True
