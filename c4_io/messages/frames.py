"""Assembles camera messages into frames, live and in replay."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_io.messages.calibration import read_calibration
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.images import decode_depth, decode_disparity, decode_picture
from c4_io.messages.names import is_registered_to
from c4_io.messages.roles import INFO_OF
from c4_io.messages.synchronizer import Synchronizer, stamp_ns
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame, RightView


class FrameAssembler:
    """Turns the camera's messages into `Frame`s.

    It matches messages by stamp before it decodes them, so a dropped frame costs nothing.
    """

    def __init__(self, settings: CameraSettings, topics: Mapping[str, str]) -> None:
        """`topics` names the topic of each role. A role that is not a camera's is only matched."""
        self._settings, self.topics = settings, dict(topics)
        synchronized = [role for role in topics if role not in INFO_OF.values()]
        self._synchronizer = Synchronizer(synchronized, settings.sync_tolerance)
        self._infos = {role: read_calibration(path) for role, path in settings.files.items()}
        self._info_roles = {INFO_OF[role] for role in synchronized if role in INFO_OF}
        self._cameras: dict[str, tuple[object, Camera]] = {}  # each with its calibration
        self.messages: dict[str, Any] = {}  # those that made the last frame, by role

    def add(self, role: str, message: Any) -> None:
        if role in self._info_roles:
            self._infos[role] = message
        else:
            self._synchronizer.add(role, message)

    @property
    def complete(self) -> bool:
        """Whether there are new messages for `take` to match."""
        return self._synchronizer.complete

    def take(self) -> Frame | None:
        """Return the newest frame that the messages so far complete, if any."""
        is_calibrated = self._infos.keys() >= self._info_roles
        messages = self._synchronizer.take() if is_calibrated else None
        if messages is None:
            return None
        self.messages, image = messages, messages["image"]
        frame = Frame(stamp_ns(image), *self._decode_view("image"), frame_id=frame_of(image))
        if "depth" in messages:
            frame.depth = decode_depth(messages["depth"])
            self._check_registered("depth", frame.frame_id)
        elif "disparity" in messages:
            frame.depth = decode_disparity(messages["disparity"])
            self._check_registered("disparity", frame.frame_id)
        elif "right_image" in messages:
            frame.depth = RightView(*self._decode_view("right_image"))
        return frame

    def _check_registered(self, role: str, image_frame: str) -> None:
        """Refuse depth from another lens, which would give people the range of their background."""
        topic, depth_frame = self.topics[role], frame_of(self.messages[role])
        if not image_frame or depth_frame in ("", image_frame) or self._settings.depth_registered:
            return
        if not is_registered_to(topic, self.topics["image"]):
            raise InputError(
                f"{topic} is in frame {depth_frame} and the image in {image_frame}: use the "
                "driver's aligned depth or, if this is aligned, set depth_registered:=true"
            )

    def _decode_view(self, role: str) -> tuple[Array, Camera]:
        """Decode a role's image, and return it with its camera model."""
        image, camera = decode_picture(self.messages[role]), self._camera(role)
        source = self._settings.files.get(INFO_OF[role], "its CameraInfo")
        check_calibrated(image, camera, self.topics[role], source)
        return image, camera

    def _camera(self, role: str) -> Camera:
        """Return a role's camera model.

        It stays the same object while the calibration is unchanged, since tables are cached on it.
        """
        info, topic = self._infos[INFO_OF[role]], self.topics[role]
        matrices = [np.asarray(matrix).tobytes() for matrix in (info.k, info.d, info.r, info.p)]
        sizes = info.width, info.height, info.binning_x, info.binning_y, info.roi
        key = matrices, sizes, info.distortion_model, topic
        if role not in self._cameras or self._cameras[role][0] != key:
            self._cameras[role] = key, Camera.from_info(info, self._settings.is_rectified(topic))
        return self._cameras[role][1]


def frame_of(message: Any) -> str:
    """Return a message's `frame_id`, without the leading slash that ROS 1 allowed."""
    return str(message.header.frame_id).lstrip("/")


def check_calibrated(image: Array, camera: Camera, name: str, calibration: str) -> None:
    """Refuse an image whose size is not its calibration's. The two strings name them."""
    if image.shape[:2] != (camera.height, camera.width):
        raise InputError(
            f"{name} is {image.shape[1]}x{image.shape[0]}, "
            f"but {calibration} describes {camera.width}x{camera.height}"
        )
