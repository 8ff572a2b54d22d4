"""Assembling camera messages into frames, live and in replay."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_io.messages.calibration import read_calibration
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.images import decode_depth, decode_disparity, decode_picture
from c4_io.messages.names import says_registered
from c4_io.messages.roles import INFO_OF
from c4_io.messages.synchronizer import Synchronizer, stamp_ns
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame, RightView


class FrameAssembler:
    """Pairs messages first and decodes them after, so that a dropped frame costs nothing."""

    def __init__(self, settings: CameraSettings, topics: Mapping[str, str]) -> None:
        """`topics` names the topic of each role. A role that is not a camera's is only paired."""
        self._settings, self.topics = settings, dict(topics)
        paired = [role for role in topics if role not in INFO_OF.values()]
        self._pairing = Synchronizer(paired, settings.sync_tolerance)
        self._infos = {role: read_calibration(path) for role, path in settings.files.items()}
        self._needed = {INFO_OF[role] for role in paired if role in INFO_OF}
        self._cameras: dict[str, tuple[object, Camera]] = {}
        self.messages: dict[str, Any] = {}  # behind the last frame

    def add(self, role: str, message: Any) -> None:
        if role in self._needed:
            self._infos[role] = message
        else:
            self._pairing.add(role, message)

    @property
    def complete(self) -> bool:
        return self._pairing.complete

    def take(self) -> Frame | None:
        """The newest frame that the messages so far complete, if any."""
        messages = self._pairing.take() if self._infos.keys() >= self._needed else None
        if messages is None:
            return None
        self.messages, image = messages, messages["image"]
        frame = Frame(stamp_ns(image), *self._view("image"), frame_id=frame_of(image))
        if "depth" in messages:
            frame.depth = decode_depth(messages["depth"])
            self._check_registered("depth", frame.frame_id)
        elif "disparity" in messages:
            frame.depth = decode_disparity(messages["disparity"])
            self._check_registered("disparity", frame.frame_id)
        elif "right_image" in messages:
            frame.depth = RightView(*self._view("right_image"))
        return frame

    def _check_registered(self, role: str, image_frame: str) -> None:
        """Depth from another lens would put each person's range on whatever is beside them."""
        topic, depth_frame = self.topics[role], frame_of(self.messages[role])
        if not image_frame or depth_frame in ("", image_frame) or self._settings.depth_registered:
            return
        if not says_registered(topic, self.topics["image"]):
            raise InputError(
                f"{topic} is in frame {depth_frame} and the image in {image_frame}: use the "
                "driver's aligned depth or, if this is aligned, set depth_registered:=true"
            )

    def _view(self, role: str) -> tuple[Array, Camera]:
        image, camera = decode_picture(self.messages[role]), self._camera(role)
        source = self._settings.files.get(INFO_OF[role], "its CameraInfo")
        check_calibrated(image, camera, self.topics[role], source)
        return image, camera

    def _camera(self, role: str) -> Camera:
        """The same object while the calibration stays the same, since tables are cached on it."""
        info, topic = self._infos[INFO_OF[role]], self.topics[role]
        numbers = [np.asarray(each).tobytes() for each in (info.k, info.d, info.r, info.p)]
        sizes = info.width, info.height, info.binning_x, info.binning_y, info.roi
        key = numbers, sizes, info.distortion_model, topic
        if role not in self._cameras or self._cameras[role][0] != key:
            self._cameras[role] = key, Camera.from_info(info, self._settings.is_rectified(topic))
        return self._cameras[role][1]


def frame_of(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")  # ROS 1 allowed the slash


def check_calibrated(image: Array, camera: Camera, name: str, calibration: str) -> None:
    if image.shape[:2] != (camera.height, camera.width):
        raise InputError(
            f"{name} is {image.shape[1]}x{image.shape[0]}, "
            f"but {calibration} describes {camera.width}x{camera.height}"
        )
