"""Converts TF's transforms of the camera and the laser into values of `MountSettings`."""

import math

from c4_core.arrays import Array
from c4_core.errors import InputError
from c4_core.pose import wrapped
from c4_follower.mount import MountSettings

UPRIGHT = 0.6  # the cosine of a camera's greatest tilt, about 53 degrees
_LEVEL = 0.95  # the cosine of a laser's greatest tilt, about 18 degrees
_DECIMALS = 4  # of metres and radians


def camera_mount(base_from_camera: Array, pan: float, frame_id: str) -> dict[str, float]:
    """Return the camera's position and yaw on the base, with the neck's `pan` taken out.

    Simulators label images with a body frame. The axis that points up tells it from an optical one.
    """
    x_axis, y_axis, z_axis, origin = base_from_camera[:3].T
    if -y_axis[2] > UPRIGHT:
        forward = z_axis
    elif z_axis[2] > UPRIGHT:
        forward = x_axis
    else:
        raise InputError(f"TF says that {frame_id} is on its side, upside down or steeply tilted")
    yaw = wrapped(math.atan2(forward[1], forward[0]) - pan)
    return _checked(frame_id, camera_x=origin[0], camera_y=origin[1], camera_yaw=yaw)


def scan_mount(base_from_scan: Array, frame_id: str) -> dict[str, float | bool]:
    """Return the laser's position and yaw on the base, and whether it is upside down."""
    x_axis, _, z_axis, origin = base_from_scan[:3].T
    if abs(z_axis[2]) < _LEVEL:
        raise InputError(f"TF says that the laser {frame_id} is not level")
    yaw = math.atan2(x_axis[1], x_axis[0])
    values = _checked(frame_id, scan_x=origin[0], scan_y=origin[1], scan_yaw=yaw)
    return values | {"scan_upside_down": bool(z_axis[2] < 0)}


def _checked(frame_id: str, **values: float) -> dict[str, float]:
    """Round the values, and refuse any that is outside its setting's range."""
    rounded = {name: round(float(value), _DECIMALS) for name, value in values.items()}
    try:
        MountSettings.pick(rounded)
    except InputError as error:
        raise InputError(f"TF puts {frame_id} where it cannot be used: {error}") from None
    return rounded
