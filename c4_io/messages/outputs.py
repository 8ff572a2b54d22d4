"""The messages that the suite publishes and that a replay records, and reading them back.

Each `*_topics` function returns a factory for each topic, so that only wanted messages are built.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.pose import Pose
from c4_core.rows import HYPOTHESIS, rows
from c4_follower.mount import MountSettings
from c4_io.drawing import draw_result
from c4_io.messages.building import Builder
from c4_io.messages.clouds import read_rows
from c4_io.messages.markers import markers
from c4_pipeline.health.camera_check import CameraCheck, Change
from c4_pipeline.health.ego_motion import ViewMotion
from c4_pipeline.result import Result
from c4_stereo.ground import Ground
from c4_stereo.scene import ASSUMED_GROUND, Scene, SearchArea

Factories = dict[str, Callable[[], Any]]

# The one row of `c4/camera_check`.
CAMERA_CHECK = np.dtype([("image_change", "<i4"), ("depth_change", "<i4"), ("view_motion", "<i4")])


def read_ground(message: Any) -> Ground | None:
    """The plane of a `c4/ground` message, unless it is not under the camera."""
    foot = np.array([getattr(message.pose.position, axis) for axis in "xyz"])
    height = math.hypot(*foot)
    return Ground(foot / height, height) if 0 < foot[1] <= height < math.inf else None


def read_hypotheses(cloud: Any, ground: Ground | None = None) -> Scene:
    """The scene of a `c4/hypotheses` cloud. One row of NaN asks for the whole frame."""
    hypotheses = read_rows(cloud, HYPOTHESIS)
    if np.isnan(hypotheses["position"]).any():
        return Scene(True, ground)
    return Scene(True, ground, SearchArea.HYPOTHESES, hypotheses)


def read_camera_check(cloud: Any) -> CameraCheck:
    try:
        ((image, depth, view_motion),) = read_rows(cloud, CAMERA_CHECK).tolist()
        return CameraCheck(Change(image), Change(depth), ViewMotion(view_motion))
    except ValueError as error:
        raise InputError(f"c4/camera_check must hold one valid row: {error}") from None


def camera_topics(build: Builder, result: Result) -> Factories:
    """The messages in the camera's frame."""
    header, scene = partial(build.header, result.stamp_ns, result.frame_id), result.scene
    ground = scene.ground or ASSUMED_GROUND

    def cloud(records: Array) -> Any:
        """x, y and z are each row's place on the floor, in the optical frame."""
        return build.cloud(header(), records, ground.to_optical(records["position"]))

    def hypotheses() -> Any:
        if scene.search_area is SearchArea.WHOLE_FRAME:
            return cloud(rows(HYPOTHESIS, 1, box=np.nan, position=np.nan))
        return cloud(scene.hypotheses)

    def camera_check() -> Any:
        check = result.camera_check
        row = np.array([(check.image, check.depth, check.view_motion)], CAMERA_CHECK)
        return build.cloud(header(), row, np.zeros((1, 3)))

    def ground_pose() -> Any:
        """The spot under the camera, with x along the view and z up."""
        pose = build.pose(ground.down * ground.height, cv2.Rodrigues(ground.axes.T)[0].ravel())
        return build.new("geometry_msgs/PoseStamped", header=header(), pose=pose)

    factories: Factories = {
        "c4/camera_check": camera_check,
        "c4/hypotheses": hypotheses,
        "c4/detections": partial(cloud, result.detections),
    }
    if scene.has_depth:
        factories["c4/obstacles"] = partial(cloud, scene.obstacles)
    if scene.ground:
        factories["c4/ground"] = ground_pose
    return factories


def base_topics(build: Builder, mount: MountSettings, result: Result) -> Factories:
    """The messages in the base's frame."""
    header, tracks = partial(build.header, result.stamp_ns, mount.base_frame), result.tracks

    def target(x: float, y: float) -> Any:
        """Their feet, facing away from the robot."""
        pose = build.pose((x, y, 0), (0, 0, math.atan2(y, x)))
        return build.new("geometry_msgs/PoseStamped", header=header(), pose=pose)

    feet = np.column_stack([tracks["position"], np.zeros(len(tracks))])
    camera = mount.base_from_camera(result.robot_pose.pan)
    factories: Factories = {
        "c4/tracks": lambda: build.cloud(header(), tracks, feet),
        "c4/markers": lambda: markers(build, header(), result, camera),
    }
    # Another controller may drive on this, so it ends whenever our own commands do.
    if result.decision.may_move:
        for position in result.target_position:
            factories["c4/target"] = partial(target, *position)
    return factories


def debug_topics(build: Builder, result: Result, base_from_camera: Pose) -> Factories:
    """The annotated picture, if this process has the pixels."""
    if (frame := result.frame) is None:
        return {}
    header = partial(build.header, result.stamp_ns, result.frame_id)
    picture = partial(draw_result, frame, result, base_from_camera)
    return {"c4/debug_image": lambda: build.image(header(), picture())}


def camera_link(build: Builder, mount: MountSettings, result: Result) -> Any:
    """A `TFMessage` that puts the camera over the base, as the mount and the ground say."""
    ground = result.scene.ground or ASSUMED_GROUND
    camera = mount.base_from_camera(result.robot_pose.pan)
    axes = cv2.Rodrigues(np.array([0.0, 0.0, camera.yaw]))[0] @ ground.axes
    place = camera.x, camera.y, ground.height
    link = build.new("geometry_msgs/TransformStamped", child_frame_id=result.frame_id)
    link.header = build.header(result.stamp_ns, mount.base_frame)
    link.transform.translation = build.xyz(place)
    link.transform.rotation = build.pose(place, cv2.Rodrigues(axes)[0].ravel()).orientation
    return build.new("tf2_msgs/TFMessage", transforms=[link])
