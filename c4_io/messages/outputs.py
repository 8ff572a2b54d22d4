"""The messages that the suite publishes, and that a replay records.

Each function returns a maker of the message for each topic, so that only wanted ones are built.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from c4_core.arrays import Array
from c4_core.pose import Pose
from c4_core.rows import HYPOTHESIS, rows
from c4_follower.mount import MountSettings
from c4_follower.states import MOVING
from c4_io.drawing import draw_result
from c4_io.messages.building import Builder
from c4_io.messages.clouds import read_rows
from c4_io.messages.markers import markers
from c4_pipeline.pipeline import Result
from c4_stereo.ground import Ground
from c4_stereo.scene import ASSUMED_GROUND

Makers = dict[str, Callable[[], Any]]


def read_ground(message: Any) -> Ground | None:
    foot = np.array([getattr(message.pose.position, axis) for axis in "xyz"])
    height = math.hypot(*foot)
    return Ground(foot / height, height) if 0 < foot[1] <= height < math.inf else None


def read_hypotheses(cloud: Any | None) -> Array | None:
    """None stands for "depth cannot say where to look", which travels as one row of NaN."""
    if cloud is None:
        return None
    found = read_rows(cloud, HYPOTHESIS)
    return None if np.isnan(found["position"]).any() else found


def camera_topics(build: Builder, result: Result) -> Makers:
    """The messages in the camera's frame."""
    header, scene = partial(build.header, result.stamp_ns, result.frame_id), result.scene
    ground = scene.ground or ASSUMED_GROUND

    def seen(found: Array | None) -> Any:
        """x, y and z are each row's feet, in the optical frame."""
        if found is None:
            found = rows(HYPOTHESIS, 1, box=np.nan, position=np.nan)
        return build.cloud(header(), found, ground.to_optical(found["position"]))

    def foot() -> Any:
        """The spot under the camera, with x along the view and z up."""
        pose = build.pose(ground.down * ground.height, cv2.Rodrigues(ground.axes.T)[0].ravel())
        return build.new("geometry_msgs/PoseStamped", header=header(), pose=pose)

    makers: Makers = {
        "c4/hypotheses": partial(seen, scene.hypotheses),
        "c4/detections": partial(seen, result.detections),
    }
    if scene.obstacles is not None:
        makers["c4/obstacles"] = partial(seen, scene.obstacles)
    if scene.ground:
        makers["c4/ground"] = foot
    return makers


def base_topics(build: Builder, mount: MountSettings, result: Result) -> Makers:
    """The messages in the base's frame."""
    header, tracks = partial(build.header, result.stamp_ns, mount.base_frame), result.tracks

    def target(x: float, y: float) -> Any:
        """Their feet, facing away from the robot."""
        pose = build.pose((x, y, 0), (0, 0, math.atan2(y, x)))
        return build.new("geometry_msgs/PoseStamped", header=header(), pose=pose)

    feet = np.column_stack([tracks["position"], np.zeros(len(tracks))])
    camera = mount.base_from_camera(result.motion.pan)
    makers: Makers = {
        "c4/tracks": lambda: build.cloud(header(), tracks, feet),
        "c4/markers": lambda: markers(build, header(), result, camera),
    }
    # Another controller may drive on this, so it ends whenever our own commands do.
    if result.decision and result.decision.state in MOVING:
        for position in tracks["position"][tracks["id"] == result.target]:
            makers["c4/target"] = partial(target, *position)
    return makers


def debug_topics(build: Builder, result: Result, base_from_camera: Pose) -> Makers:
    if (frame := result.frame) is None:
        return {}
    header = partial(build.header, result.stamp_ns, result.frame_id)
    picture = partial(draw_result, frame, result, base_from_camera)
    return {"c4/debug_image": lambda: build.image(header(), picture())}


def camera_link(build: Builder, mount: MountSettings, result: Result) -> Any:
    """A `TFMessage` that puts the camera over the base, as the mount and the ground say."""
    ground, camera = (
        result.scene.ground or ASSUMED_GROUND,
        mount.base_from_camera(result.motion.pan),
    )
    axes = cv2.Rodrigues(np.array([0.0, 0.0, camera.yaw]))[0] @ ground.axes
    place = camera.x, camera.y, ground.height
    link = build.new("geometry_msgs/TransformStamped", child_frame_id=result.frame_id)
    link.header = build.header(result.stamp_ns, mount.base_frame)
    link.transform.translation = build.xyz(place)
    link.transform.rotation = build.pose(place, cv2.Rodrigues(axes)[0].ravel()).orientation
    return build.new("tf2_msgs/TFMessage", transforms=[link])
