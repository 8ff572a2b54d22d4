"""What the sensors show around the robot, and the way through it."""

import math

from c4_core.arrays import Array
from c4_core.pose import Place, Pose
from c4_follower.mount import MountSettings
from c4_follower.navigation.costmap import DEPTH, SCAN, LocalCostmap
from c4_follower.navigation.pursuit import WALKING, Goal
from c4_follower.navigation.safety import (
    BESIDE_M,
    SafetySettings,
    choose_heading,
    meetings,
    safe_speed,
)

WALKED_M = 0.35  # half the width of the strip that the target vouches for


class Navigator:
    """`robot` is the base's pose in the fixed frame."""

    def __init__(self, safety: SafetySettings, mount: MountSettings) -> None:
        self._safety, self._mount = safety, mount
        self._surroundings, self._eye = LocalCostmap(), math.nan

    def forget(self) -> None:
        self._surroundings = LocalCostmap()

    def sense(
        self,
        robot: Pose,
        camera: Pose,
        seen: Array,
        obstacles: Array | None,
        scan: Array | None,
        elapsed: float,
    ) -> None:
        """Add one frame to the map. `seen` are the tracks that it shows."""
        if obstacles is not None and len(obstacles):
            eye, self._eye = self._eye, float(obstacles["eye"][0])
            if abs(self._eye - eye) > 0.1:  # the floor was found anew, so all heights were wrong
                self.forget()
        self._surroundings.advance(robot, elapsed)
        self._surroundings.vouch(robot.x, robot.y, self._safety.robot_radius + BESIDE_M)
        people = [robot.point(*place) for place in seen["position"].tolist()]
        if obstacles is not None:
            self._surroundings.lens = camera
            self._surroundings.add_rays(DEPTH, robot @ camera, obstacles, people)
        if scan is not None:
            self._surroundings.add_rays(SCAN, robot @ self._mount.base_from_scan, scan, people)

    def walked(self, place: Place) -> None:
        """Where the target has been is free."""
        self._surroundings.vouch(*place, WALKED_M)

    def way(
        self, robot: Pose, goal: Goal, tracks: Array, target_id: int, linear: float
    ) -> tuple[float, float, str]:
        """The heading to take, the speed limit on it, and what stops the robot if anything does.

        `linear` is the speed that it has.
        """
        # Someone who has just walked out of the view is still beside the robot.
        columns = (tracks[name].tolist() for name in ("id", "unseen_s", "position", "velocity"))
        others = [
            (p, v)
            for n, unseen_s, p, v in zip(*columns, strict=True)
            if n != target_id and unseen_s < 0.5
        ]
        standing = [robot.point(*p) for p, v in others if math.hypot(*v) < WALKING]
        heading = choose_heading(
            self._surroundings, robot, goal, standing, not self._mount.pan, self._safety
        )
        speed = max(goal.speed, linear)
        soon = [robot.point(*p) for p in meetings(others, speed, self._safety.robot_radius)]
        return heading, *safe_speed(self._surroundings, robot, heading, speed, soon, self._safety)
