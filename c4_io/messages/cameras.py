"""Which camera the robot has, and the drivers' presets."""

from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any

from c4_core.settings import Settings, read_yaml, setting
from c4_io.messages.names import words
from c4_io.messages.roles import DEPTH_ROLES


@cache
def presets() -> dict[str, dict[str, Any]]:
    return read_yaml(str(resources.files("c4_config") / "cameras.yaml"))


@dataclass
class CameraSettings(Settings):
    camera: str = setting(
        "rgbd", "Where depth comes from, or a driver's preset.", choices=(*DEPTH_ROLES, *presets())
    )
    image_geometry: str = setting(
        "auto",
        "Whether images are raw or rectified; `auto` asks the preset, or looks for `rect` in the "
        "topic's name.",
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
        return presets().get(self.camera, {})

    @property
    def kind(self) -> str:
        return str(self.preset.get("camera", self.camera))

    @property
    def has_depth(self) -> bool:
        return bool(DEPTH_ROLES[self.kind])

    @property
    def files(self) -> dict[str, str]:
        """The roles that a file plays."""
        paths = {"camera_info": self.calibration, "right_camera_info": self.right_calibration}
        return {role: path for role, path in paths.items() if path}

    def roles(self, depth: bool = True) -> list[str]:
        """The roles that topics must play."""
        roles = "image", "camera_info", *(DEPTH_ROLES[self.kind] if depth else ())
        return [role for role in roles if role not in self.files]

    def preset_topics(self, role: str) -> list[str]:
        """The driver's names for a role, best first."""
        names = self.preset.get(f"{role}_topic", [])
        return [names] if isinstance(names, str) else list(names)

    def is_rectified(self, topic: str) -> bool:
        geometry = self.image_geometry
        if geometry == "auto":
            named_so = {"rect", "rectified"} & words(topic)
            geometry = "rectified" if named_so else self.preset.get("image_geometry", "raw")
        return geometry == "rectified"
