"""Frames from a stream of messages that are not live, or that have no calibration."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.settings import Settings, setting
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.frames import FrameAssembler, frame_of
from c4_io.messages.images import decode_picture
from c4_io.messages.robot import RobotDecoder
from c4_io.messages.roles import ROBOT_ROLES
from c4_io.messages.synchronizer import stamp_ns
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame

_guessed = lru_cache(maxsize=2)(Camera.guessed)


@dataclass
class FootageSettings(Settings):
    field_of_view: float = setting(
        1.1, "Horizontal, of footage with no calibration.", "rad", (0.1, 2.8)
    )
    frame_rate: float = setting(15.0, "Of a folder of frames.", "Hz", (1, 240))

    def frame(self, stamp: int, image: Array, frame_id: str = "camera") -> Frame:
        camera = _guessed(image.shape[1], image.shape[0], self.field_of_view)
        return Frame(stamp, image, camera, frame_id=frame_id)


def frames_from(
    arrivals: Iterable[tuple[str, Callable[[], Any]]],
    camera: CameraSettings,
    topics: Mapping[str, str],
    senses: RobotDecoder,
    uncalibrated: FootageSettings,
) -> Iterator[Frame | InputError]:
    """`arrivals` are roles, each with a reader of its message."""
    assembler = FrameAssembler(camera, {r: t for r, t in topics.items() if r not in ROBOT_ROLES})
    calibrated = "camera_info" in topics or camera.calibration
    for role, read in arrivals:
        try:
            message = read()
            if role in ROBOT_ROLES:
                senses.add(role, message)
            elif not calibrated:
                image, frame_id = decode_picture(message), frame_of(message)
                yield uncalibrated.frame(stamp_ns(message), image, frame_id)
            else:
                assembler.add(role, message)
                yield from filter(None, [assembler.take()])
        except InputError as error:
            yield error
