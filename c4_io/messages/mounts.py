"""Where TF puts the camera and the laser, as the `MountSettings` that would say the same."""

import math

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.pose import wrapped
from c4_follower.mount import MountSettings

UPRIGHT = 0.6  # the cosine of the most that a camera is tilted


def camera_mount(base_from_camera: Array, pan: float, frame_id: str) -> dict[str, float]:
    """Simulators label images with a body frame; which axis points up tells that from optical."""
    x, y, z, place = base_from_camera[:3].T
    if -y[2] > UPRIGHT:
        view = z
    elif z[2] > UPRIGHT:
        view = x
    else:
        raise InputError(f"TF says that {frame_id} is on its side, upside down or steeply tilted")
    yaw = wrapped(math.atan2(view[1], view[0]) - pan)
    return _checked(frame_id, camera_x=place[0], camera_y=place[1], camera_yaw=yaw)


def scan_mount(base_from_scan: Array, frame_id: str) -> dict[str, float | bool]:
    x, _, z, place = base_from_scan[:3].T
    if abs(z[2]) < 0.95:
        raise InputError(f"TF says that the laser {frame_id} is not level")
    values = _checked(frame_id, scan_x=place[0], scan_y=place[1], scan_yaw=math.atan2(x[1], x[0]))
    return values | {"scan_upside_down": bool(z[2] < 0)}


def _checked(frame_id: str, **values: float) -> dict[str, float]:
    rounded = {name: round(float(value), 4) for name, value in values.items()}
    try:
        MountSettings.pick(rounded)
    except InputError as error:
        raise InputError(f"TF puts {frame_id} where it cannot be used: {error}") from None
    return rounded
