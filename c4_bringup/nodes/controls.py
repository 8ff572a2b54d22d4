"""The services and topics by which an operator controls the follower."""

from collections.abc import Callable
from functools import partial
from typing import Any

from c4_bringup.interface import CONTROLS
from c4_bringup.nodes.adapter import ProcessContext
from c4_bringup.nodes.c4_node import C4Node
from c4_bringup.nodes.inputs import listen_to
from c4_bringup.nodes.qos_matching import Requirement
from c4_bringup.nodes.types import message_class
from c4_core.errors import InputError
from c4_io.messages.frames import frame_of


class Controls:
    """Passes each control to the pipeline."""

    def __init__(self, node: C4Node, process: ProcessContext, answer: Callable[[], str]) -> None:
        """`answer` sends any decision that a service has led to, and describes the state."""
        self._pipeline, self._robot, self._answer = process.pipeline, process.decoder, answer
        pipeline = self._pipeline
        services: dict[str, Callable[[Any], None]] = {
            "c4/enable": lambda request: pipeline.enable(request.data),
            "c4/reset": lambda _: pipeline.reset(),
            "c4/clear_map": lambda _: pipeline.clear_map(),
        }
        for name, action in services.items():
            node.create_service(
                message_class(CONTROLS[name].type_name), name, partial(self._serve, action)
            )
        for name, callback in ("c4/select", self._on_select), ("clicked_point", self._on_click):
            node.listen(name, CONTROLS[name].type_name, callback)
        self._button = pipeline.supervisor.settings.joy_button
        if self._button >= 0:
            listen_to(node, "joy", self._on_joy, Requirement.REQUESTED)

    def _serve(self, action: Callable[[Any], None], request: Any, response: Any) -> Any:
        action(request)
        response.success, response.message = True, self._answer()
        return response

    def _on_joy(self, message: Any) -> None:
        buttons = message.buttons
        self._pipeline.set_deadman(self._button < len(buttons) and bool(buttons[self._button]))

    def _on_select(self, message: Any) -> None:
        if not self._pipeline.select(message.data):
            raise InputError(f"c4/select: there is no track {message.data}")

    def _on_click(self, message: Any) -> None:
        frame_id, point = frame_of(message), (message.point.x, message.point.y)
        base_frame = self._pipeline.mount.base_frame
        base_from_odom = self._pipeline.robot_state.base_from_odom()
        if base_from_odom and frame_id == self._robot.odom_frame:
            point = base_from_odom.point(*point)
        elif frame_id != base_frame:
            raise InputError(
                f"clicked_point is in {frame_id!r}: "
                f"set RViz's fixed frame to {base_frame} or the odometry frame"
            )
        if not self._pipeline.select_near(*point):
            raise InputError("clicked_point: no one is tracked there")
