"""What the `c4` command and the node executables share: library set-up and exit statuses."""

import os
import sys
import traceback
from collections.abc import Callable
from enum import IntEnum
from importlib import import_module

from c4_core.errors import InputError
from c4_core.limits import MAX_SIDE

_EXTRA_BY_MODULE = {
    "rclpy": "ros",
    "sklearn": "train",
    "torch": "train",
    "matplotlib": "eval",
    "onnxruntime": "onnx",
    "open3d": "open3d",
}
_BAG_MODULES = "rosbags", "lz4", "backports"  # rosdep has no package of these
_FFMPEG_QUIET = "-8"  # AV_LOG_QUIET


class ExitStatus(IntEnum):
    """How a program ended."""

    SUCCESS = 0
    REFUSED = 1  # the input cannot be used, so a restart would fail in the same way
    CRASHED = 70  # EX_SOFTWARE in sysexits.h
    INTERRUPTED = 130  # 128 + SIGINT, as a shell reports it


class ChildCrashError(Exception):
    """A child process crashed. It has printed its own traceback, so ours would only mislead."""


def configure_libraries() -> None:
    """Limit OpenCV and OpenBLAS to one thread, and silence their logs. Call it before they load.

    Their worker threads busy-wait, and their logs repeat our messages.
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", _FFMPEG_QUIET)
    for side in "WIDTH", "HEIGHT":  # so that a corrupt header is refused before memory is taken
        os.environ.setdefault(f"OPENCV_IO_MAX_IMAGE_{side}", str(MAX_SIDE))
    import_module("cv2").setNumThreads(1)


def exit_status_of(body: Callable[[], int]) -> int:
    """Run a program's body, and return its exit status.

    An error that the user can fix is reported in one line, and any other with its traceback.
    """
    try:
        configure_libraries()
        return body()
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    except ChildCrashError as error:
        print(f"c4: {error}", file=sys.stderr)
        return ExitStatus.CRASHED
    except Exception as error:
        message = _refusal_message(error)
        if message is None:
            traceback.print_exc()
            return ExitStatus.CRASHED
        print(f"c4: {message}", file=sys.stderr)
        return ExitStatus.REFUSED


def _refusal_message(error: Exception) -> str | None:
    """What to tell the user about an error that they can fix, or None for any other error."""
    if isinstance(error, InputError | OSError):
        return str(error)
    if isinstance(error, ModuleNotFoundError):
        if error.name in _BAG_MODULES:
            return "bags need rosbags: pip install rosbags"
        if error.name in _EXTRA_BY_MODULE:
            extra = _EXTRA_BY_MODULE[error.name]
            return f"{error.name} is missing: pip install '.[{extra}]' in the checkout"
    return None
