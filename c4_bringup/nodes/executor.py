"""The stage nodes' executor, which wakes only for frames, services and deadlines.

rclpy's own wakes for every message and builds its wait set anew each time. Here small topics wait
in their queues until a frame needs them.
"""

import time
from collections.abc import Sequence
from typing import Any

from rclpy.impl.implementation_singleton import rclpy_implementation as _rclpy

from c4_bringup.nodes.base import StageNode
from c4_bringup.nodes.subscription import PolledSubscription

LONGEST_SLEEP_S = 0.25


class Loop:
    def __init__(self, nodes: Sequence[StageNode]) -> None:
        self._nodes = nodes
        self._services = [(node, service) for node in nodes for service in node.services]
        waking = sum(inbox.wakes for node in nodes for inbox in node.inboxes)
        context: Any = nodes[0].context.handle
        self._waits = _rclpy.WaitSet(waking, 0, 0, 0, len(self._services), 0, context)
        self._read_all = 0.0

    def turn(self) -> None:
        inboxes = [(node, inbox) for node in self._nodes for inbox in node.inboxes]
        waking = [(node, inbox) for node, inbox in inboxes if inbox.wakes]
        self._wait([inbox for _, inbox in waking])
        ready = self._waits.get_ready_entities("subscription")
        for node, inbox in waking:
            if inbox.handle.pointer in ready:
                node.attempt(inbox.read)
        asked = self._waits.get_ready_entities("service")
        for node, service in self._services if asked else ():
            if service.handle.pointer in asked:
                node.attempt(_serve, service)

        now = time.monotonic()
        if any(node.has_input() for node in self._nodes) or now > self._read_all:
            self._read_all = now + LONGEST_SLEEP_S / 2
            for node, inbox in inboxes:
                if not inbox.wakes:
                    node.attempt(inbox.read)
        for node in self._nodes:
            node.work()

    def _wait(self, inboxes: Sequence[PolledSubscription]) -> None:
        self._waits.clear_entities()
        for inbox in inboxes:
            self._waits.add_subscription(inbox.handle)
        for _, service in self._services:
            self._waits.add_service(service.handle)
        seconds = min(node.deadline for node in self._nodes) - time.monotonic()
        self._waits.wait(round(min(max(seconds, 0), LONGEST_SLEEP_S) * 1e9))


def _serve(service: Any) -> None:
    request, header = service.handle.service_take_request(service.srv_type.Request) or (None, None)
    if header is not None:
        service.send_response(service.callback(request, service.srv_type.Response()), header)
