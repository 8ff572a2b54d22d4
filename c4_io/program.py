"""What the `c4` command and the node executables share: library set-up and exit statuses."""

import os
import sys
from collections.abc import Callable
from importlib import import_module

from c4_core.errors import InputError
from c4_core.limits import MAX_SIDE

_EXTRA_OF = {
    "rclpy": "ros",
    "sklearn": "train",
    "torch": "train",
    "matplotlib": "eval",
    "onnxruntime": "onnx",
    "open3d": "open3d",
}
_BAG_LIBRARIES = "rosbags", "lz4", "backports"  # rosdep has no package of these


def configure_libraries() -> None:
    """Before the libraries load: their worker threads spin, and their logs repeat our messages."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    for side in "WIDTH", "HEIGHT":  # so that a lying header is refused before memory is taken
        os.environ.setdefault(f"OPENCV_IO_MAX_IMAGE_{side}", str(MAX_SIDE))
    import_module("cv2").setNumThreads(1)


def exit_status_of(action: Callable[[], int]) -> int:
    """Run a program's body. What the user can mend becomes one line and a non-zero status."""
    configure_libraries()
    try:
        return action()
    except KeyboardInterrupt:
        return 130
    except (InputError, OSError) as error:
        cause = str(error)
    except ModuleNotFoundError as error:
        if error.name in _BAG_LIBRARIES:
            cause = "bags need rosbags: pip install rosbags"
        elif extra := _EXTRA_OF.get(error.name or ""):
            cause = f"{error.name} is missing: pip install '.[{extra}]' in the checkout"
        else:
            raise
    print(f"c4: {cause}", file=sys.stderr)
    return 1
