"""The settings that concern only ROS, and the list of all that the nodes take."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from c4_core.settings import Settings, setting
from c4_follower.navigation.controller import ControlSettings
from c4_follower.tracking.tracker import TrackerSettings
from c4_io.messages.cameras import CameraSettings
from c4_pipeline.pipeline import SETTINGS
from c4_stereo.scene import SceneSettings


@dataclass
class DriveSettings(Settings):
    cmd_vel_type: str = setting(
        "auto",
        "`auto` takes the type of the topic's subscriber.",
        choices=("auto", "twist", "twist_stamped"),
    )


@dataclass
class ExternalDetectorSettings(Settings):
    person_classes: str = setting(
        "person,0", "The `class_id`s that mean a person on `detections_topic`."
    )


@dataclass
class TopicSettings(Settings):
    image_topic: str = setting(
        "camera/image", "The colour or grey image; of a stereo pair, the left one."
    )
    camera_info_topic: str = setting("camera/camera_info", "That image's calibration.")
    depth_topic: str = setting("camera/depth", "Depth that is registered to the image.")
    right_image_topic: str = setting("camera/right/image", "The right image of a pair.")
    right_camera_info_topic: str = setting(
        "camera/right/camera_info", "The right image's calibration."
    )
    disparity_topic: str = setting("camera/disparity", "The left camera's disparity.")
    detections_topic: str = setting(
        "", "Another detector's boxes, with the image's stamp, in place of `model`."
    )
    odom_topic: str = setting(
        "odom",
        "Optional odometry. After its first message, silence is a fault. `none` ignores it.",
    )
    joint_states_topic: str = setting("joint_states", "The pan angle, with `pan:=true`.")
    scan_topic: str = setting(
        "scan",
        "A laser scan that does not see the robot. After its first message, silence is a fault. "
        "`none` ignores it.",
    )
    joy_topic: str = setting("joy", "A joystick, with `joy_button`.")
    cmd_vel_topic: str = setting("cmd_vel", "The base's command.")


@dataclass
class LaunchSettings(Settings):
    composed: bool = setting(True, "Run the four nodes in one Python process.")
    nodes: str = setting(
        "",
        "Run only these here, each in a process: some of `stereo,detector,tracker,follower`.",
    )
    sim: bool = setting(False, "Follow a simulated person, under the namespace `c4_sim`.")
    bag: str = setting("", "Play this bag through the nodes, under the namespace `c4_replay`.")
    profile: str = setting(
        "host", "`embedded` simulates a 1.2 GHz core.", choices=("host", "embedded")
    )
    rviz: bool = setting(False, "Open RViz on the markers and the debug image.")
    namespace: str = setting("", "The namespace of the nodes and their topics.")
    use_sim_time: bool = setting(False, "Run the timeouts on `/clock`, and stamp commands from it.")
    params_file: str = setting("", "A ROS parameter file, such as `config/follow.yaml`.")


NODE_SETTINGS: tuple[type[Settings], ...] = (
    TopicSettings,
    CameraSettings,
    *SETTINGS,
    ExternalDetectorSettings,
    DriveSettings,
)
DEFAULT_TOPICS = {
    name.removesuffix("_topic"): each.default for name, each in TopicSettings.declarations().items()
}
# The settings that can be changed while the nodes run.
TUNABLE = {"threshold", "stop_margin", "braking"}.union(
    *(group.declarations() for group in (SceneSettings, TrackerSettings, ControlSettings))
)
# Recorded input moves no robot, so these defaults show what one would do.
RECORDING_DEFAULTS = {"autostart": True, "drive_blind": True, "recorded_input": True}
SIM_NAMESPACE = "c4_sim"


def topic_names(role: str, given: Mapping[str, Any]) -> list[str]:
    """The topics to try for a role, best first: the user's, or the preset's, or the default."""
    if name := given.get(f"{role}_topic"):
        return [name]
    return CameraSettings.pick(given).preset_topics(role) or [DEFAULT_TOPICS[role]]
