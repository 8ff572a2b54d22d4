"""The suite's own topics and services. The nodes and the reference page are made from this."""

from typing import NamedTuple

CLOUD = "sensor_msgs/msg/PointCloud2"
_POSE = "geometry_msgs/msg/PoseStamped"
TWISTS = {"twist": "geometry_msgs/msg/Twist", "twist_stamped": "geometry_msgs/msg/TwistStamped"}


class Topic(NamedTuple):
    type_name: str
    node: str
    meaning: str


OUTPUTS = {
    "cmd_vel": Topic(
        " or ".join(TWISTS.values()),
        "follower",
        "One for each frame; `cmd_vel_topic` renames it. "
        "After a disable: zero for 0.3 s, then silence",
    ),
    "pan/commands": Topic(
        "std_msgs/msg/Float64MultiArray", "follower", "One angle, positive to the left"
    ),
    "c4/state": Topic("std_msgs/msg/String", "follower", "Latched. See [states](safety.md#states)"),
    "c4/target": Topic(
        _POSE,
        "follower",
        "The target's feet in `base_frame`, while they are recognised and followed",
    ),
    "c4/markers": Topic(
        "visualization_msgs/msg/MarkerArray", "follower", "Tracks and obstacles, in `base_frame`"
    ),
    "c4/debug_image": Topic(
        "sensor_msgs/msg/Image",
        "follower",
        "The annotated image beside a plan view. "
        "With separate nodes the detector draws it, without tracks",
    ),
    "c4/ground": Topic(_POSE, "stereo", "The spot under the camera, z up, in the camera's frame"),
    "c4/hypotheses": Topic(CLOUD, "stereo", "Where someone could be standing"),
    "c4/obstacles": Topic(CLOUD, "stereo", "How far the ground is free in each direction"),
    "c4/camera_check": Topic(
        CLOUD,
        "stereo",
        "One row: whether the pictures repeat, and whether the view moves. "
        "With one camera and separate nodes, the detector sends it",
    ),
    "c4/detections": Topic(CLOUD, "detector", "People, each with range and appearance"),
    "c4/detections_2d": Topic(
        "vision_msgs/msg/Detection2DArray", "detector", "The same, if `vision_msgs` is installed"
    ),
    "c4/tracks": Topic(CLOUD, "tracker", "Confirmed tracks, in `base_frame`"),
    "c4/tracks_3d": Topic(
        "vision_msgs/msg/Detection3DArray", "tracker", "The same, if `vision_msgs` is installed"
    ),
    "/diagnostics": Topic(
        "diagnostic_msgs/msg/DiagnosticArray",
        "all",
        "The state and its [`reason`](#reason-codes), any refused input, the counts "
        "`frames` and `dropped`, and the last 3 s's `rate_hz`, `processing_ms` and `latency_ms` "
        "(from the image's stamp)",
    ),
}
CONTROLS = {
    "c4/enable": Topic(
        "std_srvs/srv/SetBool",
        "follower",
        "False stops, and forgets the target. True starts, with anyone who was selected "
        "beforehand; while it follows someone who is not `lost`, it changes nothing",
    ),
    "c4/reset": Topic("std_srvs/srv/Trigger", "follower", "Forget the target, and choose again"),
    "c4/clear_map": Topic("std_srvs/srv/Trigger", "follower", "Forget the obstacles"),
    "c4/select": Topic("std_msgs/msg/Int32", "follower", "Follow the track with this id"),
    "clicked_point": Topic(
        "geometry_msgs/msg/PointStamped",
        "follower",
        "Follow whoever is within 1 m of this point, in the base or odometry frame",
    ),
}
FIELDS = {
    "box": "x, y, w, h in pixels of the input image",
    "position": "Metres forward and left on the ground: of the camera or, for tracks, the base",
    "wall": "0 if it stands free, up to 1 if it continues to both sides",
    "appearance": "For six bands from shins to shoulders: log brightness, log red/green, "
    "log blue/green, texture. Then height. NaN if unseen",
    "range_sigma": "The range's error in metres",
    "score": "0 to 1",
    "id": "The track's number",
    "velocity": "Over the ground, in the base's axes; zero without odometry",
    "unseen_s": "Seconds since they were last seen",
    "overlapped": "1 if someone is in front of them, or close beside them",
    "top": "The height of what ends this free ray: 0 for a drop, NaN for nothing",
    "eye": "The sensor's height",
    "floor_from": "The range at which the floor comes into view",
    "image_change": "0 changed or blank, 1 changed all over as noise does, 2 one of the last "
    "four pictures, 3 the same as the last, 4 one of the last 32",
    "depth_change": "The same for the depth, the disparity or the right image",
    "view_motion": "A bit mask: 1 measured in this frame, 2 approaching, 4 expanding, 8 turning",
}
