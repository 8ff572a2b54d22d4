"""The joystick button that must be held to drive."""

import math
import time
from typing import Any

from c4_bringup.nodes.base import StageNode
from c4_bringup.nodes.inputs import listen_to

SILENT_S = 0.3  # the joy node repeats itself at 20 Hz, so silence is a lost joystick


class Deadman:
    def __init__(self, node: StageNode, button: int) -> None:
        self._button, self._held_until = button, -math.inf
        if button >= 0:
            listen_to(node, "joy", self._on_joy, "asked")

    @property
    def objection(self) -> str:
        free = self._button < 0 or time.monotonic() < self._held_until
        return "" if free else f"hold joy button {self._button} to drive"

    def _on_joy(self, message: Any) -> None:
        held = any(message.buttons[self._button : self._button + 1])
        self._held_until = time.monotonic() + SILENT_S if held else -math.inf
