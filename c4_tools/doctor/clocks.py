"""Checks of the stamps: rate, delay, and whether the sensors share a clock."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from c4_follower.navigation.safety import REACTION_S
from c4_io.messages.synchronizer import stamp_ns
from c4_tools.doctor.findings import Findings

_SYNC = "synchronise the machines' clocks (chrony), or give every node the same use_sim_time"


class Clocks:
    """Collects each message's stamp and time of arrival, by role."""

    def __init__(self, simulated: bool = False) -> None:
        """If `simulated`, stamps are not meant to agree with the times of arrival."""
        self._simulated = simulated
        self._times: dict[str, list[tuple[int, int]]] = defaultdict(list)

    def add(self, role: str, message: Any, arrived_ns: int) -> None:
        if hasattr(message, "header"):
            self._times[role].append((stamp_ns(message), arrived_ns))

    @property
    def period_s(self) -> float | None:
        """The usual time between the images' stamps."""
        steps = np.diff([stamp for stamp, _ in self._times["image"]])
        return float(np.median(steps[steps > 0])) / 1e9 if (steps > 0).any() else None

    def check(self, findings: Findings, topics: Mapping[str, str], timeout_s: float) -> None:
        ages = {
            role: float(np.median([arrived - stamp for stamp, arrived in times])) / 1e9
            for role, times in self._times.items()
            if times
        }
        if "image" not in ages:
            return
        image, age = topics["image"], ages["image"]
        if (period := self.period_s) and period > timeout_s:
            findings.problem(
                f"{image} comes at {1 / period:.1f} Hz, and the robot stops after {timeout_s:g} s "
                "without a frame: raise the camera's rate to 10 Hz or more"
            )
        elif period:
            findings.ok(f"{image} comes at {1 / period:.1f} Hz")
        if not (self._simulated or -0.05 <= age <= REACTION_S):
            findings.problem(
                f"clock skew or delay: {image} arrives {abs(age):.2f} s "
                f"{'after' if age > 0 else 'before'} its stamp. If the clocks differ, {_SYNC}; "
                "if the images are late, run the nodes on the camera's machine"
            )
        for role in "odom", "joint_states":
            if abs(gap := ages.get(role, age) - age) > REACTION_S:
                findings.problem(
                    f"clock skew: the stamps of {topics[role]} and {image} "
                    f"are {abs(gap):.2f} s apart: {_SYNC}"
                )
