"""One moment's camera data, decoded into arrays."""

from dataclasses import dataclass

from c4_core.arrays import Array
from c4_stereo.camera import Camera


@dataclass
class Disparity:
    """A disparity image in the rectified left camera's geometry."""

    pixels: Array  # float32
    focal_baseline: float  # the focal length in pixels times the baseline in metres
    smallest: float  # values under this are invalid


@dataclass
class RightView:
    """The right image of a stereo pair, with its calibration."""

    image: Array
    camera: Camera


@dataclass
class Frame:
    """An image, its calibration, and its depth in whichever form the camera gives it."""

    stamp_ns: int  # on the camera's clock
    image: Array  # BGR or grey uint8
    camera: Camera
    # A depth image is registered to `image`, at any resolution: uint16 mm or float32 m.
    depth: Array | Disparity | RightView | None = None
    frame_id: str = "camera"

    @property
    def stamp(self) -> float:
        """The stamp in seconds."""
        return self.stamp_ns / 1e9
