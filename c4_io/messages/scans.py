"""Reading a `LaserScan`."""

from typing import Any

import numpy as np

from c4_core.laser import Scan
from c4_io.messages.frames import frame_of
from c4_io.messages.synchronizer import stamp_ns


def decode_scan(message: Any) -> Scan:
    """The message as a `Scan`, which does not yet say where the laser is."""
    return Scan(
        stamp_ns(message) / 1e9,
        np.asarray(message.ranges, np.float32),
        message.angle_min,
        message.angle_increment,
        message.range_min,
        message.range_max,
        frame_of(message),
    )
