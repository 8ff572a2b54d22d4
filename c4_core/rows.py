"""The NumPy records that the stages exchange, which are also the rows of the ROS topics.

Boxes are x, y, w, h in pixels of the input image. Positions are (forward, left) in metres on the
ground: from the spot under the camera, along its view, unless a field says otherwise. The fields'
names are published in `PointCloud2` messages, so they do not change.
"""

import numpy as np

from c4_core.arrays import Array

# The appearance descriptor. For each of six bands from shins to shoulders it holds log brightness,
# log red/green, log blue/green and the spread of log brightness. The last number is the person's
# height in metres. What was not seen is NaN.
BANDS = 6
APPEARANCE = 4 * BANDS + 1

# Something of a person's size that stands on the ground.
HYPOTHESIS = np.dtype(
    [
        ("box", "<f4", 4),  # of a person standing there; it may leave the image
        ("position", "<f4", 2),
        ("wall", "<f4"),  # near 0 if it stands free, near 1 if it continues to both sides
        ("appearance", "<f4", APPEARANCE),
    ]
)

# A person whom the detector found in one frame.
DETECTION = np.dtype(
    [
        ("box", "<f4", 4),
        ("position", "<f4", 2),
        ("range_sigma", "<f4"),  # metres; large when the range comes from the box
        ("score", "<f4"),
        ("appearance", "<f4", APPEARANCE),
    ]
)

# A person who is tracked over time.
TRACK = np.dtype(
    [
        ("id", "<i4"),
        ("box", "<f4", 4),  # as last seen
        ("position", "<f4", 2),  # in the base frame
        ("velocity", "<f4", 2),  # over the ground, in the base's axes; zero without odometry
        ("unseen_s", "<f4"),
        ("overlapped", "<i4"),  # 1 if someone is in front of them, or close beside them
        ("appearance", "<f4", APPEARANCE),  # as last seen
    ]
)

# One free-space ray from the depth camera along the ground, which need not end at an obstacle.
# A camera that sees anything at all gives some, so no rows at all mean that it is blind.
OBSTACLE = np.dtype(
    [
        ("position", "<f4", 2),
        ("top", "<f4"),  # what ends the ray: see `ends_at_obstacle` and `ends_at_drop`
        ("eye", "<f4"),  # the sensor's height
        ("floor_from", "<f4"),  # the blind range: nearer than this, the floor is under the view
    ]
)

_SWAY_M = 0.08  # how far a person's measured centre moves about on their body
_STEREO_ERROR_PER_M2 = 0.004  # stereo's range error grows with the square of the range


def rows(dtype: np.dtype, count: int = 0, **columns: object) -> Array:
    """Make `count` records, filled from `columns` and otherwise zero."""
    result = np.zeros(count, dtype)
    for name, values in columns.items():
        result[name] = values
    return result


def ends_at_obstacle(rays: Array) -> Array:
    """Which `OBSTACLE` rows end at something that stands on the floor. `top` is its height."""
    return rays["top"] > 0


def ends_at_drop(rays: Array) -> Array:
    """Which `OBSTACLE` rows end where the floor falls away. A ray that meets nothing has NaN."""
    return rays["top"] == 0


def visible(tracks: Array) -> Array:
    """The `TRACK` rows that were seen in the latest frame."""
    return tracks[tracks["unseen_s"] <= 0]


def depth_sigma(positions: Array) -> Array:
    """The standard deviation of the range, in metres, of people who are placed by depth."""
    return _SWAY_M + _STEREO_ERROR_PER_M2 * np.square(positions).sum(axis=1)
