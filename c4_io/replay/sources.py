"""Frames from a bag, a video or a folder."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from c4_core.errors import InputError
from c4_io.bags.bag import Bag
from c4_io.bags.files import files_of
from c4_io.footage import open_footage
from c4_io.messages.calibration import read_calibration
from c4_io.messages.cameras import CameraSettings
from c4_io.messages.frames import check_calibrated
from c4_io.messages.robot import RobotDecoder
from c4_io.messages.topics import find_topics
from c4_io.replay.frames import FootageSettings, frames_from
from c4_stereo.camera import Camera
from c4_stereo.frame import Frame


@dataclass
class Source:
    """Recorded input that has been opened."""

    frames: Iterator[Frame | InputError]  # an error stands for something that could not be used
    count: int | None
    rate: float
    description: str
    notes: Callable[[], list[str]] = list  # what could not be read


@contextmanager
def open_source(path: Path, values: Mapping[str, Any], robot: RobotDecoder) -> Iterator[Source]:
    """Open the input. What a bag says of the robot goes into `robot` as frames are read."""
    with ExitStack() as cleanup:
        is_bag = files_of(path)
        yield _bag(Bag(path, cleanup), values, robot) if is_bag else _footage(path, values)


def _bag(bag: Bag, values: Mapping[str, Any], robot: RobotDecoder) -> Source:
    camera, topics = find_topics(bag.types, bag.sample, values)
    times = [entry.time_ns for entry in islice(bag.read([topics["image"]]), 16)]
    rate = 1e9 / max(np.median(np.diff(times)), 1) if len(times) > 1 else 15.0
    arrivals = ((role, entry.message) for role, entry in bag.entries(topics))
    frames = frames_from(arrivals, camera, topics, robot, FootageSettings.pick(values))
    found = ", ".join(f"{role} {topic}" for role, topic in topics.items())
    count = bag.counts[topics["image"]]
    return Source(frames, count, float(rate), f"{camera.kind}: {found}", lambda: bag.notes)


def _footage(path: Path, values: Mapping[str, Any]) -> Source:
    footage, settings = open_footage(path), FootageSettings.pick(values)
    if values.get("camera", "mono") != "mono":
        raise InputError(f"{path} has no depth, so camera must be mono")
    rate, lens = footage.rate or settings.frame_rate, CameraSettings.pick(values)
    info = lens.calibration and read_calibration(lens.calibration)
    camera = info and Camera.from_info(info, lens.is_rectified(""))

    def frames() -> Iterator[Frame]:
        for number, image in enumerate(footage.images):
            frame = settings.frame(round(number * 1e9 / rate), image)
            if camera:
                check_calibrated(image, camera, str(path), lens.calibration)
                frame.camera = camera
            yield frame

    description = f"mono, with {lens.calibration or 'no calibration'}"
    return Source(frames(), footage.count, rate, description)
