"""Reads photos, folders of photos and videos, and writes videos."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_detector.dataset import read_image
from c4_io.messages.compression import check_size
from c4_io.own_files import sign

PICTURE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp"}
# These containers store the number of frames. Others only estimate it, from the duration.
_COUNTED_SUFFIXES = ".avi", ".mp4", ".mov"
_MIN_READABLE_FRACTION = 0.9  # of the stored number; a video that gives fewer is cut short
_MIN_RATE_HZ, _MAX_RATE_HZ = 1, 240  # of a written video


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def natural_order(path: Path) -> list[int | str]:
    """Return a sort key by which frame 10 follows frame 9."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", path.name)]


def pictures_in(folder: Path) -> list[Path]:
    """List a folder's pictures in natural order, without hidden files."""
    found = [path for path in folder.iterdir() if is_picture(path) and path.name[0] != "."]
    if not found:
        raise InputError(f"{folder} holds no pictures")
    return sorted(found, key=natural_order)


@dataclass
class Footage:
    """A sequence of images, which are read as they are asked for."""

    images: Iterator[Array]
    count: int | None  # a video's header may give none, or a wrong one
    rate: float | None  # frames a second; only a video has one


def open_footage(path: Path) -> Footage:
    """Open a photo, a folder of photos or a video."""
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if path.is_dir() or is_picture(path):
        paths = pictures_in(path) if path.is_dir() else [path]
        return Footage(map(read_image, paths), len(paths), None)
    return _open_video(path)


def _open_video(path: Path) -> Footage:
    """Open a video. One that is cut short raises `InputError` after its last readable frame."""
    video = cv2.VideoCapture(str(path.resolve()), cv2.CAP_FFMPEG)
    if video.isOpened():
        width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
        check_size(int(width) or 1, int(height) or 1)  # a side that the header omits reads as 0
    readable, first = video.read()
    # FFmpeg would play a text file as a terminal animation.
    if not readable or path.suffix.lower() == ".txt":
        raise InputError(f"{path} is not a readable picture or video")

    count, rate = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), video.get(cv2.CAP_PROP_FPS)

    def images() -> Iterator[Array]:
        readable, image, frames_read = True, first, 0
        while readable:
            yield image
            frames_read += 1
            readable, image = video.read()
        is_counted = path.suffix.lower() in _COUNTED_SUFFIXES
        if is_counted and frames_read < _MIN_READABLE_FRACTION * count:
            raise InputError(
                f"{path} is cut short: only {frames_read} of its {count} frames can be read"
            )

    return Footage(images(), count if count > 0 else None, rate if rate > 0 else None)


class VideoFile:
    """Writes an MP4 file, which takes its size from the first picture."""

    def __init__(self, path: Path, rate: float) -> None:
        self._path = path
        self._rate = min(max(round(rate, 2), _MIN_RATE_HZ), _MAX_RATE_HZ)
        self._writer: cv2.VideoWriter | None = None
        self._size = 0, 0

    def write(self, picture: Array) -> None:
        if self._writer is None:
            self._size = picture.shape[1], picture.shape[0]
            codec = cv2.VideoWriter.fourcc(*"mp4v")
            self._writer = cv2.VideoWriter(str(self._path.resolve()), codec, self._rate, self._size)
            if not self._writer.isOpened():
                self._writer = None
                raise InputError(f"cannot write {self._path}")
        self._writer.write(cv2.resize(picture, self._size))

    def close(self) -> None:
        if self._writer:
            self._writer.release()
            self._writer = None
            sign(self._path)
