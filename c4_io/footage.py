"""Reading photos, folders and videos, and writing videos."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_detector.dataset import read_image
from c4_io.messages.compression import check_size

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp"}


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def natural_order(path: Path) -> list[int | str]:
    """A sort key by which frame 10 follows frame 9."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def pictures_in(folder: Path) -> list[Path]:
    found = [path for path in folder.iterdir() if is_picture(path) and path.name[0] != "."]
    if not found:
        raise InputError(f"{folder} holds no pictures")
    return sorted(found, key=natural_order)


@dataclass
class Footage:
    images: Iterator[Array]
    count: int | None  # a video's header may be wrong or silent
    rate: float | None  # frames a second; only a video has one


def open_footage(path: Path) -> Footage:
    """A photo, a folder of photos or a video."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir() or is_picture(path):
        paths = pictures_in(path) if path.is_dir() else [path]
        return Footage(map(read_image, paths), len(paths), None)
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    if video.isOpened():
        sides = (int(video.get(n)) for n in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT))
        check_size(*(side or 1 for side in sides))
    readable, first = video.read()
    # FFmpeg would play a text file as a terminal animation.
    if not readable or path.suffix.lower() == ".txt":
        raise InputError(f"{path} is not a readable picture or video")

    count, rate = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), video.get(cv2.CAP_PROP_FPS)

    def images() -> Iterator[Array]:
        readable, image, read = True, first, 0
        while readable:
            yield image
            (readable, image), read = video.read(), read + 1
        # Other containers only estimate the count, from the duration.
        if read < 0.9 * count and path.suffix.lower() in (".avi", ".mp4", ".mov"):
            raise InputError(f"{path} is cut short: only {read} of its {count} frames can be read")

    return Footage(images(), count if count > 0 else None, rate if rate > 0 else None)


class VideoFile:
    """An MP4 file that takes its size from the first picture."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path, self._rate = path, min(max(round(rate, 2), 1), 240)
        self._writer: cv2.VideoWriter | None = None
        self._size = 0, 0

    def write(self, picture: Array) -> None:
        if self._writer is None:
            self._size = picture.shape[1], picture.shape[0]
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            self._writer = cv2.VideoWriter(str(self._path.resolve()), codec, self._rate, self._size)
            if not self._writer.isOpened():
                raise InputError(f"cannot write {self._path}")
        self._writer.write(cv2.resize(picture, self._size))

    def close(self) -> None:
        if self._writer:
            self._writer.release()
