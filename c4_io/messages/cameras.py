"""The camera's settings, and the presets for common drivers."""

from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from c4_core.settings import Settings, read_yaml, setting
from c4_io.messages.names import name_tokens
from c4_io.messages.roles import DEPTH_ROLES


@cache
def presets() -> dict[str, dict[str, Any]]:
    """Return each driver's preset by name, from `config/cameras.yaml`."""
    return read_yaml(str(resources.files("c4_config") / "cameras.yaml"))


@dataclass
class CameraSettings(Settings):
    """Which camera the robot has, and how to read its messages."""

    camera: str = setting(
        "rgbd", "Where depth comes from, or a driver's preset.", choices=(*DEPTH_ROLES, *presets())
    )
    image_geometry: str = setting(
        "auto",
        "Whether images are raw or rectified; `auto` looks for `rect` in the topic's name, and "
        "otherwise asks the preset.",
        choices=("auto", "raw", "rectified"),
    )
    calibration: str = setting("", "A `camera_calibration` YAML file, in place of `camera_info`.")
    right_calibration: str = setting("", "The same for the right camera of a pair.")
    depth_registered: bool = setting(
        False, "Take depth to be registered to the image though its `frame_id` differs."
    )
    sync_tolerance: float = setting(
        0.02, "How far apart the stamps of colour and depth may be.", "s", (0, 0.2)
    )

    @property
    def preset(self) -> dict[str, Any]:
        """The driver's preset, which is empty if `camera` names none."""
        return presets().get(self.camera, {})

    @property
    def kind(self) -> str:
        """Where depth comes from: a key of `DEPTH_ROLES`."""
        return str(self.preset.get("camera", self.camera))

    @property
    def has_depth(self) -> bool:
        return bool(DEPTH_ROLES[self.kind])

    @property
    def files(self) -> dict[str, str]:
        """The calibration file of each role that has one in place of a topic."""
        paths = {"camera_info": self.calibration, "right_camera_info": self.right_calibration}
        return {role: path for role, path in paths.items() if path}

    def roles(self, depth: bool = True) -> list[str]:
        """List the roles that need a topic, with or without those that give depth."""
        roles = "image", "camera_info", *(DEPTH_ROLES[self.kind] if depth else ())
        return [role for role in roles if role not in self.files]

    def preset_topics(self, role: str) -> list[str]:
        """List the driver's topic names for a role, best first."""
        names = self.preset.get(f"{role}_topic", [])
        return [names] if isinstance(names, str) else list(names)

    def is_rectified(self, topic: str) -> bool:
        """Tell whether a topic's images are rectified: by the setting, the name or the preset."""
        if self.image_geometry != "auto":
            return self.image_geometry == "rectified"
        if name_tokens(topic) & {"rect", "rectified"}:
            return True
        return self.preset.get("image_geometry") == "rectified"
