"""The navigator: fills the costmap from the sensors, and finds a heading and a speed limit."""

import math
from typing import NamedTuple

from c4_core.arrays import Array
from c4_core.pose import Point, Pose
from c4_follower.mount import MountSettings
from c4_follower.navigation.costmap import LocalCostmap
from c4_follower.navigation.heading import choose_heading
from c4_follower.navigation.pursuit import WALKING_SPEED, Goal
from c4_follower.navigation.safety import (
    UNSEEN_MARGIN_M,
    Pedestrian,
    SafetySettings,
    predicted_collisions,
    speed_limit,
)
from c4_follower.observation import DepthObservation, Observation
from c4_follower.robot_pose import Odometer
from c4_follower.states import Reason

TRAIL_HALF_WIDTH_M = 0.35
FIXED_CAMERA_VIEW = 0.25  # a fixed camera keeps the person within this angle if it can
NEW_FLOOR_M = 0.1  # a larger change in the camera's height means that another floor was found
STILL_NEAR_S = 0.5  # someone who has just walked out of the view is still beside the robot


class Steering(NamedTuple):
    heading: float  # from the robot's own
    speed_limit: float
    blocked_by: Reason | None = None


class Navigator:
    """Owns the costmap. `robot` is the base's pose in the fixed frame."""

    def __init__(self, safety: SafetySettings, mount: MountSettings) -> None:
        self._safety, self._mount = safety, mount
        self._costmap = LocalCostmap()
        self._camera_height: float | None = None
        self._fixed_from_camera: Pose | None = None  # when the latest depth was taken
        self._has_depth = self._depth_blind = False
        self._laser_is_blind: dict[str, bool] = {}  # for each laser, by its frame

    @property
    def has_sensor(self) -> bool:
        """Whether anything senses obstacles."""
        return self._has_depth or bool(self._laser_is_blind)

    @property
    def blindness(self) -> Reason | None:
        """Which sensor measures nothing, if one does."""
        if self._depth_blind:
            return Reason.DEPTH_BLIND
        return Reason.SCAN_BLIND if any(self._laser_is_blind.values()) else None

    def clear_map(self) -> None:
        self._costmap = LocalCostmap()

    def update(
        self, observation: Observation, seen: Array, odometer: Odometer, elapsed_s: float
    ) -> None:
        """Add a frame's depth, and each new scan, at the pose from which it was taken."""
        depth, robot = observation.depth, odometer.pose
        self._has_depth = depth is not None
        self._depth_blind = depth is not None and not len(depth.rays)
        if depth and len(depth.rays):
            self._check_floor(depth)

        self._costmap.advance(robot, elapsed_s)
        people = [robot.point(*position) for position in seen["position"].tolist()]
        if depth:
            base_from_camera = self._mount.base_from_camera(observation.robot_pose.pan)
            # Repeated depth shows the view from where it was first taken, if odometry knows that.
            repeated = depth.repeated and observation.robot_pose.odom_from_base is not None
            if not repeated or self._fixed_from_camera is None:
                self._fixed_from_camera = robot @ base_from_camera
            self._costmap.add_depth(self._fixed_from_camera, base_from_camera, depth.rays, people)
        for frame_id in self._laser_is_blind.keys() - observation.laser_frames:
            del self._laser_is_blind[frame_id]
        for scan in observation.scans:
            fixed_from_base = odometer.pose_then(scan.odom_from_base, scan.age_s)
            earlier = seen["position"] - scan.age_s * seen["velocity"]  # where the scan saw them
            people_then = people + [robot.point(*position) for position in earlier.tolist()]
            self._costmap.add_scan(fixed_from_base @ scan.base_from_sensor, scan.rays, people_then)
            self._laser_is_blind[scan.frame_id] = not len(scan.rays.ends)
        self._costmap.mark_free((robot.x, robot.y), self._safety.robot_radius + UNSEEN_MARGIN_M)

    def mark_walked(self, position: Point) -> None:
        """Mark the ground on which the target stands as free."""
        self._costmap.mark_free(position, TRAIL_HALF_WIDTH_M)

    def steer(
        self, robot: Pose, goal: Goal, others: Array, current_speed: float, driven_m: float
    ) -> Steering:
        """Choose a heading for the goal, and its speed limit. `others` are strangers' tracks."""
        columns = (others[name].tolist() for name in ("position", "velocity", "unseen_s"))
        pedestrians = [
            Pedestrian(position, velocity)
            for position, velocity, unseen_s in zip(*columns, strict=True)
            if unseen_s < STILL_NEAR_S
        ]
        standing = [
            robot.point(*pedestrian.position)
            for pedestrian in pedestrians
            if math.hypot(*pedestrian.velocity) < WALKING_SPEED
        ]
        radius = self._safety.robot_radius
        view_angle = math.pi if self._mount.pan else FIXED_CAMERA_VIEW
        heading = choose_heading(self._costmap, robot, goal, standing, radius, view_angle)

        speed = max(goal.speed, current_speed)
        collisions = [
            robot.point(*each) for each in predicted_collisions(pedestrians, speed, radius)
        ]
        limit, blocked_by = speed_limit(
            self._costmap, robot, heading, speed, collisions, self._safety, driven_m
        )
        return Steering(heading, limit, blocked_by)

    def _check_floor(self, depth: DepthObservation) -> None:
        """Clear the map if another floor was found, since every height in it was then wrong."""
        height = float(depth.rays["eye"][0])
        if self._camera_height is not None and abs(height - self._camera_height) > NEW_FLOOR_M:
            self.clear_map()
        self._camera_height = height
