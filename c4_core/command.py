"""The command for a differential base and its pan joint."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    linear: float = 0.0  # m/s
    angular: float = 0.0  # rad/s, positive to the left
    pan: float = 0.0  # the joint's angle in rad, positive to the left
