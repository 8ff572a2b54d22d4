"""Reading a `LaserScan`."""

from typing import Any

import numpy as np

from c4_core.laser import Scan
from c4_follower.mount import MountSettings
from c4_io.messages.frames import frame_of
from c4_io.messages.synchronizer import stamp_ns


def decode_scan(message: Any, mount: MountSettings) -> Scan:
    """The scan of a laser that is placed as the `scan_*` settings of `mount` say."""
    direction = -1 if mount.scan_upside_down else 1
    return Scan(
        stamp_ns(message) / 1e9,
        np.asarray(message.ranges, np.float32),
        direction * message.angle_min,
        direction * message.angle_increment,
        message.range_min,
        message.range_max,
        frame_of(message),
        mount.base_from_scan,
    )
