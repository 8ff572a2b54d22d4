"""The roles of the inputs, and the message types that can carry each.

A role is what an input is for, such as `depth`, whatever its topic is called.
"""

_IMAGES = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
_INFO = ("sensor_msgs/msg/CameraInfo",)
TF = "tf2_msgs/msg/TFMessage"
TYPES_OF = {
    "image": _IMAGES,
    "camera_info": _INFO,
    "depth": _IMAGES,
    "right_image": _IMAGES,
    "right_camera_info": _INFO,
    "disparity": ("stereo_msgs/msg/DisparityImage",),
    "detections": ("vision_msgs/msg/Detection2DArray",),
    "odom": ("nav_msgs/msg/Odometry",),
    "joint_states": ("sensor_msgs/msg/JointState",),
    "scan": ("sensor_msgs/msg/LaserScan",),
    "joy": ("sensor_msgs/msg/Joy",),
    "tf": (TF,),
    "tf_static": (TF,),
}
NONE = "none"  # as the topic of an optional input, which is then not read
INFO_OF = {"image": "camera_info", "right_image": "right_camera_info"}  # the calibrations
LATCHED_ROLES = *INFO_OF.values(), "tf_static"  # the roles that may be published only once
ROBOT_ROLES = "odom", "joint_states", "scan", "tf", "tf_static"  # not from the camera

# What each kind of camera sends beside `image` and `camera_info`.
DEPTH_ROLES = {
    "rgbd": ("depth",),
    "stereo": ("right_image", "right_camera_info"),
    "disparity": ("disparity",),
    "mono": (),
}
