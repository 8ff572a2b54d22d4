"""The executors that run a `NodeGroup`: our own, and rclpy's public ones to fall back on.

rclpy's wake the process for every message, and build their wait set anew each time. Ours wakes
only for frames, services and the watchdog, and leaves small topics in their queues until a frame
needs them. It uses rclpy's wait set, which is not public API.
"""

import os
import time
from importlib import import_module
from typing import Any, Protocol

from rclpy.executors import SingleThreadedExecutor

from c4_bringup.nodes.group import NodeGroup
from c4_bringup.nodes.subscription import Polling
from c4_core.settings import refuse_unknown

POLL_PERIOD_S, RARE_POLL_PERIOD_S = 0.125, 0.25
MAX_QUEUED = 100  # callbacks that a public executor runs before it turns to a frame


class Executor(Protocol):
    def spin_once(self) -> None:
        """Wait for something to do, and do it."""


def make_executor(group: NodeGroup) -> Executor:
    """Make the executor that `C4_EXECUTOR` names; by default ours, if this rclpy allows it."""
    name = os.environ.get("C4_EXECUTOR", "wait_set")
    refuse_unknown([name], ["wait_set", "single_threaded", "events"], "C4_EXECUTOR")
    if name == "events":
        return PublicExecutor(group, import_module("rclpy.experimental").EventsExecutor())
    if name == "wait_set":
        try:
            return WaitSetExecutor(group)
        except (AttributeError, ImportError, TypeError) as error:
            group.nodes[0].get_logger().warning(
                f"this rclpy's internals differ ({error}), so its own executor is used, "
                "which takes more CPU"
            )
    return PublicExecutor(group, SingleThreadedExecutor())


class WaitSetExecutor:
    """Waits on one reused wait set, and reads the other subscriptions only when they are needed."""

    def __init__(self, group: NodeGroup) -> None:
        """Tries each private call once, so that an rclpy which differs fails here."""
        rclpy_c = import_module("rclpy.impl.implementation_singleton").rclpy_implementation
        self._group, nodes = group, group.nodes
        self._services = [(node, service) for node in nodes for service in node.services]
        self._waking = [
            polled
            for node in nodes
            for polled in node.polled
            if polled.polling is Polling.ON_ARRIVAL
        ]
        context: Any = nodes[0].context.handle
        self._wait_set = rclpy_c.WaitSet(
            len(self._waking), 0, 0, 0, len(self._services), 0, context
        )
        self._poll_at = self._rare_poll_at = 0.0

        self._wait(0.0)
        self._read_ready()
        self._poll(time.monotonic())
        self._waking[0].read()
        for _, service in self._services:
            _serve(service)

    def spin_once(self) -> None:
        self._wait(self._group.sleep_s)
        woken = self._read_ready()
        requests = self._wait_set.get_ready_entities("service")
        now = time.monotonic()
        if requests or not woken or self._group.frame_ready or now > self._poll_at:
            self._poll(now)
        if requests:
            for node, service in self._services:
                if service.handle.pointer in requests:
                    node.call_guarded(_serve, service)
        self._group.work()

    def _wait(self, seconds: float) -> None:
        self._wait_set.clear_entities()
        for polled in self._waking:
            self._wait_set.add_subscription(polled.subscription.handle)
        for _, service in self._services:
            self._wait_set.add_service(service.handle)
        self._wait_set.wait(round(seconds * 1e9))

    def _read_ready(self) -> bool:
        """Read the subscriptions that woke the process. Returns whether any did."""
        ready = self._wait_set.get_ready_entities("subscription")
        for polled in self._waking:
            if polled.subscription.handle.pointer in ready:
                self._group.nodes[0].call_guarded(polled.read)
        return bool(ready)

    def _poll(self, now: float) -> None:
        """Read the subscriptions that do not wake the process."""
        due = [Polling.BEFORE_FRAMES]
        self._poll_at = now + POLL_PERIOD_S
        if now > self._rare_poll_at:
            self._rare_poll_at = now + RARE_POLL_PERIOD_S
            due.append(Polling.RARELY)
        for node in self._group.nodes:
            for polled in node.polled:
                if polled.polling in due:
                    node.call_guarded(polled.read)


def _serve(service: Any) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request) or (None, None)
    if header is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)


class PublicExecutor:
    """Runs the group on one of rclpy's executors. Lost messages are then not counted."""

    def __init__(self, group: NodeGroup, executor: Any) -> None:
        self._group, self._executor = group, executor
        for node in group.nodes:
            executor.add_node(node)

    def spin_once(self) -> None:
        self._executor.spin_once(timeout_sec=self._group.sleep_s)
        if self._group.frame_ready:
            # Each spin runs one callback. Empty the queues, so that the newest frame is used.
            for _ in range(MAX_QUEUED):
                received = self._received()
                self._executor.spin_once(timeout_sec=0)
                if self._received() == received:
                    break
        self._group.work()

    def _received(self) -> int:
        return sum(polled.received for node in self._group.nodes for polled in node.polled)
