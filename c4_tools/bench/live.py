"""Timing `c4 follow`, fed over DDS from this process."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import cv2
import numpy as np
from rclpy.node import Node

from c4_bringup.embedded import slowdown
from c4_bringup.interface import OUTPUTS, TWISTS
from c4_bringup.nodes.types import build, message_class
from c4_bringup.settings import DEFAULT_TOPICS
from c4_core.errors import InputError
from c4_io.messages.roles import TYPES_OF
from c4_io.messages.synchronizer import stamp_ns
from c4_tools.bench.cases import FRAMES, Case
from c4_tools.bench.processes import cpu_seconds, family, peak_megabytes
from c4_tools.bench.report import Timing
from c4_tools.executable import C4

START_TIMEOUT_S = 60.0


def time_nodes(
    case: Case, words: list[str], label: str, samples: int, odometry_per_frame: int = 1
) -> list[Timing]:
    """Measure the start, the CPU time at 15 Hz, and the rate and the latency at 30 Hz."""

    def timing(name: str, seconds: list[float], megabytes: float | None = None) -> Timing:
        return Timing(case.name, case.size, f"{label}, {name}", seconds, megabytes, slowed=True)

    with ExitStack() as cleanup:
        robot = _FakeRobot(case, odometry_per_frame)
        cleanup.callback(robot.destroy_node)
        started = time.time()
        command = [*C4, "follow", "autostart:=true", *words]
        process = cleanup.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        cleanup.callback(process.send_signal, signal.SIGINT)
        if slowdown() > 1:  # the camera must not share the simulated core, which is the last
            cleanup.callback(os.sched_setaffinity, 0, cores := os.sched_getaffinity(0))
            os.sched_setaffinity(0, {min(cores)})
        while not robot.commands:
            robot.play(1, 15)
            if process.poll() is not None or time.time() > started + START_TIMEOUT_S:
                raise InputError(f"`c4 follow {' '.join(words)}` sent no command")
        timings = [timing("start to first command", [robot.commands[0] - started])]
        robot.play(FRAMES, 15)

        pids = family(process.pid)
        before, robot.commands = cpu_seconds(pids), []
        robot.play(samples, 15)
        cpu = (cpu_seconds(pids) - before) / max(len(robot.commands), 1)
        timings.append(timing("CPU a frame at 15 Hz", [cpu], peak_megabytes(pids)))
        timings[-1].slowed = False

        robot.watch_latency()
        robot.play(FRAMES, 30)
        robot.commands, robot.latencies = [], []
        robot.play(2 * samples, 30)
        timings.append(timing("period at 30 Hz", [2 * samples / 30 / max(len(robot.commands), 1)]))
        if robot.latencies:
            timings.append(timing("stamp to command", robot.latencies))
        return timings


class _FakeRobot(Node):
    """A camera and a base, with the middleware's default settings, as drivers have."""

    def __init__(self, case: Case, odometry_per_frame: int = 1) -> None:
        super().__init__("c4_bench", start_parameter_services=False)
        self._messages = _messages(case)
        self._outputs = {
            role: self.create_publisher(message_class(TYPES_OF[role][0]), DEFAULT_TOPICS[role], 5)
            for role in next(self._messages)
        }
        self._twists = self._listen(TWISTS["twist"], "cmd_vel")
        self._targets: Any = None
        self.commands: list[float] = []  # when each arrived
        self.latencies: list[float] = []
        self._due, self._odometry_per_frame = 0.0, odometry_per_frame

    def watch_latency(self) -> None:
        """Measure latency on `c4/target`, which follows the command and has the image's stamp."""
        self._targets = self._listen(OUTPUTS["c4/target"].type_name, "c4/target")

    def play(self, count: int, rate_hz: float) -> None:
        for _ in range(count):
            self._due = max(self._due, time.monotonic() - 0.01) + 1 / rate_hz
            stamp = build.header(time.time_ns(), "").stamp
            messages = next(self._messages)
            for role, message in messages.items():
                message.header.stamp = stamp
                self._outputs[role].publish(message)
            for _ in range(self._odometry_per_frame - 1):
                time.sleep(1 / rate_hz / self._odometry_per_frame)
                messages["odom"].header = build.header(time.time_ns(), "odom")
                self._outputs["odom"].publish(messages["odom"])
            time.sleep(max(self._due - time.monotonic(), 0))
            self.commands += [arrived / 1e9 for _, arrived in _taken(self._twists)]
            if self._targets:
                self.latencies += [(at - stamp_ns(m)) / 1e9 for m, at in _taken(self._targets)]

    def _listen(self, kind: str, topic: str) -> Any:
        return self.create_subscription(message_class(kind), topic, lambda _: None, 50)


def _taken(subscription: Any) -> Iterator[tuple[Any, int]]:
    """Yield each queued message, with the time at which the middleware received it."""
    while taken := subscription.handle.take_message(subscription.msg_type, False):
        yield taken[0], taken[1]["received_timestamp"] or taken[1]["source_timestamp"]


def _messages(case: Case) -> Iterator[dict[str, Any]]:
    """Yield each frame's messages by role, building them only once."""
    header, cache = build.header(0, "camera"), {}
    for frame in case.stream(10**9):
        assert isinstance(frame.depth, np.ndarray)
        if id(frame.image) not in cache:
            cache[id(frame.image)] = {
                "odom": build.new("nav_msgs/Odometry", header=build.header(0, "odom")),
                "camera_info": build.camera_info(header, frame.camera.matrix, *case.size),
                "image": build.image(header, cv2.cvtColor(frame.image, cv2.COLOR_BGR2RGB), "rgb8"),
                "depth": build.image(header, frame.depth, "16UC1"),
            }
        yield cache[id(frame.image)]
