"""Assembles frames from recorded messages, and guesses a calibration where there is none."""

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
        1.1, "The horizontal field of view of footage with no calibration.", "rad", (0.1, 2.8)
    )
    frame_rate: float = setting(15.0, "The frame rate of a folder of frames.", "Hz", (1, 240))

    def frame(self, stamp: int, image: Array, frame_id: str = "camera") -> Frame:
        camera = _guessed(image.shape[1], image.shape[0], self.field_of_view)
        return Frame(stamp, image, camera, frame_id=frame_id)


def frames_from(
    arrivals: Iterable[tuple[str, Callable[[], Any]]],
    camera: CameraSettings,
    topics: Mapping[str, str],
    robot: RobotDecoder,
    uncalibrated: FootageSettings,
) -> Iterator[Frame | InputError]:
    """Yield each frame, or the error that stands in its place. The robot's messages go to `robot`.

    Each of `arrivals` is a role, and a function that reads its message.
    """
    assembler = FrameAssembler(camera, {r: t for r, t in topics.items() if r not in ROBOT_ROLES})
    calibrated = "camera_info" in topics or camera.calibration
    for role, read in arrivals:
        try:
            message = read()
            if role in ROBOT_ROLES:
                robot.add(role, message)
            elif not calibrated:
                image, frame_id = decode_picture(message), frame_of(message)
                yield uncalibrated.frame(stamp_ns(message), image, frame_id)
            else:
                assembler.add(role, message)
                if frame := assembler.take():
                    yield frame
        except InputError as error:
            yield error
